"""Updates records by their key fields. Each field takes the value that was said last.

Records of one schema with the same key are *versions* of one thing, such as order 1042. Each
version holds all the fields as they stood from its time until the next version's.
"""

from collections.abc import Iterable
from datetime import datetime
from operator import attrgetter
from typing import Any

from memgraph.core import fields
from memgraph.core.payloads import Details, Fields, Origin
from memgraph.core.records import Record, close, new_id, now

MOST_SOURCES = 10  # of one field's value: the latest


class Versions:
    """Working copies of a user's records that have fields."""

    def __init__(self, stored: Iterable[Record]) -> None:
        self._stored = {record.id: record for record in stored if fields.has_fields(record)}
        self._copies: dict[str, Record] = {}

    @property
    def added(self) -> list[Record]:
        return [record for id, record in self._copies.items() if id not in self._stored]

    @property
    def updated(self) -> list[Record]:
        of_stored = [copy for id, copy in self._copies.items() if id in self._stored]
        return [copy for copy in of_stored if copy != self._stored[copy.id]]

    def base(self, new: Record) -> Record | None:
        """The version that gives a new one its other fields: the last before it, or the first."""
        versions = self._same_thing(new)
        if not new.claimed_by:  # hearsay must not become the user's word by being carried along
            versions = [own for own in versions if not own.claimed_by]
        earlier = [own for own in versions if own.timestamp <= new.timestamp]
        if earlier:
            return earlier[-1]
        return versions[0] if versions else None

    def place(self, given: Record) -> None:
        """File what a message says, among the versions that were true before and after it."""
        given, base = given.model_copy(deep=True), self.base(given)
        if base:  # a key keeps its first spelling
            names = Fields(given).key_fields or list(_values(given))
            _values(given).update({name: _values(base)[name] for name in names})
        new = given.model_copy(deep=True)
        if base and base.timestamp <= new.timestamp:
            _take_later_values(new, base)
            _set_values(new, _values(base) | _values(new))  # the fields keep their order
            if _values(new) == _values(base) and base.is_current(new.timestamp):
                self._repeat(base, given)
                return
        for old in self._same_thing(new):
            if old.is_current(new.timestamp):
                self._succeed(old, new)
        self._copies[new.id] = new
        if later := self._later(new):
            _replace(new, later[0])
            self._pass_on(given)

    def _repeat(self, twin: Record, given: Record) -> None:
        if given.claimed_by in (None, twin.claimed_by):  # an assistant's echo is no evidence
            own = self._copy_of(twin)
            _take_later_values(own, given)
            if own.expires_at and given.expires_at:
                own.expires_at = max(own.expires_at, given.expires_at)
            else:
                own.expires_at = None
        self._pass_on(given)

    def _succeed(self, old: Record, new: Record) -> None:
        if new.claimed_by and not old.claimed_by:  # hearsay closes nothing
            if _changed(old, new):
                new.conflicts_with.append(old.id)
            return
        new.pinned = new.pinned or old.pinned
        _replace(self._copy_of(old), new)

    def _pass_on(self, late: Record) -> None:
        """Talk that is read late may still have the last word on a field of the newest version."""
        if not (later := self._later(late)):
            return
        newest = later[-1]
        if late.claimed_by and not newest.claimed_by:
            return
        revised = newest.model_copy(deep=True, update={"id": new_id(), "recorded_at": now()})
        _take_later_values(revised, late)
        if _values(revised) == _values(newest):  # then it gains only a source
            _take_later_values(self._copy_of(newest), late)
        else:
            self._copies[revised.id] = revised
            close(self._copy_of(newest), newest.timestamp, revised, "revised")

    def _later(self, new: Record) -> list[Record]:
        later = [own for own in self._same_thing(new) if own.timestamp > new.timestamp]
        if new.claimed_by:
            return later
        return [own for own in later if not own.claimed_by]  # hearsay closes nothing

    def _same_thing(self, new: Record) -> list[Record]:
        """Its other versions, in order of time."""
        names = Fields(new).key_fields
        key = fields.key(_values(new), names)
        found = [
            old
            for old in (self._stored | self._copies).values()
            if old.id != new.id
            and (old.kind, old.scope) == (new.kind, new.scope)
            and _still_counts(old, new.timestamp)
            and fields.key(_values(old), names) == key
        ]
        return sorted(found, key=attrgetter("timestamp"))

    def _copy_of(self, record: Record) -> Record:
        if record.id not in self._copies:
            self._copies[record.id] = record.model_copy(deep=True)
        return self._copies[record.id]


def _still_counts(version: Record, at: datetime) -> bool:
    """It was not withdrawn, is not about to be, and had not expired by then."""
    withdrawn = version.reason not in (None, "replaced") or Details(version).outdated_reading
    expired = version.expires_at and version.expires_at <= at
    return not (withdrawn or expired)


def _replace(old: Record, by: Record) -> None:
    close(old, by.timestamp, by, "replaced")
    Fields(old).changed = _changed(old, by)


def _changed(old: Record, new: Record) -> list[str]:
    """The fields that both have, with other values."""
    before, after = _values(old), _values(new)
    return [name for name in before if name in after and before[name] != after[name]]


def _take_later_values(record: Record, other: Record) -> None:
    """Give it each field that the other has a later word on, with the messages behind that."""
    ours, theirs = Fields(record), Fields(other)
    for name, value in theirs.fields.items():
        own, origin = ours.origins.get(name), theirs.origins.get(name)
        if own and origin and ours.fields[name] == value:
            first, last = sorted([origin, own], key=_said_at)
            sources = list(dict.fromkeys(first["sources"] + last["sources"]))[-MOST_SOURCES:]
            ours.origins[name] = Origin(sources=sources, at=last["at"])
        elif origin and (not own or _said_at(origin) > _said_at(own)):
            ours.fields[name], ours.origins[name] = value, origin.copy()
            # No value outlives the message behind it.
            ends = filter(None, (record.expires_at, other.expires_at))
            record.expires_at = min(ends, default=None)
        else:
            ours.fields.setdefault(name, value)
    _set_values(record, ours.fields)
    _cite_origins(record, other)


def _cite_origins(record: Record, other: Record) -> None:
    """Of the sources and quotes of the two, keep those behind a value that the record now has."""
    cited: set[str] = set()
    for origin in Fields(record).origins.values():
        cited.update(origin["sources"])
    record.sources = [id for id in dict.fromkeys(record.sources + other.sources) if id in cited]
    record.quotes = {id: own for id, own in (other.quotes | record.quotes).items() if id in cited}


def _set_values(record: Record, values: dict[str, Any]) -> None:
    Fields(record).fields = values
    record.text = fields.text(record.kind, values)


def _values(record: Record) -> dict[str, Any]:
    return Fields(record).fields


def _said_at(origin: Origin) -> datetime:
    return datetime.fromisoformat(origin["at"])
