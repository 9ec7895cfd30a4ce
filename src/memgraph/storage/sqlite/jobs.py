"""The durable queue. New work joins the job that its owner, kind and session already have."""

import time
from sqlite3 import Connection
from typing import Any

from memgraph.errors import StaleWriteError
from memgraph.records import new_id
from memgraph.storage.protocol import Backlog, Job, Owner, Progress
from memgraph.storage.sqlite.database import Database

_FREE = "lease = NULL, leased_until = 0"


class SqliteJobs:
    def __init__(self, db: Database) -> None:
        self._db = db

    def lease(
        self, tenant: str, user_id: str | None, kind: str, due: float, seconds: float
    ) -> Job | None:
        # Look first, so that an idle worker never takes the write lock.
        with self._db.connection() as sql:
            if not _next(sql, tenant, user_id, kind, due):
                return None
        with self._db.write() as sql:
            if not (row := _next(sql, tenant, user_id, kind, due)):
                return None
            job_id, user, session_id, *counters = row
            job = Job(job_id, Owner(tenant, user), new_id(), kind, session_id or None, *counters)
            sql.execute(
                "UPDATE jobs SET lease = ?, leased_until = ? WHERE id = ?",
                (job.lease, time.time() + seconds, job.id),
            )
            return job

    def renew(self, job: Job, seconds: float) -> bool:
        with self._db.write() as sql:
            renewed = sql.execute(
                "UPDATE jobs SET leased_until = ? WHERE id = ? AND lease = ?",
                (time.time() + seconds, job.id, job.lease),
            )
        return renewed.rowcount > 0

    def release(self, job: Job, error: str | None = None, retry_at: float | None = None) -> None:
        failure = ", attempts = attempts + 1, error = :error, due = :due" if error else ""
        with self._db.write() as sql:
            sql.execute(
                f"UPDATE jobs SET {_FREE}{failure} WHERE id = :id AND lease = :lease",
                {"id": job.id, "lease": job.lease, "error": error, "due": retry_at},
            )

    def set_aside(self, job: Job, last: int) -> None:
        with self._db.write() as sql:
            row = sql.execute(
                "SELECT owner, kind, session_id, iif(part, :upto + 1, 0), :upto, last, flushed, "
                "due FROM jobs WHERE id = :id AND lease = :lease",
                scope := {"id": job.id, "lease": job.lease, "upto": last},
            ).fetchone()
            sql.execute(
                "UPDATE jobs SET part = cursor + 1, last = :upto, flushed = :upto "
                "WHERE id = :id AND lease = :lease",
                scope,
            )
            if row and row[5] > last:
                sql.execute(
                    "INSERT INTO jobs (owner, kind, session_id, part, cursor, last, flushed, due) "
                    "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    row,
                )

    def hurry(self, tenant: str, user_id: str | None, kind: str) -> None:
        with self._db.write() as sql:
            sql.execute(
                f"""UPDATE jobs SET due = min(coalesce(due, :now), :now), revision = revision + 1,
                    flushed = last
                WHERE kind = :kind AND {_scope(user_id)}""",
                {"tenant": tenant, "user": user_id, "kind": kind, "now": time.time()},
            )

    def any_due(self, tenant: str, user_id: str | None, kind: str, due: float) -> bool:
        with self._db.connection() as sql:
            row = sql.execute(
                f"SELECT 1 FROM jobs WHERE kind = :kind AND due <= :due AND {_scope(user_id)}",
                {"tenant": tenant, "user": user_id, "kind": kind, "due": due},
            ).fetchone()
        return row is not None

    def backlog(self, tenant: str, user_id: str | None) -> list[Backlog]:
        with self._db.connection() as sql:
            rows = sql.execute(
                f"""SELECT kind, error, count(*), sum(last - cursor)
                FROM jobs WHERE {_scope(user_id)} GROUP BY 1, 2""",
                {"tenant": tenant, "user": user_id},
            )
            return list(map(Backlog._make, rows))

    def totals(self, tenant: str, user_id: str | None) -> dict[str, int]:
        with self._db.connection() as sql:
            rows = sql.execute(
                f"SELECT name, sum(count) FROM totals WHERE {_scope(user_id)} GROUP BY 1",
                {"tenant": tenant, "user": user_id},
            )
            return dict(rows.fetchall())


def enqueue(sql: Connection, key: int, kind: str, session_id: str | None, numbers: range) -> None:
    """New work wakes a job that is resting, but does not cut short the wait after a failure."""
    sql.execute(
        """INSERT INTO jobs (owner, kind, session_id, cursor, last, due) VALUES (?, ?, ?, ?, ?, ?)
        ON CONFLICT (owner, kind, session_id, part) DO UPDATE SET
            revision = revision + 1, last = max(last, excluded.last),
            cursor = min(cursor, excluded.cursor),
            due = iif(error IS NULL, min(due, excluded.due), coalesce(due, excluded.due))""",
        (key, kind, session_id or "", numbers.start - 1, numbers.stop - 1, time.time()),
    )


def interrupt(sql: Connection, key: int, session_id: str) -> None:
    sql.execute(f"UPDATE jobs SET {_FREE} WHERE owner = ? AND session_id = ?", (key, session_id))


def advance(sql: Connection, progress: Progress) -> None:
    job = progress.job
    row = sql.execute(
        "SELECT revision FROM jobs WHERE id = ? AND lease = ?", (job.id, job.lease)
    ).fetchone()
    if row is None:
        raise StaleWriteError("Another worker took over this job.")
    grew = row[0] != job.revision
    if progress.done and not grew:
        sql.execute("DELETE FROM jobs WHERE id = ?", (job.id,))
    else:
        sql.execute(
            f"UPDATE jobs SET {_FREE}, cursor = ?, attempts = 0, error = NULL, "
            "due = coalesce(?, due) WHERE id = ?",
            (progress.cursor, None if grew else progress.resume_at, job.id),
        )


def _scope(user_id: str | None) -> str:
    if user_id is None:
        return "(SELECT tenant FROM owners WHERE id = owner) = :tenant"
    return "owner = (SELECT id FROM owners WHERE tenant = :tenant AND user_id = :user)"


def _next(sql: Connection, tenant: str, user_id: str | None, kind: str, due: float) -> Any:
    return sql.execute(
        f"""SELECT id, (SELECT user_id FROM owners WHERE id = owner), session_id,
            cursor, last, flushed, revision, attempts
        FROM jobs WHERE kind = :kind AND due <= :due AND {_scope(user_id)} AND NOT EXISTS (
            SELECT 1 FROM jobs AS other
            WHERE other.owner = jobs.owner AND other.kind = :kind AND other.leased_until > :now
        ) ORDER BY due, id LIMIT 1""",
        {"tenant": tenant, "user": user_id, "kind": kind, "due": due, "now": time.time()},
    ).fetchone()
