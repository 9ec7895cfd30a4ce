"""Removes records, and then every trace of them from the file."""

import time
from sqlite3 import Connection

from memgraph.errors import StaleWriteError, StoreError
from memgraph.records import Record
from memgraph.storage import encoding
from memgraph.storage.protocol import Erasure, Owner
from memgraph.storage.sqlite import jobs, owners, records
from memgraph.storage.sqlite.database import BUSY_SECONDS, Database


def erase(db: Database, owner: Owner, erasure: Erasure) -> None:
    with db.write() as sql:
        key, version = owners.advance(sql, owner)
        if version.memories != erasure.based_on:
            raise StaleWriteError("The memories changed during this erasure. Try it again.")
        records.bury(
            sql, owner.tenant, (encoding.tombstone(owner.user_id, r) for r in erasure.removed)
        )
        if erasure.everything or version.seq == 1:  # the second: a stranger, who is to stay one
            _remove_owner(sql, key)
        else:
            for record in erasure.removed:
                _remove(sql, key, record)
            for record in erasure.rewritten:
                records.insert(sql, key, version.seq, record, encoding.index(record), None)
            for record in erasure.updated:
                records.update(sql, key, version.seq, record)
            if erasure.follow_up:
                (last,) = sql.execute("SELECT passages FROM owners WHERE id = ?", (key,)).fetchone()
                jobs.enqueue(sql, key, erasure.follow_up, None, range(1, last + 1))
            # Caches rebuild, and whatever is in flight can no longer commit.
            sql.execute(
                "UPDATE owners SET epoch = epoch + 1, memories = memories + 1 WHERE id = ?", (key,)
            )
            sql.execute(
                "UPDATE jobs SET lease = NULL, leased_until = 0, "
                "error = iif(error IS NULL, NULL, 'its reason was erased') WHERE owner = ?",
                (key,),
            )
        sql.execute("INSERT INTO keywords (keywords) VALUES ('optimize')")  # or deleted terms stay
    _scrub(db)


def _remove(sql: Connection, key: int, record: Record) -> None:
    numbers = sql.execute(
        "SELECT number FROM passages INDEXED BY passages_by_record WHERE owner = :key "
        "AND record = (SELECT number FROM records WHERE owner = :key AND id = :id)",
        {"key": key, "id": record.id},
    ).fetchall()
    for (number,) in numbers:
        sql.execute("DELETE FROM keywords WHERE rowid = ?", (key << 32 | number,))
        sql.execute("DELETE FROM passages WHERE owner = ? AND number = ?", (key, number))
    sql.execute("DELETE FROM records WHERE owner = ? AND id = ?", (key, record.id))
    for (model,) in sql.execute(
        "SELECT DISTINCT model FROM vectors WHERE owner = ?", (key,)
    ).fetchall():
        sql.executemany(
            "DELETE FROM vectors WHERE owner = ? AND model = ? AND passage = ?",
            [(key, model, number) for (number,) in numbers],
        )


def _remove_owner(sql: Connection, key: int) -> None:
    sql.execute("DELETE FROM keywords WHERE rowid >= ? AND rowid < ?", (key << 32, key + 1 << 32))
    for table in ("records", "passages", "vectors", "jobs", "totals"):
        sql.execute(f"DELETE FROM {table} WHERE owner = ?", (key,))
    sql.execute("DELETE FROM owners WHERE id = ?", (key,))


def _scrub(db: Database) -> None:
    """Old copies of a row linger in the slack of pages and in the log until both are rewritten."""
    with db.connection() as sql:
        sql.execute("VACUUM")
        # Another process's checkpoint makes this one give up at once, whatever the busy timeout.
        deadline = time.monotonic() + BUSY_SECONDS
        while busy := sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            if time.monotonic() > deadline:
                break
            time.sleep(0.01)
    if busy:
        raise StoreError(
            "The records are erased, but another program is holding a read open, so their bytes "
            "are still in the log. Close it and call forget again."
        )
