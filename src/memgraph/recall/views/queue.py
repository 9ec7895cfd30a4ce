"""What waits for an operator, and what the model's work has cost, across a tenant's users."""

from datetime import datetime

from pydantic import BaseModel

from memgraph.core.records import Record
from memgraph.core.results import Usage
from memgraph.store.tenant import TenantStore


class FailedJobs(BaseModel):
    """One user's jobs of one kind that failed in the same way."""

    user_id: str
    kind: str
    error: str
    jobs: int
    attempts: int
    retry_at: datetime | None
    """`None` once they wait for a flush."""


class Spending(Usage):
    user_id: str


class Queue(BaseModel):
    failures: list[FailedJobs]
    requests: list[Record]
    """The requests to forget that await their erasure."""
    spending: list[Spending]
    """The user who has cost the most tokens is first."""


def queue(store: TenantStore, user_id: str | None) -> Queue:
    """For one user, or with `None` for all of the tenant's."""
    overview, tenant = store.storage.overview, store.tenant
    failures = [
        FailedJobs(**failure._asdict(), retry_at=failure.due)
        for failure in overview.failures(tenant, user_id)
    ]
    totals = overview.totals(tenant, user_id, list(Usage.model_fields))
    spending = [Spending(user_id=user, **usage) for user, usage in sorted(totals.items())]
    spending.sort(key=lambda spent: spent.input_tokens + spent.output_tokens, reverse=True)
    return Queue(failures=failures, requests=overview.requests(tenant, user_id), spending=spending)
