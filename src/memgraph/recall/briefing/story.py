"""Which records tell a user's history: each thing once, by itself or in a condensed line.

A line is a scene. It stands for its sources for as long as each of them stands as it did, so a
change or a correction takes it out of the story at once, and brings its sources back in.
"""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Details, Episode, Scene, StoreItem, Summary
from memgraph.core.records import OVERTURNED, Record, now
from memgraph.store.index.importance import IDENTITY, USUAL, importance
from memgraph.store.index.user_index import UserIndex


@dataclass
class Story:
    """Use it only while the index is locked."""

    index: UserIndex
    moment: datetime = field(default_factory=now)

    def told(self, scope: str | None = None) -> list[Record]:
        """What no line stands for, and the lines that no other does; what matters most first."""
        covered = {id for line in self._sound.values() for id in line.sources}
        found = [
            record
            for record in [*self._sound.values(), *self._items.values()]
            if record.id not in covered and record.applies_in(scope)
        ]
        return sorted(found, key=self._worth, reverse=True)

    def unsound(self) -> list[Record]:
        """The lines that no longer stand for their sources."""
        return [line for line in self._lines if line.id not in self._sound]

    def is_closed(self, record: Record) -> bool:
        return bool(record.valid_until and record.valid_until <= self.moment)

    def may_be_condensed(self, record: Record) -> bool:
        """Not what has a place of its own, is in doubt, or is due to change or to run out."""
        kind = KINDS[record.kind]
        if record.pinned or self._has_a_ttl(record) or record.timestamp > self.moment:
            return False
        if self.is_closed(record) or not kind.is_statement:
            return True
        is_live = (kind.lasts or kind.plan) and record.is_current(self.moment)
        is_disputed = any(rival.is_current(self.moment) for rival in self.index.rivals(record))
        return not (is_live or is_disputed or record.valid_until)

    @cached_property
    def _shown(self) -> list[Record]:
        return list(self.index.shown().values())

    @cached_property
    def _items(self) -> dict[str, Record]:
        said = {id for record in self._shown if _says_something(record) for id in record.sources}
        return {record.id: record for record in self._shown if self._is_an_item(record, said)}

    @cached_property
    def _lines(self) -> list[Record]:
        return [own for own in self._shown if Scene(own).weight and not own.valid_until]

    @cached_property
    def _sound(self) -> dict[str, Record]:
        sound: dict[str, Record] = {}
        for line in self._lines:  # in order of arrival, so a line comes after those that it cites
            closed = set(Scene(line).closed)
            if all(id in sound or self._stands(id, id in closed) for id in line.sources):
                sound[line.id] = line
        return sound

    def _stands(self, id: str, was_closed: bool) -> bool:
        record = self._items.get(id)
        return bool(
            record and self.is_closed(record) == was_closed and self.may_be_condensed(record)
        )

    def _is_an_item(self, record: Record, said: set[str]) -> bool:
        kind = KINDS[record.kind]
        if kind.order or record.reason not in (None, *OVERTURNED) or record.reason == "corrected":
            return False
        if record.expires_at and record.expires_at <= self.moment and self._has_a_ttl(record):
            return False
        if kind.is_statement:
            return True
        if record.kind == "note":
            return not (record.from_file or StoreItem(record).key)
        if record.kind == "episode":
            return (
                Episode(record).advice or said.isdisjoint(record.sources) or self._advises(record)
            )
        # A summary tells of talk that no model has read. A later one tells again what it has.
        return (
            record.kind == "summary"
            and Summary(record).period == "day"
            and said.isdisjoint(record.sources)
        )

    def _advises(self, episode: Record) -> bool:
        """What an assistant has said is in the episode, unless it has records of its own."""
        return "assistant" in Episode(episode).who and self._advised.isdisjoint(episode.sources)

    @cached_property
    def _advised(self) -> set[str]:
        return {id for record in self._shown if Episode(record).advice for id in record.sources}

    def _has_a_ttl(self, record: Record) -> bool:
        """A plan or a state that passes stays in the story. What was given a lifetime does not."""
        if not record.expires_at:
            return False
        if not (KINDS[record.kind].lasts and record.made_by) or Details(record).own_expiry:
            return True
        line = self.index.timeline
        spans = filter(None, map(line.spans.get, record.sources))
        return any(line["ends"][span.start] <= record.expires_at.timestamp() for span in spans)

    def _worth(self, record: Record) -> tuple[bool, bool, int, datetime]:
        grade = importance(record)[1] if KINDS[record.kind].is_statement else USUAL
        is_open = not record.ends_at or record.ends_at > self.moment
        return record.kind == "scene", is_open, grade, record.timestamp


def is_defining(record: Record) -> bool:
    """It says who the user is."""
    return record.kind == "fact" and not record.claimed_by and importance(record)[1] >= IDENTITY


def _says_something(record: Record) -> bool:
    return KINDS[record.kind].is_statement or Episode(record).advice
