"""Answers a question from what was recalled, and only as far as its citations check out."""

from datetime import date
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field

from memgraph.core.language import ANY, language_of, words
from memgraph.core.records import Hit
from memgraph.core.results import Answer, Citation, Recall, Trace, Usage
from memgraph.core.text.passages import SENTENCE_END, around
from memgraph.core.text.similarity import find_quote, support, topic
from memgraph.models.chat import Chat
from memgraph.models.numbering import cited_first
from memgraph.models.replies import Evidence, Lenient
from memgraph.recall import rendering

MOST_CITATIONS = 30  # enough for a question that counts; it stops a model that repeats itself
QUOTED_WORDS = 0.4  # the share of a quote that must be the memory's own words, and not its label


class Reply(BaseModel):
    """The reply that prompts/answer.md asks for."""

    evidence: list[Evidence] = Field(json_schema_extra={"maxItems": MOST_CITATIONS})
    items: Annotated[list[str] | None, Lenient] = None  # a model counts better once it has listed
    answer: str | int | float | None
    inferred: Annotated[bool | None, Lenient] = None
    partial: Annotated[bool | None, Lenient] = None


class _Cited(NamedTuple):
    hit: Hit
    quote: str  # as the hit has it


def answer(chat: Chat, question: str, found: Recall, today: date) -> Answer:
    """The model's answer if a citation holds, and otherwise a sentence that says why none does."""
    usage = found.trace.usage

    def unknown(saying: str, name: str = "") -> Answer:
        text = (language_of(question).sayings or ANY.sayings)[saying].format(name=name)
        return Answer(text=text, known=False, citations=[], recall=found, usage=usage)

    shown = sorted((hit for hit, _ in found._lines), key=rendering.in_time_order)
    if not shown:
        return unknown("no answer")
    reply = _ask(chat, question, shown, found.trace, today, usage)
    text = "" if reply.answer is None else str(reply.answer).strip()
    if not text:
        return unknown("no answer")
    cited = [verified for evidence in reply.evidence if (verified := _verify(evidence, shown))]
    if not cited:
        return unknown("no support")
    if other := _someone_else(question, cited, shown):
        return unknown("someone else", other)
    citations = [
        Citation(id=hit.id, kind=hit.kind, timestamp=hit.timestamp, quote=quote)
        for hit, quote in cited
    ]
    return Answer(
        text=text,
        known=True,
        citations=citations,
        recall=found,
        usage=usage,
        inferred=bool(reply.inferred),
        partial=bool(reply.partial),
    )


def _ask(
    chat: Chat, question: str, shown: list[Hit], trace: Trace, today: date, usage: Usage
) -> Reply:
    data: dict[str, Any] = {
        "question": question,
        "today": str(today),
        "memories": rendering.numbered(shown),
    }
    # What an agentic recall last found lacking, so that the answer can say that it is partial.
    asked = [done for done in trace.rounds if done.usage.calls]
    if asked and asked[-1].missing:
        data["missing"] = asked[-1].missing
    return chat.ask("answer", data, Reply, usage)


def _verify(evidence: Evidence, shown: list[Hit]) -> _Cited | None:
    """The quote must say something, and be in a memory that was shown."""
    for hit in cited_first(shown, evidence.n):
        quote = _find(evidence.quote, hit)
        # A bare "yes" says something only where it is all that was said.
        if quote and (topic(quote) or words(quote) == words(hit.passage)):
            return _Cited(hit, quote)
    return None


def _find(quote: str, hit: Hit) -> str | None:
    """The model saw the passage with a label and notes, and may have quoted those with it."""
    if found := find_quote(quote, hit.passage):
        return found
    if find_quote(quote, rendering.line(hit).text) and support(quote, hit.passage) > QUOTED_WORDS:
        return hit.passage
    return None


def _someone_else(question: str, cited: list[_Cited], shown: list[Hit]) -> str | None:
    """The question names one speaker, and all that is cited is another, speaking of themselves."""
    asked_about = {_first_name(hit) for hit in shown}.intersection(words(question))
    if not asked_about:
        return None
    for hit, quote in cited:
        speaker = _first_name(hit)
        if hit.kind != "message" or speaker is None or speaker in asked_about:
            return None
        said = set(words(around(quote, hit.passage, SENTENCE_END)))
        if not said & ANY.first_singular or said & asked_about or said & ANY.second_person:
            return None
    return cited[0].hit.name


def _first_name(hit: Hit) -> str | None:
    return next(iter(words(hit.name or "")), None)
