"""The durable queue. New work joins the job that its owner, kind and session already have."""

import time
from typing import Any

from memgraph.core.errors import StaleWriteError
from memgraph.core.records import new_id
from memgraph.store.protocol import Backlog, Job, Owner, Progress, Stretch
from memgraph.store.sql import owners
from memgraph.store.sql.database import Database, Key, Sql

_FREE = "lease = NULL, leased_until = 0"
_HELD = f"WHERE owner = {owners.OWNER} AND id = :id AND lease = :lease"


class SqlJobs:
    def __init__(self, db: Database) -> None:
        self._db = db

    def queue(self, owner: Owner, kind: str) -> None:
        """For work that belongs to no passage."""
        with self._db.write() as sql:
            key, _ = owners.find(sql, owner, lock=True)
            if key:
                enqueue(sql, key, kind, None, range(1, 2))

    def lease(
        self, tenant: str, user_id: str | None, kind: str, due: float, seconds: float
    ) -> Job | None:
        # Look first, so that an idle worker never takes a lock.
        with self._db.connection() as sql:
            if not _next(sql, tenant, user_id, kind, due):
                return None
        with self._db.write() as sql:
            # The lock is on the owner, which keeps a user's jobs in order. Once it is held, look
            # again: another worker may have leased one since the first look began.
            locked = _next(sql, tenant, user_id, kind, due, "FOR UPDATE OF owners SKIP LOCKED")
            if not locked:
                return None
            _, user, *_ = locked
            if not (row := _next(sql, tenant, user, kind, due)):
                return None
            job_id, _, session_id, *counters = row
            job = Job(job_id, Owner(tenant, user), new_id(), kind, session_id or None, *counters)
            sql.run(
                "UPDATE jobs SET lease = :lease, leased_until = :until "
                f"WHERE owner = {owners.OWNER} AND id = :id",
                until=time.time() + seconds,
                **_held(job),
            )
            return job

    def tenants(self, kind: str, due: float) -> list[str]:
        query = (
            "SELECT tenant FROM jobs CROSS JOIN owners WHERE owners.id = jobs.owner "
            "AND kind = :kind AND due <= :due GROUP BY tenant ORDER BY min(due)"
        )
        return [tenant for (tenant,) in self._db.all(query, kind=kind, due=due)]

    def renew(self, job: Job, seconds: float) -> bool:
        with self._db.write() as sql:
            owners.find(sql, job.owner, lock=True)
            # Once it has run out, the owner's next job may have been leased to someone else.
            renewed = sql.run(
                f"""UPDATE jobs SET leased_until = :until {_HELD} AND NOT EXISTS (
                    SELECT 1 FROM jobs AS other WHERE other.owner = jobs.owner
                    AND other.kind = jobs.kind AND other.id != :id AND other.leased_until > :now
                )""",
                until=time.time() + seconds,
                now=time.time(),
                **_held(job),
            )
        return renewed > 0

    def release(self, job: Job, error: str | None = None, retry_at: float | None = None) -> None:
        changes = _FREE
        if error:
            changes += ", attempts = attempts + 1, error = :error, due = :due"
            error = error.replace("\0", "")  # which PostgreSQL's text cannot hold
        self._db.run(f"UPDATE jobs SET {changes} {_HELD}", error=error, due=retry_at, **_held(job))

    def set_aside(self, job: Job, last: int) -> None:
        # New work joins part 0. A part that is set aside is numbered by its first passage.
        with self._db.write() as sql:
            key, _ = owners.find(sql, job.owner, lock=True)
            row = sql.one(f"SELECT part, last, flushed, due FROM jobs {_HELD}", **_held(job))
            if not row:
                return
            part, whole_last, flushed, due = row
            sql.run(
                f"UPDATE jobs SET part = cursor + 1, last = :last, flushed = :last {_HELD}",
                last=last,
                **_held(job),
            )
            if whole_last > last:
                sql.run(
                    "INSERT INTO jobs (owner, kind, session_id, part, cursor, last, flushed, due) "
                    "VALUES (:key, :kind, :session, :part, :cursor, :last, :flushed, :due)",
                    key=key,
                    kind=job.kind,
                    session=job.session_id or "",
                    part=last + 1 if part else 0,
                    cursor=last,
                    last=whole_last,
                    flushed=flushed,
                    due=due,
                )

    def hurry(self, tenant: str, user_id: str | None, kind: str) -> None:
        with self._db.write() as sql:
            locked = sql.all(
                f"SELECT id FROM owners WHERE {owners.whose(user_id)} AND EXISTS "
                "(SELECT 1 FROM jobs WHERE owner = owners.id AND kind = :kind) "
                "ORDER BY id FOR UPDATE",  # in one order, or two flushes could deadlock
                tenant=tenant,
                user_id=user_id,
                kind=kind,
            )
            sql.run(
                "UPDATE jobs INDEXED BY jobs_by_owner SET due = least(coalesce(due, :now), :now), "
                "revision = revision + 1, flushed = last WHERE owner = ANY(:keys) AND kind = :kind",
                keys=[key for (key,) in locked],
                kind=kind,
                now=time.time(),
            )

    def any_due(self, tenant: str, user_id: str | None, kind: str, due: float) -> bool:
        query = f"SELECT 1 FROM {_jobs(user_id)} AND kind = :kind AND due <= :due LIMIT 1"
        return bool(self._db.one(query, tenant=tenant, user_id=user_id, kind=kind, due=due))

    def backlog(self, tenant: str, user_id: str | None) -> list[Backlog]:
        query = (
            "SELECT kind, error, count(*), sum(last - cursor) "
            f"FROM {_jobs(user_id)} GROUP BY 1, 2 ORDER BY 1"
        )
        found = self._db.all(query, tenant=tenant, user_id=user_id)
        return [Backlog(kind, error, jobs, int(passages)) for kind, error, jobs, passages in found]

    def unread(self, tenant: str, user_id: str | None) -> list[Stretch]:
        query = (
            "SELECT user_id, nullif(session_id, ''), cursor, last, error "
            f"FROM {_jobs(user_id)} AND kind = 'extract' ORDER BY jobs.id"
        )
        return list(map(Stretch._make, self._db.all(query, tenant=tenant, user_id=user_id)))

    def totals(self, tenant: str, user_id: str | None) -> dict[str, int]:
        query = (
            "SELECT name, sum(count) FROM totals JOIN owners ON owners.id = owner "
            f"WHERE {owners.whose(user_id)} GROUP BY 1 ORDER BY 1"
        )
        return {name: int(n) for name, n in self._db.all(query, tenant=tenant, user_id=user_id)}


def enqueue(sql: Sql, key: Key, kind: str, session_id: str | None, numbers: range) -> None:
    """New work wakes a job that is resting, but does not cut short the wait after a failure."""
    sql.run(
        """INSERT INTO jobs (owner, kind, session_id, cursor, last, due)
        VALUES (:key, :kind, :session, :cursor, :last, :now)
        ON CONFLICT (owner, kind, session_id, part) DO UPDATE SET
            revision = jobs.revision + 1, last = greatest(jobs.last, excluded.last),
            cursor = least(jobs.cursor, excluded.cursor),
            due = CASE WHEN jobs.error IS NULL THEN least(jobs.due, excluded.due)
                ELSE coalesce(jobs.due, excluded.due) END""",
        key=key,
        kind=kind,
        session=session_id or "",
        cursor=numbers.start - 1,
        last=numbers.stop - 1,
        now=time.time(),
    )


def restart(sql: Sql, key: Key, stretch: Stretch) -> None:
    """Queue a session from its start, in place of whatever of it was queued or in flight."""
    values = {"key": key, "session": stretch.session_id or ""}
    own = "FROM jobs WHERE owner = :key AND kind = 'extract' AND session_id = :session"
    (queued,) = sql.one(f"SELECT coalesce(max(last), 0) {own}", **values)
    sql.run(f"DELETE {own}", **values)
    passages = range(stretch.cursor + 1, max(stretch.last, queued) + 1)
    enqueue(sql, key, "extract", stretch.session_id, passages)


def take(sql: Sql, key: Key, stretch: Stretch) -> None:
    """Move a session's job past a stretch that somebody else reads. Its worker loses the lease."""
    values = {"key": key, "session": stretch.session_id or "", "last": stretch.last}
    own = "WHERE owner = :key AND kind = 'extract' AND session_id = :session"
    move = f"UPDATE jobs SET {_FREE}, cursor = :last, attempts = 0, error = NULL"
    if not sql.run(f"{move} {own} AND cursor = :cursor", cursor=stretch.cursor, **values):
        raise StaleWriteError("This talk has been read meanwhile.")
    sql.run(f"DELETE FROM jobs {own} AND cursor = :last AND last <= :last", **values)


def interrupt(sql: Sql, key: Key, session_id: str) -> None:
    """Take back the lease on a session's job, so that its work in flight cannot commit."""
    query = f"UPDATE jobs SET {_FREE} WHERE owner = :key AND session_id = :session"
    sql.run(query, key=key, session=session_id)


def advance(sql: Sql, progress: Progress) -> None:
    """Note how far a job got. It ends only if no new work has joined it meanwhile."""
    held = _held(progress.job)
    if (row := sql.one(f"SELECT revision FROM jobs {_HELD} FOR UPDATE", **held)) is None:
        raise StaleWriteError("Another worker took over this job.")
    grew = row[0] != progress.job.revision
    if progress.done and not grew:
        sql.run(f"DELETE FROM jobs {_HELD}", **held)
    else:
        sql.run(
            f"UPDATE jobs SET {_FREE}, cursor = :cursor, attempts = 0, error = NULL, "
            f"due = coalesce(:due, due) {_HELD}",
            cursor=progress.cursor,
            due=None if grew else progress.resume_at,
            **held,
        )


def _held(job: Job) -> dict[str, Any]:
    return {"id": job.id, "lease": job.lease, **job.owner._asdict()}


def _jobs(user_id: str | None) -> str:
    """One user's jobs are found from the user, and everyone's from the queue."""
    if user_id is None:
        tables = "jobs CROSS JOIN owners"
    else:
        tables = "owners CROSS JOIN jobs INDEXED BY jobs_by_owner"
    return f"{tables} WHERE owners.id = jobs.owner AND {owners.whose(user_id)}"


def _next(sql: Sql, tenant: str, user_id: str | None, kind: str, due: float, lock: str = "") -> Any:
    """The row of the longest-due job whose owner has none of that kind running."""
    return sql.one(
        f"""SELECT jobs.id, user_id, session_id, cursor, last, flushed, revision, attempts
        FROM {_jobs(user_id)} AND kind = :kind AND due <= :due AND NOT EXISTS (
            SELECT 1 FROM jobs AS other INDEXED BY jobs_by_lease
            WHERE other.owner = jobs.owner AND other.kind = :kind AND other.leased_until > :now
        ) ORDER BY due, jobs.id LIMIT 1 {lock}""",
        tenant=tenant,
        user_id=user_id,
        kind=kind,
        due=due,
        now=time.time(),
    )
