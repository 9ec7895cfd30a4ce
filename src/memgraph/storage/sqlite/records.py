"""Reading and writing records."""

import json
from collections.abc import Collection, Iterable, Iterator
from sqlite3 import Connection

from memgraph.errors import StaleWriteError
from memgraph.records import Record
from memgraph.storage import encoding
from memgraph.storage.protocol import Changes, Owner, Passage, Tombstone, Version
from memgraph.storage.sqlite import jobs, owners
from memgraph.storage.sqlite.database import Database
from memgraph.storage.sqlite.owners import OWNER

ANY = "(SELECT value FROM json_each(?))"


class SqliteRecords:
    def __init__(self, db: Database) -> None:
        self._db = db

    def commit(self, owner: Owner, changes: Changes) -> list[Record]:
        indexed = [encoding.index(record) for record in changes.added]  # before taking the lock
        with self._db.write() as sql:
            key, version = owners.advance(sql, owner)
            if changes.based_on not in (None, version.memories):
                raise StaleWriteError("The memories changed during this write. Try it again.")
            if changes.progress:
                jobs.advance(sql, changes.progress)
            stored = [
                insert(sql, key, version.seq, record, parts, _job_for(record, changes))
                for record, parts in zip(changes.added, indexed, strict=True)
                if not _was_erased(sql, owner, record)
            ]
            for record in changes.updated:
                update(sql, key, version.seq, record)
            for session_id in changes.interrupt:
                jobs.interrupt(sql, key, session_id)
            if changes.updated or any(record.kind != "message" for record in stored):
                sql.execute("UPDATE owners SET memories = memories + 1 WHERE id = ?", (key,))
            sql.executemany(
                "INSERT INTO totals VALUES (?, ?, ?) "
                "ON CONFLICT (owner, name) DO UPDATE SET count = count + excluded.count",
                [(key, name, count) for name, count in changes.tally.items() if count],
            )
        return stored

    def version(self, owner: Owner) -> Version:
        with self._db.connection() as sql:
            return owners.find(sql, owner)[1]

    def get(self, owner: Owner, ids: Collection[str]) -> list[Record]:
        with self._db.connection() as sql:
            rows = sql.execute(
                f"SELECT text, body FROM records WHERE owner = {OWNER} AND id IN {ANY}",
                (*owner, json.dumps(list(ids), ensure_ascii=False)),
            )
            return [encoding.from_json(*row) for row in rows]

    def scan(
        self, owner: Owner, kinds: Collection[str] | None, after: int, limit: int
    ) -> list[tuple[int, Record]]:
        with self._db.connection() as sql:
            rows = sql.execute(
                f"SELECT number, text, body FROM records WHERE owner = {OWNER} AND number > ? "
                f"AND (? OR kind IN {ANY}) ORDER BY number LIMIT ?",
                (*owner, after, kinds is None, json.dumps(list(kinds or ())), limit),
            )
            return [(number, encoding.from_json(text, body)) for number, text, body in rows]

    def passages(self, owner: Owner, numbers: Collection[int]) -> list[Passage]:
        with self._db.read() as sql:
            return read_passages(sql, owners.find(sql, owner)[0], numbers)

    def conversation(
        self, owner: Owner, session_id: str | None, cursor: int, count: int
    ) -> list[Passage]:
        side, order = (">", "ASC") if count > 0 else ("<=", "DESC")
        with self._db.read() as sql:
            key, _ = owners.find(sql, owner)
            # The cursor may rest inside a long message, so start from that message's record.
            rows = sql.execute(
                f"""SELECT p.number FROM records r INDEXED BY sources_by_session
                CROSS JOIN passages p INDEXED BY passages_by_record
                    ON p.owner = r.owner AND p.record = r.number
                WHERE r.owner = :key AND source = 1 AND session_id IS :session
                    AND p.number {side} :cursor AND r.number {side} coalesce((
                        SELECT record - (:count > 0) FROM passages
                        WHERE owner = :key AND number = :cursor
                    ), :cursor)
                ORDER BY r.number {order}, p.number {order} LIMIT abs(:count)""",
                {"key": key, "session": session_id, "cursor": cursor, "count": count},
            ).fetchall()
            return read_passages(sql, key, [number for (number,) in rows])

    def owners(self) -> list[Owner]:
        with self._db.connection() as sql:
            rows = sql.execute("SELECT tenant, user_id FROM owners ORDER BY tenant, user_id")
            return [Owner(*row) for row in rows]

    def dump(self, owner: Owner) -> Iterator[tuple[Record, str | None]]:
        with self._db.read() as sql:
            rows = sql.execute(
                f"""SELECT text, body, (
                    SELECT min(j.kind) FROM jobs j WHERE j.owner = r.owner
                        AND j.last >= r.number
                        AND j.session_id = iif(r.source = 1, coalesce(r.session_id, ''), '')
                        AND j.kind = CASE WHEN r.source = 1 THEN 'extract'
                            WHEN r.kind = 'case' THEN 'learn' ELSE 'judge' END
                        AND j.cursor < (
                            SELECT max(number) FROM passages INDEXED BY passages_by_record
                            WHERE owner = r.owner AND record = r.number
                        )
                ) FROM records r WHERE owner = {OWNER} ORDER BY number""",
                owner,
            )
            for text, body, job in rows:
                yield encoding.from_json(text, body), job

    def tombstones(self, tenant: str, user_id: str | None) -> Iterator[Tombstone]:
        with self._db.read() as sql:
            rows = sql.execute(
                "SELECT user_hash, mark FROM erased "
                "WHERE tenant = ? AND user_hash = coalesce(?, user_hash)",
                (tenant, user_id and encoding.fingerprint(user_id)),
            )
            yield from map(Tombstone._make, rows)

    def add_tombstones(self, tenant: str, tombstones: Iterable[Tombstone]) -> None:
        with self._db.write() as sql:
            bury(sql, tenant, tombstones)


def bury(sql: Connection, tenant: str, tombstones: Iterable[Tombstone]) -> None:
    sql.executemany(
        "INSERT INTO erased VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        [(tenant, *tombstone) for tombstone in tombstones],
    )


def _job_for(record: Record, changes: Changes) -> str | None:
    if changes.queued is not None:
        return changes.queued.get(record.id)
    return "extract" if record.is_source else changes.follow_up


def read_passages(sql: Connection, key: int, numbers: Collection[int]) -> list[Passage]:
    spans = sql.execute(
        f"SELECT number, record, start, stop FROM passages "
        f"WHERE owner = ? AND number IN {ANY} ORDER BY number",
        (key, json.dumps(list(numbers))),
    ).fetchall()
    rows = sql.execute(
        f"SELECT number, text, body FROM records WHERE owner = ? AND number IN {ANY}",
        (key, json.dumps([span[1] for span in spans])),
    )
    records = {number: encoding.from_json(text, body) for number, text, body in rows}
    return [Passage(number, records[record], start, stop) for number, record, start, stop in spans]


def _changeable(record: Record) -> tuple[float, int, float | None, int, str]:
    ends = record.ends_at.timestamp() if record.ends_at else None
    return (
        record.timestamp.timestamp(),
        record.timestamp.toordinal(),
        ends,
        int(record.archived_at is not None),
        encoding.to_json(record),
    )


def _was_erased(sql: Connection, owner: Owner, record: Record) -> bool:
    found = sql.execute(
        "SELECT 1 FROM erased WHERE tenant = ? AND user_hash = ? AND mark = ?",
        (owner.tenant, *encoding.tombstone(owner.user_id, record)),
    )
    return found.fetchone() is not None


def update(sql: Connection, key: int, seq: int, record: Record) -> None:
    sql.execute(
        "UPDATE records SET at = ?, day = ?, ends = ?, archived = ?, body = ?, seq = ? "
        "WHERE owner = ? AND id = ?",
        (*_changeable(record), seq, key, record.id),
    )


def insert(
    sql: Connection,
    key: int,
    seq: int,
    record: Record,
    parts: list[encoding.Indexed],
    job: str | None,
) -> Record:
    while row := sql.execute(
        "SELECT text, body FROM records WHERE owner = ? AND id = ?", (key, record.id)
    ).fetchone():
        holder = encoding.from_json(*row)
        if (free := encoding.resolve_id(record, holder)) == holder.id:
            return holder
        record = record.model_copy(update={"id": free})

    (last,) = sql.execute("SELECT passages FROM owners WHERE id = ?", (key,)).fetchone()
    sql.execute("UPDATE owners SET passages = ? WHERE id = ?", (last + len(parts), key))
    sql.execute(
        "INSERT INTO records (owner, number, id, kind, source, session_id, seq, text, "
        "at, day, ends, archived, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            key,
            last + 1,
            record.id,
            record.kind,
            int(record.is_source),
            record.session_id,
            seq,
            record.text,
            *_changeable(record),
        ),
    )
    for number, part in enumerate(parts, last + 1):
        sql.execute(
            "INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (key, number, last + 1, part.start, part.stop, len(part.terms), part.cues, part.digest),
        )
        sql.execute(
            "INSERT INTO keywords (rowid, terms) VALUES (?, ?)",
            (key << 32 | number, " ".join(f"{key}:{term}" for term in part.terms)),
        )
    numbers = range(last + 1, last + len(parts) + 1)
    jobs.enqueue(sql, key, "embed", None, numbers)
    if job:
        jobs.enqueue(sql, key, job, record.session_id if record.is_source else None, numbers)
    return record
