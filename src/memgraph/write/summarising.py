"""A few sentences that stand for many records: the model's, or else the records' own."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel

from memgraph.core.records import Record
from memgraph.core.results import Usage
from memgraph.core.text.passages import PASSAGE, sentences
from memgraph.core.text.safety import one_line
from memgraph.core.text.similarity import substantial, support, topic
from memgraph.models.chat import Chat
from memgraph.write.guards.structural import FAITHFUL
from memgraph.write.proposals.turns import shared_metadata

MOST_CHARS = 8000  # in one call
READ = 2 * PASSAGE  # characters of each record, and of the summary
WEIGHT_OF_OTHERS = 0.2  # in choosing excerpts: an assistant's or a tool's words, beside a person's


class Summary(BaseModel):
    """The reply that prompts/summarise.md asks for."""

    summary: str


class _Sentence(NamedTuple):
    words: frozenset[str]
    weight: float


def portions(records: list[Record]) -> Iterator[list[Record]]:
    """The records in order, in as many lists as it takes for each to fit one call."""
    portion: list[Record] = []
    chars = 0
    for record in records:
        size = min(len(record.text), READ)
        if chars + size > MOST_CHARS:
            yield portion
            portion, chars = [], 0
        portion.append(record)
        chars += size
    yield portion


def blank(records: list[Record], details: dict[str, Any]) -> Record:
    """A summary with no text yet. It answers to the filters that all of its records do."""
    first = records[0]
    of_one_session = all(record.session_id == first.session_id for record in records)
    return Record(
        kind="summary",
        text="",
        user_id=first.user_id,
        timestamp=first.timestamp,
        sources=[record.id for record in records],
        session_id=first.session_id if of_one_session else None,
        agent_id=first.agent_id,
        scope=first.scope,
        metadata=shared_metadata([record.metadata for record in records]),
        details=details,
    )


def write(chat: Chat | None, summary: Record, records: list[Record], usage: Usage) -> None:
    """Give a blank summary its text: the model's if that keeps to the records, or excerpts."""
    summary.text = _excerpts(records)
    worth_a_call = len(records) > 1 and any(substantial(own.text[:READ]) for own in records)
    if not (chat and worth_a_call):
        return
    shown = [_for_prompt(record) for record in records]
    reply = chat.ask("summarise", {"records": shown}, Summary, usage)
    worded = one_line(reply.summary)
    if support(worded, str(shown)) >= FAITHFUL:
        summary.text, summary.made_by = worded[:READ], chat.signature("summarise")


def _for_prompt(record: Record) -> dict[str, str]:
    return {
        "date": str(record.timestamp.date()),
        "from": record.speaker or record.kind,
        "text": record.text[:READ],
    }


def _excerpts(records: list[Record]) -> str:
    """The sentences that add the most new words, in their order, up to about a passage."""
    lines = _lines(records)
    left = list(lines)
    chosen: set[str] = set()
    known: set[str] = set()

    def worth(line: str) -> float:
        # By the root of its length, so that neither a fragment nor a long ramble always wins.
        words, weight = lines[line]
        return len(words - known) * weight / math.sqrt(len(line))

    while left and sum(map(len, chosen)) < PASSAGE:
        best = max(left, key=worth)
        left.remove(best)
        if lines[best].words - known or not chosen:
            chosen.add(best)
            known.update(lines[best].words)
    return " ".join(line for line in lines if line in chosen)


def _lines(records: list[Record]) -> dict[str, _Sentence]:
    """Each sentence, by the line that would show it."""
    lines = {}
    for record in records:
        weight = 1 if record.role in (None, "user") else WEIGHT_OF_OTHERS
        for said in sentences(record.text[:READ]):
            line = f"{record.speaker}: {said}" if record.kind == "message" else said
            lines[one_line(line)] = _Sentence(topic(said), weight)
    return lines
