"""Removes records, with all that is filed under them."""

from typing import NamedTuple

from memgraph.core.errors import StaleWriteError
from memgraph.store import encoding
from memgraph.store.protocol import Erasure, Owner, Version
from memgraph.store.sql import jobs, notes, owners, readings, rows
from memgraph.store.sql.database import Key, Sql


class Prepared(NamedTuple):
    erasure: Erasure
    rewritten: list[rows.Indexed]
    based_on: Version


def prepare(erasure: Erasure, based_on: Version) -> Prepared:
    indexed = [(record, encoding.index(record)) for record in erasure.rewritten]
    return Prepared(erasure, indexed, based_on)


def erase(sql: Sql, owner: Owner, prepared: Prepared) -> None:
    """Carry out what was prepared, unless something that it touches has changed since."""
    erasure, rewritten, based_on = prepared
    key, version = owners.advance(sql, owner)
    later = rows.changed_since(sql, key, based_on.seq)
    upset = not erasure.everything and any(map(erasure.is_upset_by, later))
    if upset or version.epoch != based_on.epoch:
        raise StaleWriteError(
            "What was to be erased keeps changing. Nothing was erased; try again."
        )

    tombstones = []
    for record in [*erasure.removed, *(later if erasure.everything else ())]:
        tombstones += encoding.tombstones(owner.user_id, record)
    rows.add_tombstones(sql, owner.tenant, tombstones)
    lost = {record.id for record in erasure.removed}
    if erasure.everything:
        notes.remove(sql, owner)
    notes.drop(
        sql,
        owner,
        lambda note: erasure.everything or note.has_any(owner.user_id, lost),
    )
    was_a_stranger = version.seq == 1  # and is to stay one
    if erasure.everything or was_a_stranger:
        _remove_owner(sql, key)
        return

    # A rewritten record is removed and stored anew, and goes on waiting for the same job.
    touched = [record.id for record in erasure.removed]
    rewritten_ids = [record.id for record in erasure.rewritten]
    awaited = rows.awaited(sql, key, rewritten_ids)
    _remove(sql, key, touched)
    readings.erase(sql, key, touched, set(touched) - set(rewritten_ids), erasure.must_go)
    rows.insert(sql, key, version.seq, rewritten, lambda record: awaited.get(record.id))
    rows.update(sql, key, version.seq, erasure.updated)
    _drop_jobs_of_empty_sessions(sql, key)
    jobs.enqueue(sql, key, "digest", None, range(1, 2))
    if erasure.follow_up:
        jobs.enqueue(sql, key, erasure.follow_up, None, range(1, owners.last_passage(sql, key) + 1))
    _invalidate(sql, key)


def _drop_jobs_of_empty_sessions(sql: Sql, key: Key) -> None:
    sql.run(
        "DELETE FROM jobs WHERE owner = :key AND session_id != '' AND NOT EXISTS (SELECT 1 "
        "FROM records r WHERE r.owner = :key AND source = 1 AND r.session_id = jobs.session_id)",
        key=key,
    )


def _invalidate(sql: Sql, key: Key) -> None:
    """Caches rebuild, and no job in flight can commit. A job's error may quote the erased words."""
    sql.run("UPDATE owners SET epoch = epoch + 1, memories = memories + 1 WHERE id = :key", key=key)
    sql.run(
        "UPDATE jobs SET lease = NULL, leased_until = 0, "
        "error = CASE WHEN error IS NOT NULL THEN 'its reason was erased' END WHERE owner = :key "
        "AND kind != 'redact'",  # which itself erases, and keeps no words
        key=key,
    )


def _remove(sql: Sql, key: Key, ids: list[str]) -> None:
    records = "FROM records WHERE owner = :key AND id = ANY(:ids)"
    found = sql.all(
        "SELECT number FROM passages INDEXED BY passages_by_record "
        f"WHERE owner = :key AND record IN (SELECT number {records})",
        key=key,
        ids=ids,
    )
    numbers = [number for (number,) in found]
    sql.remove_terms(key, numbers)
    for table, column in (("passages", "number"), ("vectors", "passage")):
        sql.run(
            f"DELETE FROM {table} WHERE owner = :key AND {column} = ANY(:numbers)",
            key=key,
            numbers=numbers,
        )
    sql.run(f"DELETE {records}", key=key, ids=ids)


def _remove_owner(sql: Sql, key: Key) -> None:
    sql.remove_terms(key, None)
    for table in ("records", "passages", "vectors", "jobs", "totals", "readings"):
        sql.run(f"DELETE FROM {table} WHERE owner = :key", key=key)
    sql.run("DELETE FROM owners WHERE id = :key", key=key)
