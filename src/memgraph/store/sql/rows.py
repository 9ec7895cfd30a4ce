"""Records as rows: each with its passages, keywords and jobs."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pydantic_core

from memgraph.core.records import Record
from memgraph.store import encoding
from memgraph.store.protocol import Passage, Tombstone
from memgraph.store.sql import jobs, owners
from memgraph.store.sql.database import Key, Sql

Indexed = tuple[Record, list[encoding.Indexed]]

PAGE = 500  # records read at a time

# The kind of job that has yet to reach the record `r`. A source awaits the extraction of its
# session, a case awaits learning, and any other memory its check for conflicts.
_AWAITED = """SELECT min(j.kind) FROM jobs j WHERE j.owner = r.owner AND j.last >= r.number
    AND j.session_id = CASE WHEN r.source = 1 THEN r.session_id ELSE '' END
    AND j.kind = CASE WHEN r.source = 1 THEN 'extract'
        WHEN r.kind = 'case' THEN 'learn' ELSE 'judge' END
    AND j.cursor < (
        SELECT max(number) FROM passages INDEXED BY passages_by_record
        WHERE owner = r.owner AND record = r.number
    )"""


class _Placed(NamedTuple):
    """A new record, with the numbers that its passages get and the job that it awaits."""

    record: Record
    parts: list[encoding.Indexed]
    numbers: range
    job: str | None


def get(sql: Sql, key: Key, ids: Collection[str]) -> list[Record]:
    query = "SELECT text, body FROM records WHERE owner = :key AND id = ANY(:ids)"
    return [encoding.from_json(*row) for row in sql.all(query, key=key, ids=list(ids))]


def changed_since(sql: Sql, key: Key, seq: int) -> list[Record]:
    query = "SELECT text, body FROM records WHERE owner = :key AND seq > :seq"
    return [encoding.from_json(*row) for row in sql.all(query, key=key, seq=seq)]


def passages(sql: Sql, key: Key, numbers: Collection[int]) -> list[Passage]:
    spans = sql.all(
        "SELECT number, record, start, stop, digest FROM passages "
        "WHERE owner = :key AND number = ANY(:numbers) ORDER BY number",
        key=key,
        numbers=list(numbers),
    )
    found = sql.all(
        "SELECT number, text, body FROM records WHERE owner = :key AND number = ANY(:numbers)",
        key=key,
        numbers=[record for _, record, *_ in spans],
    )
    records = {number: encoding.from_json(text, body) for number, text, body in found}
    return [Passage(number, records[record], *rest) for number, record, *rest in spans]


def awaited(sql: Sql, key: Key, ids: Collection[str]) -> dict[str, str | None]:
    """The kind of job that has yet to reach each of those records, if any."""
    query = f"SELECT id, ({_AWAITED}) FROM records r WHERE owner = :key AND id = ANY(:ids)"
    return dict(sql.all(query, key=key, ids=list(ids)))


def dump(sql: Sql, key: Key) -> Iterator[tuple[Record, str | None]]:
    query = f"""SELECT number, text, body, ({_AWAITED}) FROM records r
    WHERE owner = :key AND number > :after ORDER BY number LIMIT {PAGE}"""
    after = 0
    while page := sql.all(query, key=key, after=after):
        yield from ((encoding.from_json(text, body), job) for _, text, body, job in page)
        after = page[-1][0]


def insert(
    sql: Sql, key: Key, seq: int, new: Sequence[Indexed], job_for: Callable[[Record], str | None]
) -> list[Record]:
    """Return each record as it is stored: perhaps under another id, or as it was already."""
    if not new:
        return []
    held = {record.id: record for record in get(sql, key, [record.id for record, _ in new])}
    last = owners.last_passage(sql, key)
    stored, placed = [], []
    for given, parts in new:
        record = _with_free_id(sql, key, given, held)
        if record.id not in held:
            held[record.id] = record
            numbers = range(last + 1, last + 1 + len(parts))
            placed.append(_Placed(record, parts, numbers, job_for(given)))
            last += len(parts)
        stored.append(held[record.id])

    sql.many(
        "INSERT INTO records (owner, number, id, kind, source, session_id, agent_id, role, name, "
        "metadata, at, day, ends, archived, seq, body, text, scope) VALUES (:key, :number, :id, "
        ":kind, :source, :session_id, :agent_id, :role, :name, :metadata, :at, :day, :ends, "
        ":archived, :seq, :body, :text, :scope)",
        (
            _columns(own.record) | {"key": key, "seq": seq, "number": own.numbers.start}
            for own in placed
        ),
    )
    _insert_passages(sql, key, placed)
    sql.run("UPDATE owners SET passages = :last WHERE id = :key", key=key, last=last)
    _queue_jobs(sql, key, placed)
    return stored


def _insert_passages(sql: Sql, key: Key, placed: list[_Placed]) -> None:
    rows, terms = [], {}
    for own in placed:
        for number, part in zip(own.numbers, own.parts, strict=True):
            place = {"key": key, "number": number, "record": own.numbers.start}
            rows.append(part._asdict() | place | {"terms": len(part.terms)})
            terms[number] = part.terms
    sql.many(
        "INSERT INTO passages "
        "VALUES (:key, :number, :record, :start, :stop, :terms, :cues, :digest)",
        rows,
    )
    sql.add_terms(key, terms)


def _queue_jobs(sql: Sql, key: Key, placed: list[_Placed]) -> None:
    """One job for each kind and session, from the first passage that needs it to the last."""
    work: dict[tuple[str, str | None], range] = {}

    def extend(kind: str, session_id: str | None, numbers: range) -> None:
        so_far = work.get((kind, session_id), numbers)
        work[kind, session_id] = range(so_far.start, numbers.stop)

    for record, _, numbers, job in placed:
        extend("embed", None, numbers)
        if job:
            extend(job, record.session_id if record.is_source else None, numbers)
    for (kind, session_id), numbers in work.items():
        jobs.enqueue(sql, key, kind, session_id, numbers)


def update(sql: Sql, key: Key, seq: int, records: Iterable[Record]) -> None:
    sql.many(
        "UPDATE records SET session_id = :session_id, agent_id = :agent_id, role = :role, "
        "name = :name, metadata = :metadata, scope = :scope, "
        "at = :at, day = :day, ends = :ends, archived = :archived, body = :body, seq = :seq "
        "WHERE owner = :key AND id = :id",
        [_columns(record) | {"key": key, "seq": seq} for record in records],
    )


def add_tombstones(sql: Sql, tenant: str, tombstones: Iterable[Tombstone]) -> None:
    sql.many(
        "INSERT INTO erased VALUES (:tenant, :user, :mark) ON CONFLICT DO NOTHING",
        [tombstone._asdict() | {"tenant": tenant} for tombstone in tombstones],
    )


def _with_free_id(sql: Sql, key: Key, record: Record, held: dict[str, Record]) -> Record:
    """Under an id that is free, or that a copy of it has. `held` takes in those that were tried."""
    while record.id in held:
        other_id = encoding.resolve_id(record, held[record.id])
        if other_id == record.id:
            break
        record = record.model_copy(update={"id": other_id})
        held |= {holder.id: holder for holder in get(sql, key, [other_id])}
    return record


def _columns(record: Record) -> dict[str, Any]:
    return vars(record) | {
        "source": int(record.is_source),
        "session_id": record.session_id or "",
        "metadata": pydantic_core.to_json(record.metadata).decode(),
        "at": record.timestamp.timestamp(),
        "day": record.timestamp.toordinal(),
        "ends": record.ends_at.timestamp() if record.ends_at else None,
        "archived": int(record.archived_at is not None),
        "body": encoding.to_json(record),
    }
