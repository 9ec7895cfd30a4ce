"""Which records tell a user's history: each thing once, by itself or in a condensed line.

A line is a scene. It stands for its sources for as long as each of them stands as it did, so a
change or a correction takes it out of the story at once, and brings its sources back in.

Only what a write has touched is looked at again, so a turn's cost does not grow with the history.
"""

from collections.abc import Iterable
from datetime import datetime
from heapq import heappop, heappush
from typing import TYPE_CHECKING, Literal
from weakref import proxy

from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Details, Episode, Scene, StoreItem, Summary
from memgraph.core.records import OVERTURNED, Record, now
from memgraph.store.index.importance import USUAL, importance
from memgraph.store.index.ranking import Rank, Ranking

if TYPE_CHECKING:
    from memgraph.store.index.user_index import UserIndex

# How a record stands in the story. No line may stand for one that is "apart".
Standing = Literal["open", "closed", "apart"]


class Story:
    """Use it only while the index is locked."""

    def __init__(self, index: "UserIndex") -> None:
        self._index: UserIndex = proxy(index)  # with no cycle, an evicted index is freed at once
        self._moment = now()
        self._touched: set[str] = set()
        self._alarms: list[tuple[datetime, str]] = []  # a heap: when each begins or ends
        self._standing: dict[str, Standing] = {}
        self._told = Ranking()
        self._unsound: dict[str, Record] = {}

    def touch(self, ids: Iterable[str]) -> None:
        """Those memories are new, have changed, or have been hidden or shown again."""
        self._touched.update(ids)

    def told(self) -> list[Record]:
        """What no line stands for, and the lines that no other does; what matters most first."""
        self._catch_up()
        return self._told.best_first()

    def unsound(self) -> list[Record]:
        """The lines that no longer stand for their sources."""
        self._catch_up()
        return list(self._unsound.values())

    def standing(self, record: Record) -> Standing:
        """Of a record that `told` has just given."""
        return self._standing[record.id]

    def is_closed(self, record: Record) -> bool:
        return bool(record.valid_until and record.valid_until <= self._moment)

    def _catch_up(self) -> None:
        self._moment = now()
        while self._alarms and self._alarms[0][0] <= self._moment:
            self._touched.add(heappop(self._alarms)[1])
        changed = list(filter(None, map(self._index.memory, self._touched)))
        waiting = {own.id: own for record in changed for own in self._swayed_by(record)}
        # In rounds, since a line is judged by its sources, which may be lines themselves.
        moved = dict(waiting)
        while waiting:
            flipped = [record for record in waiting.values() if self._review(record)]
            waiting = {line.id: line for own in flipped for line in self._lines_for(own.id)}
            moved |= waiting
        for line in [record for record in moved.values() if _is_a_line(record)]:
            moved |= {own.id: own for own in map(self._index.memory, line.sources) if own}
        for record in moved.values():
            self._place(record)
        for record in changed:
            for time in filter(None, (record.timestamp, record.valid_until, record.expires_at)):
                if time > self._moment:
                    heappush(self._alarms, (time, record.id))
        self._touched.clear()

    def _swayed_by(self, record: Record) -> list[Record]:
        """Itself, its rivals, what retells the same talk, and the lines that stand for it."""
        beside = self._beside(record) if _says_something(record) else []
        retellings = (own for own in beside if own.kind in ("episode", "summary"))
        rivals = self._index.rivals(record, former=True)
        return [record, *rivals, *retellings, *self._lines_for(record.id)]

    def _review(self, record: Record) -> bool:
        """Whether it now stands otherwise."""
        before = self._standing.pop(record.id, None)
        if standing := self._judge(record):
            self._standing[record.id] = standing
        if _is_a_line(record) and not (standing or record.valid_until):
            self._unsound[record.id] = record
        else:
            self._unsound.pop(record.id, None)
        return standing != before

    def _place(self, record: Record) -> None:
        is_covered = any(line.id in self._standing for line in self._lines_for(record.id))
        if record.id in self._standing and not is_covered:
            self._told.put(record, self._worth(record), self._index.timeline.spans[record.id].start)
        else:
            self._told.drop(record.id)

    def _lines_for(self, id: str) -> list[Record]:
        return list(filter(_is_a_line, self._index.citing(id)))

    def _beside(self, record: Record) -> list[Record]:
        """What was drawn from the same messages."""
        return [own for id in record.sources for own in self._index.citing(id)]

    def _judge(self, record: Record) -> Standing | None:
        if self._index.is_hidden(record):
            return None
        if not (self._is_sound(record) if _is_a_line(record) else self._is_an_item(record)):
            return None
        if not self._may_be_condensed(record):
            return "apart"
        return "closed" if self.is_closed(record) else "open"

    def _is_sound(self, line: Record) -> bool:
        closed = set(Scene(line).closed)
        return not line.valid_until and all(
            self._standing.get(id) == ("closed" if id in closed else "open") for id in line.sources
        )

    def _may_be_condensed(self, record: Record) -> bool:
        """Not what has a place of its own, is in doubt, or is due to change or to run out."""
        kind, moment = KINDS[record.kind], self._moment
        if record.pinned or self._has_a_ttl(record) or record.timestamp > moment:
            return False
        if self.is_closed(record) or not kind.is_statement:
            return True
        is_live = (kind.lasts or kind.plan) and record.is_current(moment)
        is_disputed = any(rival.is_current(moment) for rival in self._index.rivals(record))
        return not (is_live or is_disputed or record.valid_until)

    def _is_an_item(self, record: Record) -> bool:
        kind = KINDS[record.kind]
        if kind.order or record.reason not in (None, *OVERTURNED) or record.reason == "corrected":
            return False
        if record.expires_at and record.expires_at <= self._moment and self._has_a_ttl(record):
            return False
        if _says_something(record):
            return True
        if record.kind == "note":
            return not (record.from_file or StoreItem(record).key)
        # A summary tells of talk that no model has read. A later one tells again what it has.
        is_a_day = record.kind == "summary" and Summary(record).period == "day"
        if not (is_a_day or record.kind == "episode"):
            return False
        said = filter(_says_something, self._beside(record))
        drawn = [own for own in said if not self._index.is_hidden(own)]
        # What an assistant has said is in the episode, unless it has records of its own.
        advises = "assistant" in Episode(record).who
        return not drawn or (advises and not any(Episode(own).advice for own in drawn))

    def _has_a_ttl(self, record: Record) -> bool:
        """A plan or a state that passes stays in the story. What was given a lifetime does not."""
        if not record.expires_at:
            return False
        if not (KINDS[record.kind].lasts and record.made_by) or Details(record).own_expiry:
            return True
        line = self._index.timeline
        spans = filter(None, map(line.spans.get, record.sources))
        return any(line["ends"][span.start] <= record.expires_at.timestamp() for span in spans)

    def _worth(self, record: Record) -> Rank:
        grade = importance(record)[1] if KINDS[record.kind].is_statement else USUAL
        is_open = not record.ends_at or record.ends_at > self._moment
        return record.kind == "scene", is_open, grade, record.timestamp


def _is_a_line(record: Record) -> bool:
    return record.kind == "scene" and bool(Scene(record).weight)


def _says_something(record: Record) -> bool:
    return KINDS[record.kind].is_statement or Episode(record).advice
