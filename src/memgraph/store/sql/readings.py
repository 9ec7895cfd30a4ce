"""The notes on what extraction made of each message."""

from collections.abc import Callable, Collection, Iterable, Sequence

from pydantic import TypeAdapter

from memgraph.core.results import Refusal
from memgraph.store.protocol import Reading, Seen, Stretch
from memgraph.store.sql.database import Key, Sql

_REFUSALS = TypeAdapter(list[Refusal])
_SEEN = TypeAdapter[Seen | None](Seen | None)


def get(sql: Sql, key: Key, id: str) -> list[Reading]:
    found = sql.all(
        "SELECT segment, outcome, made_by, refused, seen FROM readings "
        "WHERE owner = :key AND id = :id ORDER BY segment",
        key=key,
        id=id,
    )
    return [
        Reading(
            id,
            segment,
            outcome,
            made_by,
            _REFUSALS.validate_json(refused),
            _SEEN.validate_json(seen or "null"),
        )
        for segment, outcome, made_by, refused, seen in found
    ]


def save(sql: Sql, key: Key, readings: Iterable[Reading]) -> None:
    sql.many(
        "INSERT INTO readings VALUES (:key, :id, :segment, :outcome, :made_by, :refused, :seen) "
        "ON CONFLICT (owner, id, segment) DO UPDATE SET outcome = excluded.outcome, "
        "made_by = excluded.made_by, refused = excluded.refused, seen = excluded.seen",
        (_row(key, reading) for reading in readings),
    )


def clear(sql: Sql, key: Key, stretch: Stretch) -> None:
    """Before a session is read again, since its segments may then fall otherwise."""
    sql.run(
        "DELETE FROM readings WHERE owner = :key AND id IN (SELECT id FROM records "
        "WHERE owner = :key AND source = 1 AND session_id = :session AND number > :cursor)",
        key=key,
        cursor=stretch.cursor,
        session=stretch.session_id or "",
    )


def erase(
    sql: Sql,
    key: Key,
    touched: Collection[str],
    gone: Collection[str],
    must_go: Callable[[str], bool],
) -> None:
    """A refused item may retell any message of its segment, so it keeps only its reason."""
    found = sql.all(
        "SELECT id, segment, refused, segment IN (SELECT segment FROM readings "
        "WHERE owner = :key AND id = ANY(:ids)) FROM readings "
        "WHERE owner = :key AND refused != '[]'",
        key=key,
        ids=list(touched),
    )
    changed = []
    for id, segment, encoded, in_touched_segment in found:
        refused = _REFUSALS.validate_json(encoded)
        for refusal in refused:
            if in_touched_segment or must_go(refusal.text or ""):
                refusal.text = None
        if _encoded(refused) != encoded:
            changed.append({"key": key, "id": id, "segment": segment, "refused": _encoded(refused)})
    sql.many(
        "UPDATE readings SET refused = :refused "
        "WHERE owner = :key AND id = :id AND segment = :segment",
        changed,
    )
    sql.run("DELETE FROM readings WHERE owner = :key AND id = ANY(:ids)", key=key, ids=list(gone))


def _row(key: Key, reading: Reading) -> dict[str, object]:
    seen = reading.seen.model_dump_json() if reading.seen else None
    return reading._asdict() | {"key": key, "refused": _encoded(reading.refused), "seen": seen}


def _encoded(refused: Sequence[Refusal]) -> str:
    return _REFUSALS.dump_json(list(refused)).decode()
