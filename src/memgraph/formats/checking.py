"""Turns a file into records, and holds them until every file has been found sound."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from datetime import tzinfo
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple

from cachetools import LRUCache

from memgraph.core import intake
from memgraph.core.errors import InputError, StoreError
from memgraph.core.records import Record
from memgraph.core.text.hashes import fingerprint
from memgraph.formats import opening, readers, recognising, stamps
from memgraph.formats.batching import batches
from memgraph.formats.readers.common import Found, Item, Reading
from memgraph.formats.readers.speakers import Speakers

REMEMBERED = 20_000  # messages without ids among which copies are told apart

_TRIPLE = {"subject": "source", "predicate": "relationship", "object": "target"}


class Options(NamedTuple):
    """What the caller of `ingest` said about the files."""

    zone: tzinfo
    shared: Item  # fields for the messages that have none of their own
    speakers: list[str] | None
    day_first: bool | None


class Entry(NamedTuple):
    """A record, with what can be settled only once its whole file is known."""

    record: Record
    user: str | None  # as the file names it
    group: str  # the conversation or list that it stands in
    session: str  # if its conversation turns out to need one


class CheckedFile:
    """Reads a file to its end, or raises `InputError`. Its records wait in `spool`."""

    def __init__(self, path: Path, options: Options, spool: IO[bytes]) -> None:
        self.count = 0
        self._path, self._options, self._spool = path, options, spool
        self._reading = Reading(Speakers(options.speakers))
        self.skipped = self._reading.skipped
        self._users: set[str] = set()
        self._users_by_group = defaultdict[str, set[str]](set)  # of facts
        self._names_a_speaking_user = False
        self._needs_sessions = False
        self._group: str | None = None  # of the last message that named no session
        self._session = ""  # made up for that group

        self._start, self._batches = spool.tell(), 0
        for batch in batches(self._entries(), lambda entry: len(entry.record.text)):
            self._hold(batch)
        self._reading.speakers.check(path)
        if not (self.count or self.skipped):
            raise InputError(f"{path} holds no messages.")

    def records(self) -> Iterator[list[Record]]:
        """In batches, each record with its user and session."""
        self._spool.seek(self._start)
        for _ in range(self._batches):
            settled = map(self._settled, pickle.load(self._spool))
            yield [record for record in settled if record]

    def _hold(self, batch: list[Entry]) -> None:
        try:
            pickle.dump(batch, self._spool)
        except OSError as error:
            raise StoreError(
                f"Cannot hold {self._path} in the temporary folder while it is checked: "
                f"{error.strerror}. Nothing was stored. Name another folder in TMPDIR."
            ) from None
        self._batches += 1

    def _entries(self) -> Iterator[Entry]:
        ids, day_first = _Ids(), cache(self._day_first)
        tools: dict[str, str] = {}
        for name, line, found in readers.read(self._path, self._reading):
            with opening.locating(name, line):
                if not (record := self._record(found.item, day_first)):
                    continue
                user = self._user(found, record)
                named = intake.with_tool_name(found.item, tools)
            if record.is_source and intake.is_memorys_own(named):
                self._reading.skip("results of memory's own tools")
                continue
            if not record.text.strip():
                self._reading.skip("messages without text")
                continue
            ids.give(record, found.item)
            if record.is_source and not record.session_id and found.group != self._group:
                self._begin_conversation(found, record)
            self.count += 1
            yield Entry(record, user, found.group, self._session)

    def _begin_conversation(self, found: Found, first: Record) -> None:
        """A file's only conversation needs no session. With a second one, each gets its own."""
        if found.own_session or self._group is not None:
            self._needs_sessions = True
        place = found.group.removeprefix(str(self._path.parent))  # the same if the file is moved
        self._group, self._session = found.group, intake.stable_id(ascii((place, first.id)))

    def _record(self, item: Item, day_first: Callable[[], bool | None]) -> Record | None:
        item = item | {"timestamp": stamps.unambiguous(item.get("timestamp"), day_first)}
        make = _fact if "memory" in item and "content" not in item else intake.message
        is_an_export = recognising.is_an_export(self._reading.kind)
        with self._reading.one_message() if is_an_export else nullcontext():
            return make(item, self._options.zone, **self._options.shared)
        return None

    def _day_first(self) -> bool | None:
        """The file is searched for proof only once a date needs it."""
        if self._options.day_first is not None:
            return self._options.day_first
        again = readers.read(self._path, Reading(Speakers(self._options.speakers)))
        return stamps.proves_day_first(own.found.item.get("timestamp") for own in again)

    def _user(self, found: Found, record: Record) -> str | None:
        """The user whom the file names for this record. Only facts may go to several users."""
        if not found.item.get("user_id"):
            return None
        user = intake.identifier(str(found.item["user_id"]), "user_id")
        self._users.add(user)
        if record.is_source:  # there, the field may as well mean who spoke
            self._names_a_speaking_user = True
        else:
            self._users_by_group[found.group].add(user)
        if self._names_a_speaking_user and len(self._users) > 1:
            raise InputError(f"The file mixes the users {sorted(self._users)}. Split it by user.")
        return user

    def _settled(self, entry: Entry) -> Record | None:
        """With its session and its user, or `None` if it cannot be told whose it is."""
        record, user = entry.record, entry.user
        if self._needs_sessions and record.is_source:
            record.session_id = record.session_id or entry.session
        if len(self._users) <= 1:
            return record
        if record.predicate and not user:  # mem0 does not say whose a relation is
            beside = self._users_by_group[entry.group]
            if len(beside) != 1:
                self._reading.skip("relations that could be any of several users'")
                return None
            (user,) = beside
        record.user_id = user or record.user_id
        return record


class _Ids:
    """Makes the ids that a file lacks from what it says, so that reading it again adds nothing."""

    def __init__(self) -> None:
        self._copies = LRUCache[str, int](REMEMBERED)
        self._count, self._last = 0, ""

    def give(self, record: Record, item: Item) -> None:
        if item.get("id") in (None, ""):
            when: object = record.timestamp.timestamp()
            if not item.get("timestamp"):
                # One "yes" is then told from another by what it follows, and roughly by where.
                when = (self._count // REMEMBERED, self._last)
            said = fingerprint(repr((record.session_id, record.speaker, when, record.text)))
            self._copies[said] = self._copies.get(said, 0) + 1
            record.id = intake.stable_id(f"{said}{self._copies[said]}")
        self._count, self._last = self._count + 1, record.text


def _fact(item: Item, zone: tzinfo, **shared: Any) -> Record:
    """Another program's memory. Its fields are checked as a message's are."""
    record = intake.message(item | {"role": "user", "content": item["memory"]}, zone, **shared)
    fields: dict[str, Any] = {
        "kind": "fact",
        "role": None,
        "claimed_by": "assistant" if item.get("role") == "assistant" else None,
        "sources": [f"call:{intake.stable_id(record.text)}"],
        "expires_at": intake.optional_moment(item.get("expiration_date"), zone, "expiry"),
    }
    # A triple may be only a subject. An error names each part as mem0 does.
    for (field, name), part in zip(_TRIPLE.items(), item.get("triple", ()), strict=False):
        fields[field] = intake.identifier(part, name)
    return record.model_copy(update=fields)
