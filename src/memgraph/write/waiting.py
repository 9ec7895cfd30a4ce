"""Whose jobs are queued, since when, and what they wait for."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime

from memgraph.core.records import now
from memgraph.core.results import Waiting
from memgraph.store.overview import Queued
from memgraph.write.jobs import EMBEDDING_JOBS, Handlers

# Other jobs go over all of a user's memory, so its age says nothing about theirs.
_ON_NEW_RECORDS = ("extract", "judge", *EMBEDDING_JOBS)


def by_user(jobs: Iterable[Queued], tenant: str, handlers: Handlers) -> list[Waiting]:
    """Whoever has waited longest is first."""
    groups: dict[tuple[str, str, str | None], list[Queued]] = defaultdict(list)
    for job in jobs:
        if job.error or job.kind != "digest":  # as in the counts of `Status`
            groups[job.user_id, job.kind, job.error].append(job)
    obstacles = {kind: _obstacle(handlers, tenant, kind) for kind in {key[1] for key in groups}}
    found = [
        Waiting(
            user_id=user_id,
            kind=kind,
            error=error,
            jobs=len(own),
            attempts=sum(job.attempts for job in own),
            since=min(filter(None, map(_since, own)), default=None),
            waits_for=_waits_for(own, obstacles[kind]),
        )
        for (user_id, kind, error), own in groups.items()
    ]
    latest = now()
    return sorted(found, key=lambda group: group.since or latest)


def _since(job: Queued) -> datetime | None:
    if job.kind in _ON_NEW_RECORDS:
        return job.stored
    if job.error or job.due is None:
        return None
    return min(datetime.fromtimestamp(job.due, UTC), now())


def _obstacle(handlers: Handlers, tenant: str, kind: str) -> str | None:
    """What this process lacks for any job of that kind."""
    if kind not in handlers.kinds:
        return "a chat model"
    if cause := handlers.pause(tenant, kind):
        return f"this to be put right: {str(cause).removesuffix('.')}"
    return None


def _waits_for(jobs: list[Queued], obstacle: str | None) -> str:
    """The jobs are of one kind, and have the same error or none."""
    moment, first = time.time(), jobs[0]
    if any(job.leased_until > moment for job in jobs):
        return "the worker that is running it now"
    if obstacle:
        return obstacle
    due = min((job.due for job in jobs if job.due is not None), default=None)
    if due is None:
        return "a retry by hand" if first.error else "a flush"
    if due > moment and first.error:
        return f"its next try, within {math.ceil((due - moment) / 60)} min"
    if due > moment and first.kind == "extract":
        return "the conversation to pause"
    return "its turn with a worker, or a flush"
