"""Exports, and the lossless one read back: JSON Lines with a header and a last line that counts."""

import json
import os
from collections.abc import Iterator
from datetime import UTC
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple

from memgraph.core import files, intake
from memgraph.core.errors import InputError
from memgraph.core.records import Record, unset
from memgraph.core.results import Counts
from memgraph.core.zones import Zone
from memgraph.formats import archived, opening, views, zips
from memgraph.formats.batching import batches
from memgraph.formats.json_stream import JsonStream, Value
from memgraph.memory import Memory

FORMAT = 3


_JOBS = (None, "extract", "judge", "learn")  # that a record may await; every one is embedded anew


class Entry(NamedTuple):
    """A record with the job that it awaits, a user's zone, or else a tombstone."""

    record: Record | None
    job: str | None = None
    erased: tuple[str, str] = ("", "")
    size: int = 0  # characters in the file
    zone: tuple[str, Zone] | None = None  # with its user's id

    @property
    def user_id(self) -> str | None:
        if self.zone:
            return self.zone[0]
        return self.record.user_id if self.record else None


class _Ids:
    """The ids so far of the user being read. An export has each user's records together."""

    def __init__(self) -> None:
        self._user_id = ""
        self._seen: set[str] = set()

    def note(self, record: Record | None) -> None:
        if not record:
            return
        if record.user_id != self._user_id:
            self._user_id, self._seen = record.user_id, set()
        if record.id in self._seen:
            raise InputError(f"The id {record.id!r:.60} comes twice. Give each record its own.")
        self._seen.add(record.id)


def export(
    memory: Memory,
    target: str | os.PathLike[str],
    *,
    user_id: str | None = None,
    format: Literal["jsonl", "markdown", "graphml"] = "jsonl",
) -> int:
    """Write what memory holds to a new file or folder, which appears whole or not at all.

    Args:
        memory: The store and tenant to export.
        target: The file to create or, for Markdown, the folder. Nothing is ever overwritten.
        user_id: The one user to export. By default, all of the tenant's users.
        format: `"jsonl"` keeps every record with its history, and `import_` reads it back.
            `"markdown"` gives one user's current memory, and `"graphml"` one user's graph.

    Returns:
        How many records were written or, for GraphML, how many edges.

    Raises:
        InputError: The format or the user is unknown, the format needs a user, or the target
            exists or cannot be written.
        StoreError: The store cannot be read.

    Example:
        export(memory, "ana.jsonl", user_id="ana")
    """
    if format not in ("jsonl", "markdown", "graphml"):
        raise InputError(f"Unknown format {format!r:.60}. Choose jsonl, markdown or graphml.")
    if user_id is not None and user_id not in memory.users():
        raise InputError(f"The store holds nothing of the user {user_id!r}.")
    with files.creating(Path(target), folder=format == "markdown") as draft:
        if format == "jsonl":
            return _write(memory, draft, user_id)
        if user_id is None:
            raise InputError(f"An export as {format} is of one user. Name the user.")
        if format == "markdown":
            return views.markdown(memory, draft, user_id)
        return views.graphml(memory, draft, user_id)


def import_(memory: Memory, file: str | os.PathLike[str], *, user_id: str | None = None) -> Counts:
    """Check an export, and then add what the store lacks. After an interruption, run it again.

    Records come back exactly as they were stored, and are not redacted again. What was erased in
    either store, or what the `content_filter` refuses, is not added.

    Args:
        memory: The store and tenant to add to.
        file: What `export` wrote as JSON Lines, in this release or an earlier one, zipped or not.
        user_id: A new name for the file's user, if it has only one.

    Returns:
        How many records were read, added and withheld, and for which users.

    Raises:
        InputError: The file is no export, is cut short or comes from a newer release; it has a
            record that no store could hold, or several users to rename; or the store has other
            words under one of its ids. Nothing is stored.
        StoreError: The store cannot be written.
    """
    transfer, path, counts = memory.transfer(), Path(file), Counts()
    for user, entries in _by_user(path, user_id):
        if user and (clashes := transfer.clashes(user, _records(entries))):
            raise InputError(
                f"The user {user!r} already has other words under the id {clashes[0].id!r}. "
                "Import the file as another user, or into another store."
            )
    for user, entries in _by_user(path, user_id):
        if user:
            queued = {own.record.id: own.job for own in entries if own.record and own.job}
            transfer.load(user, _records(entries), queued, counts)
            counts.read += len(_records(entries))
            for _, zone in (entry.zone for entry in entries if entry.zone):
                transfer.add_zone(user, zone)
        else:
            transfer.add_tombstones([entry.erased for entry in entries], user_id)
    return counts


def _records(entries: list[Entry]) -> list[Record]:
    return [entry.record for entry in entries if entry.record]


def _write(memory: Memory, path: Path, user_id: str | None) -> int:
    transfer, count = memory.transfer(), 0
    with path.open("w", encoding="utf-8", newline="\n") as file:

        def write(**line: Any) -> None:
            print(json.dumps(line, ensure_ascii=False), file=file)

        write(memgraph=FORMAT)
        users = memory.users() if user_id is None else [user_id]
        for user in users:
            for record, job in transfer.dump(user):
                write(record=record.model_dump(mode="json", exclude=unset(record)), job=job)
                count += 1
            chosen, seen = transfer.zone(user)
            if chosen or seen:
                write(user=user, timezone=chosen and chosen.key, seen=seen and seen.isoformat())
        for tombstone in transfer.tombstones(user_id):
            write(erased=tombstone)
        write(end=count)
    return count


def _by_user(path: Path, rename: str | None) -> Iterator[tuple[str | None, list[Entry]]]:
    """Batches of one user's records, under the new name if any, and of tombstones under `None`."""
    users = set()
    for user, entries in groupby(_read(path), lambda entry: entry.user_id):
        if user and rename is not None:
            users.add(user)
            if len(users) > 1:
                raise InputError(f"{path} holds several users, who cannot take one name.")
            user = intake.identifier(rename, "user_id")
        for batch in batches(entries, lambda entry: entry.size):
            for record in _records(batch):
                record.user_id = user or record.user_id
            yield user, batch


def _read(path: Path) -> Iterator[Entry]:
    """Several exports may have been joined into one file, each with its header and its count."""
    has_header, has_count = False, False
    found = expected = 0
    ids = _Ids()
    for name, value in _values(path):
        line, entry = value.data, None
        with opening.locating(name, value.line):
            if not has_header or "memgraph" in line:
                _check_header(line)
                has_header, has_count, ids = True, False, _Ids()
            elif "end" in line:
                expected += line["end"]
                has_count = True
            else:
                entry = _entry(line, len(value.text))
                ids.note(entry.record)
        if entry:
            if entry.record:
                found += 1
            yield entry
    if not has_count or found != expected:
        raise InputError(
            f"{path} is incomplete: its last line must count its records. Export again."
        )


def _values(path: Path) -> Iterator[tuple[str, Value]]:
    for name, file in zips.files(path, skip=lambda what, count: None):
        with opening.reading(name):
            for value in JsonStream(opening.decoded(file), name):
                yield name, value


def _entry(line: dict[str, Any], size: int) -> Entry:
    if "erased" in line:
        user, mark = (bytes.fromhex(part).hex() for part in line["erased"])  # only hex passes
        return Entry(None, erased=(user, mark))
    if "timezone" in line:
        chosen = intake.zone(line["timezone"]) if line["timezone"] else None
        zone = Zone(chosen, intake.optional_moment(line.get("seen"), UTC, "seen"))
        return Entry(None, zone=(intake.identifier(line.get("user"), "user_id"), zone))
    if line.get("job") not in _JOBS:
        raise InputError(f"Unknown job {line['job']!r:.60}.")
    return Entry(archived.record(line["record"]), line.get("job"), size=size)


def _check_header(line: object) -> None:
    if not isinstance(line, dict) or not isinstance(line.get("memgraph"), int):
        raise InputError("This is no export of memgraph's. Transcripts are read by `ingest`.")
    if line["memgraph"] > FORMAT:
        raise InputError("This export comes from a newer memgraph. Upgrade memgraph to read it.")
