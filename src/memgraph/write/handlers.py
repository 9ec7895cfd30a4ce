"""What runs each kind of job. Embedding needs no graph, and so loads none."""

import time
from collections.abc import Callable
from functools import partial

from memgraph.core.errors import MemgraphError
from memgraph.memory.services import Services
from memgraph.models.deferred import pipeline
from memgraph.store.index.vectorizer import BATCH, REPLY_BATCH
from memgraph.store.protocol import Changes, Job, Progress

EMBEDDING_JOBS = ("embed", "embed_replies")  # the kinds that never wait for the chat model
GIVE_WAY_SECONDS = 1.0  # before a job that gave way is tried again


def handlers(services: Services) -> dict[str, Callable[[Job], None]]:
    """In the order in which a flush runs them. Embedding is last, since the others add text."""
    by_graph = ("extract", "judge", "learn") if services.chat else ("learn",)
    chosen = dict.fromkeys(by_graph, _run_graph)
    chosen |= {"embed": _embed, "embed_replies": _embed_replies}
    return {kind: partial(handler, services) for kind, handler in chosen.items()}


def pause(services: Services, tenant: str, kind: str) -> MemgraphError | None:
    """Why the tenant's jobs of this kind have to wait, if they do."""
    if kind == "extract" and (lack := services.for_tenant(tenant).catalogue.lack()):
        return lack
    if services.chat and kind not in EMBEDDING_JOBS:
        return services.chat.rest.cause()
    return None


def _run_graph(services: Services, job: Job) -> None:
    pipeline.run(services.for_tenant(job.owner.tenant), job)


def _embed(services: Services, job: Job) -> None:
    count = services.vectorizer.embed_pending(job.owner, services.vectorizer.model())
    progress = Progress(job, job.cursor + count, done=count < BATCH)
    services.storage.records.commit(job.owner, Changes(progress=progress))


def _embed_replies(services: Services, job: Job) -> None:
    """Unless a flush is waiting for them, long replies give way to anybody's own words."""
    now, queue = time.time(), services.storage.jobs
    awaited = job.flushed >= job.last
    if not awaited and queue.any_due(job.owner.tenant, None, "embed", now):
        progress = Progress(job, job.cursor, done=False, resume_at=now + GIVE_WAY_SECONDS)
    else:
        done = services.vectorizer.embed_replies(job.owner, services.vectorizer.model())
        progress = Progress(job, max(done, default=job.cursor), done=len(done) < REPLY_BATCH)
    services.storage.records.commit(job.owner, Changes(progress=progress))
