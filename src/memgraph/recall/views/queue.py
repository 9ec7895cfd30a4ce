"""What waits for an operator, and what the model's work has cost, across a tenant's users."""

from pydantic import BaseModel

from memgraph.core.records import Record
from memgraph.core.results import Usage
from memgraph.store.tenant import TenantStore
from memgraph.store.user import UserStore

MOST_WORK = 200  # records


class Pending(BaseModel):
    record: Record
    error: str | None
    """Of the job that has yet to work on it."""


class Work(BaseModel):
    work: list[Pending]
    more: bool


class Spending(Usage):
    user_id: str


class Queue(BaseModel):
    failed: int
    requests: list[Record]
    """The requests to forget that await their erasure."""
    spending: list[Spending]
    """The user who has cost the most tokens is first."""


def queue(store: TenantStore, user_id: str | None) -> Queue:
    """For one user, or with `None` for all of the tenant's."""
    overview, tenant = store.storage.overview, store.tenant
    failed = sum(own.jobs for own in store.storage.jobs.backlog(tenant, user_id) if own.error)
    totals = overview.totals(tenant, user_id, list(Usage.model_fields))
    spending = [Spending(user_id=user, **usage) for user, usage in sorted(totals.items())]
    spending.sort(key=lambda spent: spent.input_tokens + spent.output_tokens, reverse=True)
    return Queue(failed=failed, requests=overview.requests(tenant, user_id), spending=spending)


def work(user: UserStore, kind: str, failed: bool) -> Work:
    """What the user's failed jobs of that kind have yet to do, or else what the others have."""
    found = user.storage.overview.work(*user.owner, kind, failed, MOST_WORK + 1)
    pending = [Pending(record=record, error=error) for record, error in found[:MOST_WORK]]
    return Work(work=pending, more=len(found) > MOST_WORK)
