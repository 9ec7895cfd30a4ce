"""What runs each kind of job, for any tenant."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from memgraph.core.errors import MemgraphError, ModelError, OutageError, ServerError
from memgraph.store.index.vectorizer import BATCH, REPLY_BATCH
from memgraph.store.protocol import Changes, Job, Progress
from memgraph.store.user import UserStore
from memgraph.write import languages, learning, secrets
from memgraph.write.extraction.segments import SegmentError
from memgraph.write.ingester import Ingester
from memgraph.write.writer import Writer

EMBEDDING_JOBS = ("embed", languages.JOB, "embed_replies")  # these never wait for the chat model
GIVE_WAY_SECONDS = 1.0  # before a job that gave way is tried again
OUTAGE_ATTEMPTS = 3  # after which the job itself is suspected of breaking the model
TENANTS_AT_HAND = 32  # whose graphs stay compiled


class Handlers:
    def __init__(self, writer: Writer) -> None:
        self._store, self._chat = writer.store, writer.chat
        self.ingester = lru_cache(TENANTS_AT_HAND)(
            lambda tenant: Ingester(replace(writer, store=writer.store.for_tenant(tenant)))
        )
        # In the order in which a flush runs them. Embedding is last, since the others add text.
        self.kinds = [
            *(("extract", "judge") if writer.chat else ()),
            "redact",
            "learn",
            "digest",
            *EMBEDDING_JOBS,
        ]

    def run(self, job: Job) -> None:
        """Run one step of a job, and commit its progress."""
        ingester = self.ingester(job.owner.tenant)
        user = ingester.writer.store.user(job.owner.user_id)
        steps: dict[str, Callable[[], None]] = {
            "extract": lambda: ingester.extract(job),
            "judge": lambda: ingester.judge(job),
            "digest": lambda: ingester.digest(job),
            "redact": lambda: self._redact(user, job),
            "learn": lambda: learning.learn(user, self._chat, job),
            "embed": lambda: _embed(user, job),
            languages.JOB: lambda: languages.move(user, job),
            "embed_replies": lambda: _embed_replies(user, job),
        }
        try:
            steps[job.kind]()
        except SegmentError as error:
            fault = self._blamed(job, error.cause)
            # An outage is no segment's fault. One that is at fault must not hold up the next.
            if not isinstance(fault, OutageError):
                user.storage.jobs.set_aside(job, error.last)
            raise fault from fault.__cause__
        except ServerError as error:
            fault = self._blamed(job, error)
            raise fault from fault.__cause__

    def pause(self, tenant: str, kind: str) -> MemgraphError | None:
        """Why the tenant's jobs of this kind have to wait, if they do."""
        if kind == "extract" and (lack := self._store.for_tenant(tenant).catalogue.lack()):
            return lack
        if self._chat and kind not in (*EMBEDDING_JOBS, "redact"):
            return self._chat.rest.cause()
        return None

    def _redact(self, user: UserStore, job: Job) -> None:
        """An erasure throws away the reading in flight, so it lets the backlog be read first."""
        now, awaited = time.time(), job.flushed >= job.last
        can_read = self._chat and not self.pause(job.owner.tenant, "extract")
        if can_read and not awaited and user.storage.jobs.any_due(*job.owner, "extract", now):
            user.commit(Changes(progress=Progress(job, 0, False, now + GIVE_WAY_SECONDS)))
        else:
            secrets.remove(user)
            user.commit(Changes(progress=Progress(job)))

    def _blamed(self, job: Job, fault: ModelError) -> ModelError:
        """The fault as the job's own, if the server keeps breaking on it and answers all else."""
        if not (self._chat and isinstance(fault, ServerError) and job.attempts >= OUTAGE_ATTEMPTS):
            return fault
        try:
            self._chat.check()
        except ModelError:
            return fault
        return ModelError(str(fault))


def _embed(user: UserStore, job: Job) -> None:
    count = user.vectorizer.embed_pending(job.owner, user.vectorizer.model())
    languages.notice(user)
    user.commit(Changes(progress=Progress(job, job.cursor + count, done=count < BATCH)))


def _embed_replies(user: UserStore, job: Job) -> None:
    """Unless a flush is waiting for them, long replies give way to anybody's own words."""
    now, awaited = time.time(), job.flushed >= job.last
    if not awaited and user.storage.jobs.any_due(job.owner.tenant, None, "embed", now):
        progress = Progress(job, job.cursor, done=False, resume_at=now + GIVE_WAY_SECONDS)
    else:
        done = user.vectorizer.embed_replies(job.owner, user.vectorizer.model())
        progress = Progress(job, max(done, default=job.cursor), done=len(done) < REPLY_BATCH)
    user.commit(Changes(progress=progress))
