"""Runs the graphs that write, for a job of the queue or for a caller's own memories."""

import time
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from memgraph.core import forks
from memgraph.core.errors import MemgraphError, ModelError
from memgraph.core.kinds import OnConflict
from memgraph.core.payloads import Details
from memgraph.core.records import Record, close
from memgraph.models.chat import apart
from memgraph.store.protocol import Changes, Job, Progress
from memgraph.store.user import UserStore
from memgraph.write import hiding
from memgraph.write.consolidation.state import Decision, Input
from memgraph.write.digest.choosing import is_due
from memgraph.write.ingestion import committing
from memgraph.write.writer import Writer

if TYPE_CHECKING:
    from memgraph.models.graph import Graph

DIGEST_WAIT_SECONDS = 5


@dataclass(frozen=True)
class Ingester:
    writer: Writer

    # LangGraph is imported only once it is needed: most processes only add and recall.
    @forks.lazy
    def _ingestion(self) -> "Graph":
        from memgraph.write.ingestion.graph import Leased, build

        return build(self.writer, Leased)

    @forks.lazy
    def _consolidation(self) -> "Graph":
        from memgraph.write.consolidation.graph import build

        return build(self.writer)

    @forks.lazy
    def _digest(self) -> "Graph":
        from memgraph.write.digest.graph import build

        return build(self.writer)

    def digest(self, job: Job) -> None:
        """Condense one part of the user's history, if it has outgrown the briefing."""
        user, moment = self.writer.store.user(job.owner.user_id), time.time()
        if not self.writer.chat:
            user.commit(Changes(progress=Progress(job)))
        elif job.flushed < job.last and user.storage.jobs.any_due(*job.owner, "extract", moment):
            # Condensing a backlog piece by piece, as it is read, would go over it many times.
            user.commit(Changes(progress=Progress(job, 0, False, moment + DIGEST_WAIT_SECONDS)))
        else:
            user.change(lambda: Changes(updated=_retired_lines(user)))
            done = apart(self._digest.invoke, {"user_id": user.id}) if is_due(user) else {}
            lines, progress = done.get("added", []), Progress(job, done=not done.get("added"))
            changes = Changes(added=lines, progress=progress, tally=dict(done.get("usage", ())))
            user.commit(hiding.with_hiding(user, changes))

    def extract(self, job: Job) -> None:
        """Read the session's next segment, or wait until it has ended."""
        place = {"user_id": job.owner.user_id, "session_id": job.session_id}
        apart(self._ingestion.invoke, place | {"job": job})

    def judge(self, job: Job) -> None:
        """Consolidate the next of the memories that were stored while the model was failing."""
        user = self.writer.store.user(job.owner.user_id)
        with user.index() as index:
            waiting = {
                number: record
                for number, record in index.shown().items()
                if number > job.cursor and Details(record).unjudged
            }
        if not waiting:
            user.commit(Changes(progress=Progress(job, job.cursor)))
            return
        number = min(waiting)
        record = waiting[number].model_copy(deep=True)
        progress = Progress(job, number, done=len(waiting) == 1)
        policy = Details(record).unjudged
        assert policy
        del Details(record).unjudged
        self.consolidate(user, record, policy, progress)

    def consolidate(
        self, user: UserStore, memory: Record, policy: OnConflict, progress: Progress | None = None
    ) -> Record:
        """Commit it, and return the record that stands for it."""
        changes, attempts = Changes(progress=progress), 0
        while True:
            defer = attempts >= committing.JUDGE_ATTEMPTS
            given = Input(user_id=user.id, new=[memory], on_conflict=policy, defer=defer)
            decided: Decision = apart(self._consolidation.invoke, given)  # type: ignore[assignment]
            if decided["model_error"] and decided["stored"]:  # its verdict goes on waiting
                raise self._rest() or ModelError(decided["model_error"])
            if committing.attempt(user, decided, policy, changes):
                return decided["results"][0]
            changes.tally = Counter(changes.tally) + Counter(dict(decided["cost"]))
            attempts += 1

    def _rest(self) -> MemgraphError | None:
        return self.writer.chat.rest.cause() if self.writer.chat else None


def _retired_lines(user: UserStore) -> list[Record]:
    with user.index() as index:
        unsound = index.story.unsound()
    return [close(line.model_copy(), line.timestamp, None, "revised") for line in unsound]
