"""Fits sections into a budget. What must always apply goes first, and a cut is never silent."""

import math
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, groupby, tee, zip_longest
from typing import NamedTuple

from memgraph.core import commitments
from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Dates
from memgraph.core.records import Record, now
from memgraph.core.text.hashes import fingerprint
from memgraph.core.text.safety import one_line
from memgraph.recall.marks import marked, marks
from memgraph.recall.rendering import CLOSE, OPEN, inert, scope_label
from memgraph.store.user import UserStore

OPEN_INSTRUCTIONS = '<user_instructions note="standing wishes; the system\'s own rules come first">'
CLOSE_INSTRUCTIONS = "</user_instructions>"
ALWAYS_CUT = "(More instructions or pinned memories did not fit.)"
CUT = "(More is known than fits here, so a list or a sum may be partial.)"
ENDED = "~"  # before a record's id, the mark that it has been told to hold no longer
STANDS = "@due:"  # after a record's id, before how it stood on the agenda when it was told
ALL_IT_NEEDS = math.inf  # a share, with which a section may go past the budget, as pins do
USUAL_NEED = 0.2  # of the budget; what such a section takes over this comes on top, if it may
PINNED_HEADING = "Never miss"
MISSES = 5  # entries in a row that are too long, after which a section counts as full

TokenCounter = Callable[[str], int]


class Entry(NamedTuple):
    at: datetime  # a section is shown in order of time, whatever the order of choosing
    line: str
    record: tuple[str, str]  # whose words it has: the user's id, and the record's
    mark: str  # by which a prompt is known to have it. The record's id, if it tells all of that
    quoting: tuple[str, ...] = ()  # the ids of that user's other records whose words it has


class Section(NamedTuple):
    heading: str
    entries: Iterable[Entry]  # the most wanted first
    share: float | None  # of the budget; None takes what the others leave, and says if it was cut
    by_day: bool = False  # its entries stand under their days
    note: str = ""  # says that it was cut, even if it has a share


class Filled(NamedTuple):
    """A section, with the entries that it had room for."""

    heading: str
    entries: Sequence[Entry]
    note: str = ""  # says that some were left out
    by_day: bool = False

    def lines(self) -> list[str]:
        if not self.entries:
            return []
        lines = [f"# {self.heading}"]
        in_order = sorted(self.entries, key=lambda entry: (entry.at.date(), entry.at))
        for day, own in groupby(in_order, _day_heading):
            lines += [day] * self.by_day + [entry.line for entry in own]
        return [*lines, self.note] if self.note else lines


class Fitted(NamedTuple):
    instructions: Sequence[Entry] = ()
    parts: Sequence[Filled] = ()
    left_out: int = 0  # instructions and pinned memories

    @property
    def text(self) -> str:
        return _render(self.instructions, self.parts, self.left_out) if self.parts else ""

    @property
    def entries(self) -> list[Entry]:
        return list(chain(self.instructions, *(part.entries for part in self.parts)))

    def without(self, told: Container[str]) -> "Fitted":
        def untold(shown: Sequence[Entry]) -> list[Entry]:
            return [entry for entry in shown if entry.mark not in told]

        parts = [part._replace(entries=untold(part.entries)) for part in self.parts]
        return Fitted(untold(self.instructions), parts)


def entries(
    user: UserStore, records: Iterable[Record], whose: str | None = None, when: str | None = None
) -> Iterator[Entry]:
    """A line for each record, made only when it is asked for.

    Args:
        whose: Names another owner.
        when: Stands in for the note on its dates.
    """
    for record in records:
        with user.index(catch_up=False) as index:
            if not (shown := index.veil.show(record)):
                continue
            text = marked(shown.text, marks(index, shown, now()))
        parts = []
        if whose:
            parts.append(f"(from {whose})")
        if record.claimed_by and not _is_own_promise(record):
            parts.append(f"({record.claimed_by}'s claim)")
        parts += [scope_label(record), text]
        if dates := _when(record) if when is None else when:
            parts.append(f"[{dates}]")
        yield Entry(
            record.timestamp,
            f"- {inert(one_line(' '.join(parts)))}",
            (user.id, record.id),
            record.id,
        )


def excerpt(at: datetime, line: str, record: Record) -> Entry:
    """An entry that tells only a part of its record."""
    return Entry(at, line, (record.user_id, record.id), part_mark(record, line))


def part_mark(record: Record, line: str) -> str:
    return f"{record.id}:{fingerprint(line)[:8]}"


def in_turn(lists: Iterable[Sequence[Entry]]) -> list[Entry]:
    """One of each list's at a time, so that a long list cannot crowd out a short one."""
    return [entry for entry in chain.from_iterable(zip_longest(*lists)) if entry]


def _is_own_promise(record: Record) -> bool:
    return record.claimed_by == "assistant" and commitments.is_promise(record)


def _when(record: Record) -> str:
    if commitments.has_run_out(record):
        return "ran out"
    if owed := commitments.note(record):
        return owed
    if KINDS[record.kind].profile == "states" and not Dates(record).when:
        return f"said {record.timestamp.date()}"
    if record.kind == "fact" and record.made_by:
        return (
            f"since {Dates(record).since}"
            if Dates(record).since
            else f"said {record.timestamp.date()}"
        )
    return Dates(record).when


@dataclass
class Layout:
    instructions: Sequence[Entry] = ()
    pinned: Sequence[Entry] = ()
    sections: list[Section] = field(default_factory=list)

    def fit(self, budget: int, limit: int, count: TokenCounter) -> Fitted:
        """Within `budget`. Only instructions, pins and what is overdue may go on, up to `limit`."""
        spare = self.sections
        while True:
            sections, spare = _two_copies(spare)
            fitted = self._fill(sections, budget, limit, count)
            excess = count(fitted.text) - limit
            if excess <= 0 or not fitted.text:
                return fitted
            # A tokenizer need not count a text as the sum of its lines. Try again with less room.
            limit -= excess
            budget = min(budget, limit)
            if limit <= 0:  # not even the note that something was cut fits
                return Fitted(left_out=len(self.instructions) + len(self.pinned))

    def _fill(
        self, sections: list[Section], budget: int, limit: int, count: TokenCounter
    ) -> Fitted:
        instructions, pinned = self._always(limit, count)
        left_out = len(self.instructions) - len(instructions) + len(self.pinned) - len(pinned)
        pins = Filled(PINNED_HEADING, pinned)
        room = budget - count(_render(instructions, [pins], left_out) + "\n")
        if not (pinned or left_out):  # then the frame around the sections is not counted yet
            room -= count(f"{OPEN}\n{CLOSE}\n")

        filled: dict[str, Filled] = {}
        shown = {entry.record for entry in (*instructions, *pinned)}  # each thing is told once
        beyond = limit - budget
        for section in sorted(sections, key=_choosing_order):
            if section.share == ALL_IT_NEEDS:  # even a pinned task must be told to be overdue
                most: float = room + beyond
            else:
                section = section._replace(entries=_besides(shown, section.entries))
                most = room if section.share is None else min(room, section.share * budget)
            filled[section.heading] = _filled(section, most, count)
            shown |= {entry.record for entry in filled[section.heading].entries}
            if lines := filled[section.heading].lines():
                cost = count("\n".join(lines) + "\n")
                # A long list of what is overdue must not leave the other sections with nothing.
                usual = int(USUAL_NEED * budget) if section.share == ALL_IT_NEEDS else cost
                extra = min(beyond, max(0, cost - usual))
                room, beyond = room - cost + extra, beyond - extra

        parts = [pins, *(filled[section.heading] for section in sections)]
        return Fitted(instructions, parts, left_out)

    def _always(self, limit: int, count: TokenCounter) -> tuple[list[Entry], list[Entry]]:
        """The instructions and the pins: all of them, or else one of each in turn, as they fit."""
        whole = _render(self.instructions, [Filled(PINNED_HEADING, self.pinned)], left_out=0)
        if count(whole) <= limit:
            return list(self.instructions), list(self.pinned)
        frame = [OPEN, f"# {PINNED_HEADING}", ALWAYS_CUT, CLOSE]
        if self.instructions:
            frame = [OPEN_INSTRUCTIONS, CLOSE_INSTRUCTIONS, *frame]
        room = limit - count("\n".join(frame))
        taken, _ = _take(in_turn([self.pinned, self.instructions]), room, count)
        kept = set(taken)
        return (
            [entry for entry in self.instructions if entry in kept],
            [entry for entry in self.pinned if entry in kept],
        )


def _besides(shown: Container[tuple[str, str]], offered: Iterable[Entry]) -> Iterator[Entry]:
    return (entry for entry in offered if entry.record not in shown)


def _two_copies(sections: list[Section]) -> tuple[list[Section], list[Section]]:
    """Entries are made as they are read, and can be read only once."""
    first, second = [], []
    for section in sections:
        one, other = tee(section.entries)
        first.append(section._replace(entries=one))
        second.append(section._replace(entries=other))
    return first, second


def _choosing_order(section: Section) -> float:
    """The largest share first, and whatever takes the rest last."""
    return -(section.share or 0)


def _filled(section: Section, room: float, count: TokenCounter) -> Filled:
    note = CUT if section.share is None else section.note
    room -= count(f"# {section.heading}\n{note}\n")
    taken, cut = _take(section.entries, room, count, section.by_day)
    return Filled(section.heading, taken, note if cut else "", section.by_day)


def _take(
    offered: Iterable[Entry], room: float, count: TokenCounter, by_day: bool = False
) -> tuple[list[Entry], bool]:
    """The entries that fit, and whether any did not."""
    taken, misses, cut = [], 0, False
    days: set[str] = set()
    for entry in offered:
        day = _day_heading(entry)
        cost = count(f"{day}\n{entry.line}\n" if by_day and day not in days else f"{entry.line}\n")
        if cost <= room:
            days.add(day)
            taken.append(entry)
            room -= cost
            misses = 0
            continue
        cut = True
        misses += 1
        if misses == MISSES:
            break
    return taken, cut


def _day_heading(entry: Entry) -> str:
    return f"## {entry.at.date()}"


def _lines_by_time(taken: Sequence[Entry]) -> list[str]:
    return [entry.line for entry in sorted(taken, key=lambda entry: entry.at)]


def _render(instructions: Sequence[Entry], parts: Sequence[Filled], left_out: int) -> str:
    """Instructions are to be obeyed and the rest only read, so each has a frame of its own."""
    data = []
    for part in parts:
        data += part.lines()
    if left_out:
        data.append(ALWAYS_CUT)

    lines = []
    if instructions:
        lines += [OPEN_INSTRUCTIONS, *_lines_by_time(instructions), CLOSE_INSTRUCTIONS]
    if data:
        lines += [OPEN, *data, CLOSE]
    return "\n".join(lines)
