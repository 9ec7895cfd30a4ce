"""Records in order of time, and the queue of a whole tenant."""

from collections.abc import Collection
from typing import Any

from memgraph.core.records import Record
from memgraph.store import encoding
from memgraph.store.overview import Day, Place, Queued, Session, Slice
from memgraph.store.sql.database import Database
from memgraph.store.sql.owners import OWNER, whose

# What follows FROM, for the passages that a row of `jobs` has yet to work on, with their records.
_WORK = """passages CROSS JOIN records
    WHERE passages.owner = jobs.owner AND passages.number > jobs.cursor
    AND passages.number <= jobs.last
    AND records.owner = passages.owner AND records.number = passages.record
    AND (jobs.kind != 'judge' OR source = 0)
    AND (jobs.kind != 'extract' OR (source = 1 AND records.session_id = jobs.session_id))"""


class SqlOverview:
    """`Overview`, in SQL that both databases run."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def back_from(self, of: Slice, place: Place | None, limit: int) -> list[tuple[Place, Record]]:
        start = "AND (at, number) <= (:at, :number)" if place else ""
        found = self._db.all(
            f"SELECT at, number, text, body FROM {_records(of)} {start} "
            "ORDER BY at DESC, number DESC LIMIT :limit",
            limit=limit,
            **_values(of),
            **(place._asdict() if place else {}),
        )
        return [
            (Place(at, number), encoding.from_json(text, body)) for at, number, text, body in found
        ]

    def places_after(self, of: Slice, place: Place, limit: int) -> list[Place]:
        found = self._db.all(
            f"SELECT at, number FROM {_records(of)} AND (at, number) > (:at, :number) "
            "ORDER BY at, number LIMIT :limit",
            limit=limit,
            **_values(of),
            **place._asdict(),
        )
        return list(map(Place._make, found))

    def days(self, of: Slice) -> list[Day]:
        query = f"SELECT day, count(*), max(at) FROM {_records(of)} GROUP BY day ORDER BY day DESC"
        return list(map(Day._make, self._db.all(query, **_values(of))))

    def sessions(self, of: Slice, only_withdrawn: bool, skip: int, limit: int) -> list[Session]:
        # Only a withdrawal ends a message at the moment when it was said.
        withdrawn = "sum(CASE WHEN ends = at THEN 1 ELSE 0 END)"
        asked = "role = 'user' AND (ends IS NULL OR ends <> at)"
        found = self._db.all(
            "SELECT listed.session_id, messages, withdrawn, last_day, text, body FROM ("
            f"SELECT session_id, count(*) AS messages, {withdrawn} AS withdrawn, "
            "max(day) AS last_day, max(at) AS last_at, "
            f"coalesce(min(CASE WHEN {asked} THEN number END), min(number)) AS opening "
            f"FROM {_records(of)} GROUP BY session_id HAVING {withdrawn} >= :least "
            "ORDER BY last_at DESC, session_id LIMIT :limit OFFSET :skip"
            f") AS listed CROSS JOIN records WHERE owner = {OWNER} AND number = opening "
            "ORDER BY last_at DESC, listed.session_id",
            least=int(only_withdrawn),
            limit=limit,
            skip=skip,
            **_values(of),
        )
        return [
            Session(id, messages, withdrawn, day, encoding.from_json(text, body))
            for id, messages, withdrawn, day, text, body in found
        ]

    def kinds(self, tenant: str, user_id: str) -> list[str]:
        query = f"SELECT DISTINCT kind FROM records WHERE owner = {OWNER} ORDER BY kind"
        return [kind for (kind,) in self._db.all(query, tenant=tenant, user_id=user_id)]

    def queued(self, tenant: str, user_id: str | None) -> list[Queued]:
        # CROSS JOIN has SQLite start from the few jobs, or from the one user.
        tables = "jobs CROSS JOIN owners" if user_id is None else "owners CROSS JOIN jobs"
        found = self._db.all(
            "SELECT user_id, jobs.kind, error, attempts, due, leased_until, "
            f"(SELECT body FROM {_WORK} ORDER BY passages.number LIMIT 1) "
            f"FROM {tables} WHERE owners.id = jobs.owner AND {whose(user_id)} ORDER BY jobs.id",
            tenant=tenant,
            user_id=user_id,
        )
        return [
            Queued._make([*job, body and encoding.from_json("", body).recorded_at])
            for *job, body in found
        ]

    def work(
        self, tenant: str, user_id: str, kind: str, failed: bool, limit: int
    ) -> list[tuple[Record, str | None]]:
        found = self._db.all(
            f"SELECT text, body, error FROM jobs CROSS JOIN {_WORK} AND jobs.owner = {OWNER} "
            f"AND jobs.kind = :kind AND error IS {'NOT NULL' if failed else 'NULL'} "
            # One row for each record, however many of its passages are left.
            "AND passages.number IN (records.number, jobs.cursor + 1) "
            "ORDER BY passages.number LIMIT :limit",
            tenant=tenant,
            user_id=user_id,
            kind=kind,
            limit=limit,
        )
        return [(encoding.from_json(text, body), error) for text, body, error in found]

    def requests(self, tenant: str, user_id: str | None) -> list[Record]:
        found = self._db.all(
            "SELECT text, body FROM records INDEXED BY open_forget_requests CROSS JOIN owners "
            "WHERE kind = 'forget_request' AND ends IS NULL AND owners.id = records.owner "
            f"AND {whose(user_id)} ORDER BY at",
            tenant=tenant,
            user_id=user_id,
        )
        return [encoding.from_json(*row) for row in found]

    def totals(
        self, tenant: str, user_id: str | None, names: Collection[str]
    ) -> dict[str, dict[str, int]]:
        found = self._db.all(
            "SELECT user_id, name, count FROM totals JOIN owners ON owners.id = owner "
            f"WHERE {whose(user_id)} AND name = ANY(:names)",
            tenant=tenant,
            user_id=user_id,
            names=list(names),
        )
        by_user: dict[str, dict[str, int]] = {}
        for user, name, count in found:
            by_user.setdefault(user, {})[name] = count
        return by_user


def _records(of: Slice) -> str:
    """What follows FROM. It ends in a condition, so that a query can add more with AND."""
    conditions = [f"owner = {OWNER}"]
    if of.kinds is not None:
        conditions.append("kind = ANY(:kinds)")
    if of.scope is not None:
        conditions.append("(scope IS NULL OR scope = :scope)")
    if of.live_at is not None:
        conditions.append("archived = 0 AND (ends IS NULL OR ends > :live_at)")
    return f"records INDEXED BY records_by_time WHERE {' AND '.join(conditions)}"


def _values(of: Slice) -> dict[str, Any]:
    """The parameters that `_records` names."""
    return of._asdict() | {"kinds": list(of.kinds or ())}
