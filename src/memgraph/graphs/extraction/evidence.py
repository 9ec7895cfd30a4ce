"""Checks what a model claims against the words of the messages."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from memgraph.graphs.extraction.segments import Turn, answers
from memgraph.graphs.extraction.unit import Entity, Evidence, Item
from memgraph.search.entities import USER, entity_key
from memgraph.text.cues import names
from memgraph.text.dates import find_dates
from memgraph.text.lexicon import FIRST_PERSON, NUMBER_WORDS, SECOND_PERSON
from memgraph.text.passages import CLAUSE_END, SENTENCE_END, around
from memgraph.text.similarity import find_quote, statement, support
from memgraph.text.terms import fold, language, portuguese_lead, words

LONGEST_MEMORY = 600
LEAST_SUPPORT = 0.3  # the share of a memory's content words that its messages must have

THE_USER = re.compile(r"(?i)\b(the )?user\b|\b([oa] )?usu[aá]ri[oa]\b")
_PASTED = re.compile(r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*", re.DOTALL | re.MULTILINE)
# "Can you book my wife Bea a table?" tells something; "Is Lisbon sunny?" does not.
_YES_NO_QUESTION = re.compile(
    r"(?i)(is|are|was|were|does|do|did|should) (?!.*\b(my|our|mention|tell|know)\b)[^,]*\?"
)


class UnsupportedError(Exception):
    """Says why, without repeating the item."""


class Backing(NamedTuple):
    cited: list[tuple[Turn, str]]  # each with its quote
    turn: Turn  # the one that bears it out best
    quote: str
    claimed_by: Any


class Source:
    def __init__(self, earlier: list[Turn], segment: list[Turn], user_id: str) -> None:
        self.segment = segment
        self.user_id = user_id
        self._talk = [turn for turn in earlier + segment if turn.readable]
        self._speakers = " ".join(turn.name or "" for turn in self._talk)
        self.text = "\n".join([self._speakers, *(turn.text for turn in self._talk)])
        self._words = {*words(self.text), "user", "usuario", "usuaria", "assistant", "assistente"}

    def back(self, item: Item, text: str) -> Backing:
        """What supports an item, or else `UnsupportedError`."""
        cited = [found for evidence in item.evidence if (found := self._locate(evidence))]
        if not cited:
            raise UnsupportedError("its quote is in no message")
        # "Yes" says whatever the question before it said.
        asked = [
            q
            for q in self._talk
            for turn, _ in cited
            if self._before(turn) is q
            and (answers(q, turn) or ("?" in q.text and len(words(turn.text)) < 8))
        ]
        self.check(text, "\n".join(turn.text for turn in [*asked, *(turn for turn, _ in cited)]))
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
            and support(THE_USER.sub("", text), f"{clause} {self._speakers}") == 1
            and support(clause, text) > 0.5
        ):
            raise UnsupportedError("it drops a negation")
        return Backing(cited, turn, quote, claimed_by)

    def entities(self, entities: list[Entity]) -> Iterator[dict[str, Any]]:
        for entity in entities:
            if self.said(entity.name):
                # Only proper names: "my sister" may be someone else next time.
                aliases = [
                    a
                    for a in entity.aliases or ()
                    if self.said(a) and not a[0].islower() and FIRST_PERSON.isdisjoint(words(a))
                ]
                yield {"name": entity.name, "type": entity.type or "other", "aliases": aliases}

    def _locate(self, evidence: Evidence) -> tuple[Turn, str] | None:
        """The quote as its message has it. A wrong number is forgiven; wrong words are not."""
        for _, turn in sorted(enumerate(self.segment, 1), key=lambda pair: pair[0] != evidence.n):
            if turn.readable and (quote := find_quote(evidence.quote, turn.text)):
                return turn, quote
        return None

    def check(self, text: str, source: str, limit: int = LONGEST_MEMORY) -> None:
        claim = THE_USER.sub("", text)
        if not words(claim) or len(text) > limit:
            raise UnsupportedError("it is empty or too long")
        own = " ".join(word for word in words(claim) if word not in words(self._speakers))
        supported = support(own, source)
        if supported < 0.7 and portuguese_lead(words(text)) * portuguese_lead(words(source)) < 0:
            raise UnsupportedError("it is in another language than its messages")
        if supported < LEAST_SUPPORT:
            raise UnsupportedError("its messages do not say it")
        for mention in find_dates(claim, self.segment[0].timestamp.date()):
            claim = claim.replace(mention.phrase, "")
        if language(words(text)) and not all(
            self._words.issuperset(words(name)) or support(name, self.text) == 1
            for name in names(claim)
        ):
            raise UnsupportedError("it names something that nobody named")
        given = re.sub(r"(?<=\d)[.,](?=\d)", "", self.text)
        spelt = NUMBER_WORDS & self._words or re.search(r"\dk\b", self.text)
        if not spelt and any(number not in given for number in re.findall(r"\d{2,}", claim)):
            raise UnsupportedError("it has a number that nobody gave")

    def said(self, name: str) -> bool:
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
        named = users | {fold(self.user_id)} | FIRST_PERSON | SECOND_PERSON
        subject = entity_key(item.triple[0]) if item.triple else None
        return (
            bool(THE_USER.search(text))
            or subject in {USER, *named}
            or not named.isdisjoint(words(text))
        )
