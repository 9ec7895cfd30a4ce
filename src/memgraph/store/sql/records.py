"""Reading and writing records."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial

from memgraph.core.errors import StaleWriteError
from memgraph.core.kinds import KINDS
from memgraph.core.payloads import StoreItem
from memgraph.core.records import Record
from memgraph.core.text.hashes import fingerprint
from memgraph.core.text.redaction import named
from memgraph.store import encoding
from memgraph.store.protocol import Changes, Owner, Passage, Reading, Tombstone, Version
from memgraph.store.sql import jobs, notes, owners, readings, rows
from memgraph.store.sql.database import Database, Sql
from memgraph.store.sql.owners import OWNER


class SqlRecords:
    def __init__(self, db: Database) -> None:
        self._db = db

    def commit(self, owner: Owner, changes: Changes) -> list[Record]:
        # Indexing takes longest, so it is done before the lock is taken.
        indexed = [(record, encoding.index(record)) for record in changes.added]
        with self._db.write() as sql:
            key, version = owners.advance(sql, owner)
            if changes.based_on not in (None, version.memories):
                raise StaleWriteError("The memories changed during this write. Try it again.")
            if changes.progress:
                jobs.advance(sql, changes.progress)
            for stretch in changes.taken:
                jobs.take(sql, key, stretch)
            admitted = _never_erased(sql, owner, indexed)
            stored = rows.insert(sql, key, version.seq, admitted, partial(_job_for, changes))
            rows.update(sql, key, version.seq, changes.updated)
            if withdrawn := {own.id for own in changes.updated if own.reason == "withdrawn"}:
                notes.drop(sql, owner, lambda note: note.has_any(owner.user_id, withdrawn))
            for session_id in changes.interrupt:
                jobs.interrupt(sql, key, session_id)
            readings.save(sql, key, changes.readings)
            if changes.secrets:
                marks = [Tombstone(fingerprint(owner.user_id), mark) for mark in changes.secrets]
                rows.add_tombstones(sql, owner.tenant, marks)
                jobs.enqueue(sql, key, "redact", None, range(1, 2))
            for stretch in changes.read_again:
                readings.clear(sql, key, stretch)
                jobs.restart(sql, key, stretch)
            if changes.updated or any(record.kind != "message" for record in stored):
                sql.run("UPDATE owners SET memories = memories + 1 WHERE id = :key", key=key)
            if any(map(_bears_on_the_digest, (*stored, *changes.updated))):
                jobs.enqueue(sql, key, "digest", None, range(1, 2))
            sql.many(
                "INSERT INTO totals VALUES (:key, :name, :count) "
                "ON CONFLICT (owner, name) DO UPDATE SET count = totals.count + excluded.count",
                [{"key": key, "name": name, "count": n} for name, n in changes.tally.items() if n],
            )
        return stored

    def version(self, owner: Owner) -> Version:
        with self._db.connection() as sql:
            return owners.find(sql, owner)[1]

    def get(self, owner: Owner, ids: Collection[str]) -> list[Record]:
        with self._db.connection() as sql:
            return rows.get(sql, owners.find(sql, owner)[0], ids)

    def scan(
        self, owner: Owner, kinds: Collection[str] | None, after: int | None, limit: int
    ) -> list[tuple[int, Record]]:
        side, order = (">", "ASC") if limit > 0 else ("<", "DESC")
        start = "" if after is None else f"AND number {side} :after"
        only = "" if kinds is None else "AND kind = ANY(:kinds)"
        with self._db.connection() as sql:
            found = sql.all(
                f"SELECT number, text, body FROM records WHERE owner = {OWNER} {start} {only} "
                f"ORDER BY number {order} LIMIT :limit",
                after=after,
                kinds=list(kinds or ()),
                limit=abs(limit),
                **owner._asdict(),
            )
        return [(number, encoding.from_json(text, body)) for number, text, body in found]

    def passages(self, owner: Owner, numbers: Collection[int]) -> list[Passage]:
        with self._db.read() as sql:
            return rows.passages(sql, owners.find(sql, owner)[0], numbers)

    def conversation(
        self, owner: Owner, session_id: str | None, cursor: int, count: int
    ) -> list[Passage]:
        side, order = (">", "ASC") if count > 0 else ("<=", "DESC")
        back = 1 if count > 0 else 0  # so that ">" takes in the cursor's own record
        with self._db.read() as sql:
            key, _ = owners.find(sql, owner)
            # The cursor may rest inside a long message, so start from that message's record.
            found = sql.all(
                f"""SELECT p.number FROM records r INDEXED BY sources_by_session
                CROSS JOIN passages p INDEXED BY passages_by_record
                WHERE p.owner = r.owner AND p.record = r.number
                    AND r.owner = :key AND source = 1 AND session_id = :session
                    AND p.number {side} :cursor AND r.number {side} coalesce((
                        SELECT record - {back} FROM passages WHERE owner = :key AND number = :cursor
                    ), :cursor)
                ORDER BY r.number {order}, p.number {order} LIMIT :count""",
                key=key,
                session=session_id or "",
                cursor=cursor,
                count=abs(count),
            )
            return rows.passages(sql, key, [number for (number,) in found])

    def latest_messages(self, owner: Owner, session_id: str | None, count: int) -> list[Record]:
        with self._db.connection() as sql:
            found = sql.all(
                "SELECT text, body FROM records INDEXED BY sources_by_session "
                f"WHERE owner = {OWNER} AND source = 1 AND session_id = :session "
                "ORDER BY number DESC LIMIT :count",
                session=session_id or "",
                count=count,
                **owner._asdict(),
            )
        return [encoding.from_json(*row) for row in reversed(found)]

    def messages_anywhere(self, tenant: str, session_id: str, ids: Collection[str]) -> list[Record]:
        with self._db.connection() as sql:
            found = sql.all(
                "SELECT text, body FROM owners CROSS JOIN records WHERE owners.id = records.owner "
                "AND tenant = :tenant AND records.id = ANY(:ids) AND session_id = :session",
                tenant=tenant,
                ids=list(ids),
                session=session_id,
            )
        return [encoding.from_json(*row) for row in found]

    def erased_words(self, owner: Owner, messages: Sequence[Record]) -> list[int]:
        marks = list(map(encoding.wording_mark, messages))
        with self._db.connection() as sql:
            gone = _erased(sql, owner, marks)
        return [place for place, mark in enumerate(marks) if mark in gone]

    def secret_marks(self, owner: Owner) -> list[str]:
        found = self._db.all(
            "SELECT mark FROM erased "
            "WHERE tenant = :tenant AND user_hash = :user AND mark > :first",
            tenant=owner.tenant,
            user=fingerprint(owner.user_id),
            first=named.PREFIX,
        )
        return [mark for (mark,) in found]

    def open_requests(self, tenant: str, user_id: str | None) -> int:
        only = "" if user_id is None else "AND user_id = :user_id"
        query = (
            "SELECT count(*) FROM records INDEXED BY open_forget_requests CROSS JOIN owners "
            "WHERE kind = 'forget_request' AND ends IS NULL AND owners.id = records.owner "
            f"AND tenant = :tenant {only}"
        )
        with self._db.connection() as sql:
            return int(sql.one(query, tenant=tenant, user_id=user_id)[0])

    def items_naming(self, owner: Owner) -> list[Record]:
        with self._db.connection() as sql:
            found = sql.all(
                "SELECT text, body FROM owners CROSS JOIN records WHERE owners.id = records.owner "
                "AND tenant = :tenant AND user_id != :user_id AND kind = 'note' "
                "AND replace(metadata, :quoted, '') != metadata ORDER BY user_id, number",
                quoted=json.dumps(owner.user_id, ensure_ascii=False),
                **owner._asdict(),
            )
        return [encoding.from_json(*row) for row in found]

    def readings(self, owner: Owner, id: str) -> list[Reading]:
        with self._db.connection() as sql:
            return readings.get(sql, owners.find(sql, owner)[0], id)

    def owners(self) -> list[Owner]:
        with self._db.connection() as sql:
            return sorted(map(Owner._make, sql.all("SELECT tenant, user_id FROM owners")))

    def dump(self, owner: Owner) -> Iterator[tuple[Record, str | None]]:
        with self._db.read() as sql:
            yield from rows.dump(sql, owners.find(sql, owner)[0])

    def tombstones(self, tenant: str, user_id: str | None) -> list[Tombstone]:
        with self._db.connection() as sql:
            found = sql.all(
                "SELECT user_hash, mark FROM erased "
                "WHERE tenant = :tenant AND user_hash = coalesce(:user, user_hash)",
                tenant=tenant,
                user=user_id and fingerprint(user_id),
            )
        return list(map(Tombstone._make, found))

    def add_tombstones(self, tenant: str, tombstones: Iterable[Tombstone]) -> None:
        with self._db.write() as sql:
            rows.add_tombstones(sql, tenant, tombstones)


def _job_for(changes: Changes, record: Record) -> str | None:
    if changes.queued is not None:
        return changes.queued.get(record.id)
    return "extract" if record.is_source else changes.follow_up


def _bears_on_the_digest(record: Record) -> bool:
    """A line does not, since the job that wrote it goes on by itself."""
    if record.kind == "note":
        return not (record.from_file or StoreItem(record).key)
    retells_or_hides = record.kind in ("episode", "summary", "forget_request")
    return retells_or_hides or KINDS[record.kind].is_statement


def _never_erased(sql: Sql, owner: Owner, new: list[rows.Indexed]) -> list[rows.Indexed]:
    if not new:
        return []
    marks = [encoding.tombstone(owner.user_id, record).mark for record, _ in new]
    gone = _erased(sql, owner, marks)
    return [item for item, mark in zip(new, marks, strict=True) if mark not in gone]


def _erased(sql: Sql, owner: Owner, marks: list[str]) -> set[str]:
    erased = sql.all(
        "SELECT mark FROM erased "
        "WHERE tenant = :tenant AND user_hash = :user AND mark = ANY(:marks)",
        tenant=owner.tenant,
        user=fingerprint(owner.user_id),
        marks=marks,
    )
    return {mark for (mark,) in erased}
