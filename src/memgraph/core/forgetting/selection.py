"""What a call or a request names: whole records, and spans of text."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Self

from memgraph.core.language import words
from memgraph.core.payloads import Hides
from memgraph.core.records import ERASED

Span = tuple[int, int]


def apart(first: Span, second: Span) -> bool:
    return first[1] <= second[0] or second[1] <= first[0]


@dataclass
class Selection:
    records: set[str] = field(default_factory=set)  # the ids of those that go whole
    spans: dict[str, list[Span]] = field(default_factory=dict)  # in order, by the record's id
    stale: set[str] = field(default_factory=set)  # retellings that tell it without citing it

    @classmethod
    def load(cls, stored: Hides) -> Self:
        selection = cls(set(stored["records"]), stale=set(stored["stale"]))
        for id, spans in stored["spans"].items():
            selection.cut(id, [(start, stop) for start, stop in spans])
        return selection

    def dump(self) -> Hides:
        spans = {id: list(map(list, own)) for id, own in sorted(self.spans.items())}
        return Hides(records=sorted(self.records), spans=spans, stale=sorted(self.stale))

    @property
    def ids(self) -> set[str]:
        return self.records | self.spans.keys() | self.stale

    def cut(self, id: str, spans: Iterable[Span]) -> None:
        merged: list[Span] = []
        for start, stop in sorted([*self.spans.get(id, ()), *spans]):
            if merged and start < merged[-1][1]:
                start, end = merged.pop()
                stop = max(stop, end)
            merged.append((start, stop))
        if merged:
            self.spans[id] = merged

    def add(self, other: "Selection") -> None:
        self.records |= other.records
        self.stale |= other.stale
        for id, spans in other.spans.items():
            self.cut(id, spans)


@dataclass(frozen=True)
class Cut:
    """A text that loses some spans, with a mark in the place of each."""

    original: str
    spans: list[Span]

    @cached_property
    def text(self) -> str:
        edges = [0, *(edge for span in self.spans for edge in span), len(self.original)]
        kept = zip(edges[::2], edges[1::2], strict=True)
        return ERASED.join(self.original[start:stop] for start, stop in kept)

    @property
    def lost(self) -> list[str]:
        return [self.original[start:stop] for start, stop in self.spans]

    @property
    def leaves_nothing(self) -> bool:
        return not words(self.text)

    def moved(self, span: Span) -> Span | None:
        """Where a span of the original stands in `text`; `None` if no word of it is left."""
        start, stop = self._place(span[0], inside=0), self._place(span[1], inside=len(ERASED))
        return (start, stop) if words(self.text[start:stop]) else None

    def rest_of(self, quote: str) -> str | None:
        """What is left of a quote from the original."""
        if quote in self.text:
            return quote
        start = self.original.find(quote)
        if start < 0 or not (span := self.moved((start, start + len(quote)))):
            return None
        return self.text[slice(*span)].strip().removeprefix(ERASED).removesuffix(ERASED).strip()

    @cached_property
    def _shrunk(self) -> list[int]:
        """By how much the text has become shorter, after none, one, two ... of the spans."""
        return [0, *accumulate(stop - start - len(ERASED) for start, stop in self.spans)]

    def _place(self, offset: int, inside: int) -> int:
        """An offset within a span moves to so far `inside` its mark."""
        begun = bisect_left(self.spans, (offset, 0))
        if begun and offset < self.spans[begun - 1][1]:
            return self.spans[begun - 1][0] - self._shrunk[begun - 1] + inside
        return offset - self._shrunk[begun]
