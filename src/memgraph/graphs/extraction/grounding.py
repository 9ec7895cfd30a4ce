"""Keeps only what the messages support, and credits it to whoever really said it."""

import re
from collections.abc import Iterator
from typing import Any

from memgraph.graphs.extraction import timing
from memgraph.graphs.extraction.segments import Turn, answers
from memgraph.graphs.extraction.unit import Entity, Episode, Evidence, Item, Unit
from memgraph.records import Record
from memgraph.search.entities import USER, entity_key
from memgraph.text.cues import names
from memgraph.text.dates import find_dates
from memgraph.text.lexicon import FIRST_PERSON, NUMBER_WORDS, SECOND_PERSON
from memgraph.text.passages import CLAUSE_END, SENTENCE_END, around
from memgraph.text.safety import one_line
from memgraph.text.similarity import find_quote, statement, support
from memgraph.text.terms import fold, language, portuguese_lead, words

LONGEST_MEMORY = 600
LEAST_SUPPORT = 0.3  # the share of a memory's content words that its messages must have
CONFIDENCE = 0.9  # when the model states none
CLAIM_CONFIDENCE = 0.5

_THE_USER = re.compile(r"(?i)\b(the )?user\b|\b([oa] )?usu[aá]ri[oa]\b")
_PASTED = re.compile(r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*", re.DOTALL | re.MULTILINE)

# These retire older facts, and a weak model reaches for them whatever the text says.
_BORNE_OUT_BY = {
    "lives_in": r"\b(liv|mov|resid|based|home|settl|relocat|stay|mor[aeo]|mud|viv)",
    "works_at": r"\b(work|job|employ|join|hired|start|at\b|trabalh|empreg|contrat|entr|n[oa]\b)",
    "married_to": r"\b(marri|wife|husband|spouse|wed|cas[aeo]|espos|marid|mulher)",
    "has_role": "",
}
# "Can you book my wife Bea a table?" tells something; "Is Lisbon sunny?" does not.
_YES_NO_QUESTION = re.compile(
    r"(?i)(is|are|was|were|does|do|did|should) (?!.*\b(my|our|mention|tell|know)\b)[^,]*\?"
)


class UnsupportedError(Exception):
    """Says why, without repeating the item."""


def ground(
    unit: Unit, earlier: list[Turn], segment: list[Turn], user_id: str
) -> tuple[list[Record], list[str]]:
    """The unit's records, and a reason for each item that was refused."""
    source = _Source(earlier, segment, user_id)
    entities = list(source.entities(unit.entities or []))
    memories, refused = [], []
    for item in unit.memories:
        try:
            memories.append(source.memory(item, entities))
        except UnsupportedError as error:
            refused.append(str(error))
    if unit.episode and not segment[0].document:  # an edit would outdate it
        try:
            memories.append(source.episode(unit.episode, memories, entities))
        except UnsupportedError as error:
            refused.append(str(error))
    ends = {turn.id: turn.expires_at for turn in segment}
    for memory in memories:  # none outlives a message behind it
        limits = (memory.expires_at, *map(ends.get, memory.sources))
        memory.expires_at = min(filter(None, limits), default=None)
    return memories, refused


class _Source:
    def __init__(self, earlier: list[Turn], segment: list[Turn], user_id: str) -> None:
        self._segment = segment
        self._talk = [turn for turn in earlier + segment if turn.readable]
        self._user_id = user_id
        self._speakers = " ".join(turn.name or "" for turn in self._talk)
        self._text = "\n".join([self._speakers, *(turn.text for turn in self._talk)])
        self._words = {*words(self._text), "user", "usuario", "usuaria", "assistant", "assistente"}

    def memory(self, item: Item, entities: list[dict[str, Any]]) -> Record:
        cited = [found for evidence in item.evidence if (found := self._locate(evidence))]
        if not cited:
            raise UnsupportedError("its quote is in no message")
        text = one_line(item.text)
        # "Yes" says whatever the question before it said.
        asked = [
            q
            for q in self._talk
            for turn, _ in cited
            if self._before(turn) is q
            and (answers(q, turn) or ("?" in q.text and len(words(turn.text)) < 8))
        ]
        self._check(text, "\n".join(turn.text for turn in [*asked, *(turn for turn, _ in cited)]))
        turn, quote = max(
            cited,
            key=lambda pair: (pair[0] not in asked, support(text, pair[1]), pair[0].role == "user"),
        )
        claimed_by = self._claimant(item, turn, quote)
        own = turn.name and turn.role == "assistant" and text.startswith(turn.name)
        if claimed_by and not (own or turn.document) and self._about_user(text, item):
            raise UnsupportedError("it is about the user, who did not say it")
        if _YES_NO_QUESTION.fullmatch(around(quote, turn.text, SENTENCE_END)):
            raise UnsupportedError("it rests on a question")
        clause = around(quote, turn.text, CLAUSE_END)
        denied = statement(clause).negated and not statement(text).negated
        if (
            denied
            and support(_THE_USER.sub("", text), f"{clause} {self._speakers}") == 1
            and support(clause, text) > 0.5
        ):
            raise UnsupportedError("it drops a negation")

        kind, triple = item.kind or "fact", self._triple(item, text, turn)
        if kind == "event" and timing.lies_ahead(item.when, clause, turn.text, turn.timestamp):
            kind = "foresight"
        elif kind == "state" and triple.get("predicate") in _BORNE_OUT_BY and not item.when:
            kind = "fact"
        times = timing.times(kind, item.when, clause, turn.text, turn.timestamp)
        if mentioned := [
            entity for entity in entities if fold(entity["name"]) in fold(f"{text} {quote}")
        ]:
            times["details"]["entities"] = mentioned
        confidence = CONFIDENCE if item.confidence is None else item.confidence
        return Record(
            kind=kind,
            text=timing.absolute(text, turn.timestamp.date()),
            category=(item.category or "knowledge") if kind == "fact" else None,
            confidence=min(confidence, CLAIM_CONFIDENCE) if claimed_by else confidence,
            claimed_by=claimed_by,
            sources=list(dict.fromkeys(turn.id for turn, _ in cited)),
            quotes={turn.id: quote for turn, quote in cited},
            role=turn.role,
            name=turn.name,
            **triple,
            **self._scope([turn]),
            **times,
        )

    def episode(
        self, episode: Episode, memories: list[Record], entities: list[dict[str, Any]]
    ) -> Record:
        first, plot = self._segment[0], one_line(episode.plot)
        self._check(plot, self._text, limit=3 * LONGEST_MEMORY)
        closest = max(
            (t for t in self._segment if t.readable), key=lambda turn: support(plot, turn.text)
        )
        title = (
            one_line(episode.title)[:80] if support(episode.title, f"{plot} {self._text}") else ""
        )
        people = [
            turn.name or turn.role for turn in self._segment if turn.role in ("user", "assistant")
        ]
        tags = {
            "title": title,
            "when": str(first.timestamp.date()),
            "where": episode.where
            if episode.where and support(episode.where, self._text)
            else None,
            "who": list(
                dict.fromkeys(people + [e["name"] for e in entities if e["type"] == "person"])
            ),
            "credibility": episode.credibility,
            "emotion": one_line(episode.emotion or "")[:40],
        }
        return Record(
            kind="episode",
            text=timing.absolute(f"{title}: {plot}" if title else plot, first.timestamp.date()),
            timestamp=first.timestamp,
            sources=list(dict.fromkeys(turn.id for turn in self._segment)),
            quotes={closest.id: closest.text}
            | {id: q for memory in memories for id, q in memory.quotes.items()},
            details={tag: value for tag, value in tags.items() if value},
            **self._scope(self._segment),
        )

    def entities(self, entities: list[Entity]) -> Iterator[dict[str, Any]]:
        for entity in entities:
            if self._said(entity.name):
                # Only proper names: "my sister" may be someone else next time.
                aliases = [
                    a
                    for a in entity.aliases or ()
                    if self._said(a) and not a[0].islower() and FIRST_PERSON.isdisjoint(words(a))
                ]
                yield {"name": entity.name, "type": entity.type or "other", "aliases": aliases}

    def _locate(self, evidence: Evidence) -> tuple[Turn, str] | None:
        """The quote as its message has it. A wrong number is forgiven; wrong words are not."""
        for _, turn in sorted(enumerate(self._segment, 1), key=lambda pair: pair[0] != evidence.n):
            if turn.readable and (quote := find_quote(evidence.quote, turn.text)):
                return turn, quote
        return None

    def _check(self, text: str, source: str, limit: int = LONGEST_MEMORY) -> None:
        claim = _THE_USER.sub("", text)
        if not words(claim) or len(text) > limit:
            raise UnsupportedError("it is empty or too long")
        own = " ".join(word for word in words(claim) if word not in words(self._speakers))
        supported = support(own, source)
        if supported < 0.7 and portuguese_lead(words(text)) * portuguese_lead(words(source)) < 0:
            raise UnsupportedError("it is in another language than its messages")
        if supported < LEAST_SUPPORT:
            raise UnsupportedError("its messages do not say it")
        for mention in find_dates(claim, self._segment[0].timestamp.date()):
            claim = claim.replace(mention.phrase, "")
        if language(words(text)) and not all(
            self._words.issuperset(words(name)) or support(name, self._text) == 1
            for name in names(claim)
        ):
            raise UnsupportedError("it names something that nobody named")
        given = re.sub(r"(?<=\d)[.,](?=\d)", "", self._text)
        spelt = NUMBER_WORDS & self._words or re.search(r"\dk\b", self._text)
        if not spelt and any(number not in given for number in re.findall(r"\d{2,}", claim)):
            raise UnsupportedError("it has a number that nobody gave")

    def _said(self, name: str) -> bool:
        return bool(words(name)) and len(name) <= 100 and self._words.issuperset(words(name))

    def _before(self, turn: Turn) -> Turn | None:
        position = self._talk.index(turn)
        return self._talk[position - 1] if position else None

    def _claimant(self, item: Item, turn: Turn, quote: str) -> Any:
        if turn.document or turn.role != "user":
            return "document" if turn.document else turn.role
        own_words = _PASTED.sub("", "```" * turn.quoted + turn.text)
        reported = item.reported and FIRST_PERSON.isdisjoint(words(quote))
        return "document" if reported or quote not in own_words else None

    def _about_user(self, text: str, item: Item) -> bool:
        users = {
            word
            for turn in self._talk
            if turn.role == "user"
            for word in words(turn.name or "")[:1]
        }
        named = users | {fold(self._user_id)} | FIRST_PERSON | SECOND_PERSON
        subject = entity_key(item.triple[0]) if item.triple else None
        return (
            bool(_THE_USER.search(text))
            or subject in {USER, *named}
            or not named.isdisjoint(words(text))
        )

    def _triple(self, item: Item, text: str, turn: Turn) -> dict[str, str]:
        """A wrong triple could retire a true fact, so the text must bear it out."""
        if not item.triple:
            return {}
        subject, predicate, value = map(one_line, item.triple)
        is_user = entity_key(subject) == USER
        mention = _THE_USER.pattern.removeprefix("(?i)") if is_user else re.escape(subject)
        someone_elses = re.search(
            rf"(?i)(?:{mention})['’]s (?!name)|\b(d[eoa]) (?:{mention})|^(my|meu|minha) ", text
        )
        if (
            not (self._said(subject) or is_user)
            or not words(predicate)
            or support(value, text) < 0.5
        ):
            return {}
        if (cue := _BORNE_OUT_BY.get(predicate)) is not None and (
            someone_elses or (language(words(text)) and not re.search(cue, fold(text)))
        ):
            return {}
        before_object = re.sub(
            r"(?i)\b(without|sem)\b", "", text[: max(0, fold(text).find(fold(value)))] or text
        )
        denied = statement(before_object).negated and not re.search("not?_|^dis|never", predicate)
        return {
            "subject": (turn.name or USER) if is_user and turn.role == "user" else subject,
            "predicate": "not_" * denied + "_".join(words(predicate)),
            "object": value,
        }

    def _scope(self, turns: list[Turn]) -> dict[str, Any]:
        """A memory answers to the same filters as its messages."""
        first = turns[0]
        shared = {
            k: v for k, v in first.metadata.items() if all(t.metadata.get(k) == v for t in turns)
        }
        return {
            "user_id": self._user_id,
            "session_id": first.session_id,
            "agent_id": first.agent_id,
            "metadata": shared,
        }
