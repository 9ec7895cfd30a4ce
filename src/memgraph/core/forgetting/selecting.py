"""Builds a selection: whatever is named, with the words that stated it."""

from collections.abc import Iterable, Iterator
from functools import cache

from memgraph.core import fields
from memgraph.core.forgetting import stating
from memgraph.core.forgetting.links import Links, is_derived
from memgraph.core.forgetting.phrases import Wording, holds, keys_in, sentences, strings
from memgraph.core.forgetting.selection import Selection, Span, apart
from memgraph.core.kinds import KINDS
from memgraph.core.language import ANY, fold
from memgraph.core.language.interface import word_set
from memgraph.core.payloads import StoreItem
from memgraph.core.records import Record
from memgraph.core.text.similarity import support

_REWORDED = ("duplicate", "corrected", "revised")  # closed for another wording of the same thing

# Details that memory notes for its own use: ids, hashes, times and places. A phrase such as "1042"
# may be in one by chance, and a folder's path is the same for all of its notes.
_BOOKKEEPING = word_set("""
    affirmed changed created dated_by_file digest due_to_close entities folder from hides importance
    key_fields line memories origins own_expiry period since task tasks undone until version when
""")


class Selector:
    """Adds to `selection`. It searches only the records that are within its `reach`."""

    def __init__(self, links: Links, reach: Iterable[Record]) -> None:
        self.selection = Selection()
        self._links = links
        self._reach = {record.id: record for record in reach}
        self._prefixes = cache(stating.prefixes)  # a message is held against many memories

    def name(self, record: Record, with_sources: bool = False) -> None:
        """A record that is named by its id, with all that only says it again."""
        for wording in self._take(record):
            if is_derived(wording):
                for source in self._links.held(wording.sources if with_sources else ()):
                    self.name(source, with_sources)
            elif KINDS[wording.kind].is_statement:
                self._take_echoes(wording, {own.session_id for own in self._messages(wording)})
                self._take_retellings(wording)

    def match(self, wording: Wording) -> None:
        """Texts lose the sentences that hold the words, and the memories that state them go."""
        for record in self._reach.values():
            if is_derived(record):
                if holds(wording, record.text, _worded_details(record)):
                    self.selection.stale.add(record.id)
            elif _is_prose(record):
                self.selection.cut(record.id, wording.spans(record.text))
            elif record.kind != "forget_request" and _states(wording, record):
                self._take(record)

    def match_labels(self, wording: Wording) -> None:
        """Records that have the words beside their text, where no sentence can be cut."""
        for record in self._reach.values():
            beside = [record.name, record.metadata, _worded_details(record)]
            if not holds(wording, beside, keys_in(StoreItem(record).value)):
                continue
            if is_derived(record):
                self.selection.stale.add(record.id)
            else:
                self._take(record)

    def take_the_asking(self, session_id: str | None, named: list[Record]) -> None:
        """The words with which the user asks an agent to forget tell what is to be forgotten."""
        for record in named:
            self._take_echoes(record, [session_id])
        asked = [message for message in self._links.talk(session_id) if message.role == "user"]
        if not asked or asked[-1].id not in self._reach:
            return
        message, subject = asked[-1], " ".join(map(stating.claim_of, named))
        said = {span: message.text[slice(*span)] for span in sentences(message.text)}
        spans = [span for span, text in said.items() if ANY.asks_to_forget.search(fold(text))]
        if not spans and support(subject, message.text):  # it is asked in another language
            spans = [max(said, key=lambda span: support(subject, said[span]))]
        self.selection.cut(message.id, spans)

    def _take(self, record: Record) -> list[Record]:
        """It and its other wordings go whole, each with the words that stated it. Return those."""
        taken, waiting = [], [record]
        while waiting:
            if (own := waiting.pop()).id not in self.selection.records:
                self.selection.records.add(own.id)
                taken.append(own)
                waiting += self._other_wordings(own)
        for own in taken:
            for message in self._messages(own) if KINDS[own.kind].is_statement else ():
                self.selection.cut(message.id, stating.stating(own, message, self._others(message)))
        return taken

    def _other_wordings(self, record: Record) -> Iterator[Record]:
        """Its past. A later wording is another memory: it may be what put this one right."""
        says_the_same = record.reason == "duplicate" or (
            record.reason == "revised" and KINDS[record.kind].retells == "tasks"
        )
        if says_the_same:
            yield from self._links.held([record.superseded_by or ""])
        for old in self._links.pointing_to(record.id):
            is_past = old.reason in _REWORDED or fields.has_fields(old)
            if is_past and old.superseded_by == record.id:
                yield old

    def _take_echoes(self, memory: Record, sessions: Iterable[str | None]) -> None:
        echo = stating.Echo(memory)
        for session_id in sessions:
            for message in self._links.talk(session_id):
                if self._may_echo(echo, memory, message):
                    spans = echo.spans(self._left_of(message))
                    self.selection.cut(message.id, self._unquoted(message, spans))

    def _take_retellings(self, memory: Record) -> None:
        """Those that tell it, though they may cite none of its messages."""
        echo = stating.Echo(memory)
        for record in filter(is_derived, self._reach.values()):
            texts = strings([record.text, _worded_details(record)])
            if self._may_echo(echo, memory, record) and any(map(echo.spans, texts)):
                self.selection.stale.add(record.id)

    def _may_echo(self, echo: stating.Echo, memory: Record, record: Record) -> bool:
        # The same words in another scope tell of another project.
        if record.id not in self._reach or memory.scope not in (None, record.scope):
            return False
        text = " ".join(strings([record.text, _worded_details(record)]))
        return not echo.prefixes.isdisjoint(self._prefixes(text))

    def _left_of(self, message: Record) -> str:
        """Its text, with blanks for what is selected already."""
        text = message.text
        for start, stop in self.selection.spans.get(message.id, ()):
            text = f"{text[:start]}{' ' * (stop - start)}{text[stop:]}"
        return text

    def _unquoted(self, message: Record, spans: list[Span]) -> list[Span]:
        """A sentence on which another memory rests says more than an echo does."""
        quotes = [stating.quoted(other, message) for other in self._others(message)]
        return [span for span in spans if all(apart(span, own) for own in quotes if own)]

    def _messages(self, memory: Record) -> list[Record]:
        return self._links.held(memory.quotes)

    def _others(self, message: Record) -> list[Record]:
        """The statements that rest on the message, and are not selected."""
        made = self._links.statements_from(message.id)
        return [record for record in made if record.id not in self.selection.records]


def _is_prose(record: Record) -> bool:
    """It can lose a sentence and keep the rest. An item of a store has its value twice."""
    kind = KINDS[record.kind]
    return (kind.verbatim or bool(kind.retells)) and not StoreItem(record).key


def _states(wording: Wording, memory: Record) -> bool:
    triple = memory.subject, (memory.predicate or "").replace("_", " "), memory.object
    said = memory.text, triple, _worded_details(memory)
    return holds(wording, said) or stating.rests_on(wording, memory)


def _worded_details(record: Record) -> list[object]:
    return [value for name, value in record.details.items() if name not in _BOOKKEEPING]
