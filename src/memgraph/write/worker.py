"""Runs queued jobs: leases, retries, and threads in the background.

A *lease* is a worker's claim on a job. It lapses unless it is renewed, so the job of a process
that has died goes back to the queue by itself.
"""

import atexit
import logging
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from weakref import WeakSet

from memgraph.core import forks
from memgraph.core.errors import MemgraphError, RestingError, StaleWriteError, StoreError, describe
from memgraph.core.results import Report, Status
from memgraph.store.protocol import Job
from memgraph.store.tenant import TenantStore
from memgraph.write.jobs import EMBEDDING_JOBS, Handlers
from memgraph.write.waiting import by_user

logger = logging.getLogger("memgraph")

RETRY_SECONDS = (5, 30, 120, 600, 3600)  # after these, a job waits for a flush or for new work
POLL_SECONDS = 1.0  # for work that another process has queued
SETTLE_SECONDS = 0.05  # lets a burst of writes become one batch
REPORT_SECONDS = 0.2  # between a flush's reports of progress
AWAIT_SECONDS = 0.02  # between a flush's looks at a job that somebody else is running
RENEWALS_A_LEASE = 3  # so that one late renewal does not lose it
# Python aborts if it exits while a thread is inside a local model, so a batch is left to finish.
CLOSE_EMBEDDING_SECONDS = 60


class _Crew:
    """The threads of one process, and what they share. A forked child starts with none."""

    def __init__(self, widths: Mapping[str, int]) -> None:
        """`widths` says how many jobs of each kind may run at once."""
        self.wake = threading.Event()
        self.starting = threading.Lock()
        self.threads: list[tuple[str, threading.Thread]] = []  # each with its kind of job
        self.running: set[Job] = set()
        # For each kind of job, the tenants that have yet to have their turn in this round.
        self.rounds: dict[str, deque[str]] = {kind: deque() for kind in widths}
        self.taking_turns = threading.Lock()
        # One limit for background threads and flushes together.
        self.slots = {kind: threading.Semaphore(width) for kind, width in widths.items()}


class Worker:
    """One for all the tenants of a `Memory`. In the background they take turns, a job each."""

    def __init__(self, store: TenantStore, handlers: Handlers) -> None:
        """It works for the store's tenant, and `serve` adds others. `notify` starts its threads."""
        self._jobs = store.storage.jobs
        self._overview = store.storage.overview
        self._tenants = {store.tenant}  # those that the background threads work for
        self._serves_all = False
        self._handlers = handlers
        self._settings = settings = store.settings
        self._pause = handlers.pause
        # Only extraction waits long enough on a model to be worth running for several users.
        widths = {kind: settings.concurrency if kind == "extract" else 1 for kind in handlers.kinds}
        self._widths = widths
        self._crew = forks.PerProcess(lambda: _Crew(widths))
        self._stopping = False
        store.on_write(self.notify)

    def serve(self, tenant: str | None) -> None:
        """Work for this tenant too, or with `None` for all that the store has or will have."""
        if tenant is None:
            self._serves_all = True
        elif tenant in self._tenants:
            return
        else:
            self._tenants.add(tenant)
        self.notify()

    def notify(self) -> None:
        """There may be new work. Starts the background threads, if they are wanted."""
        if self._stopping or not self._settings.background:
            return
        crew = self._crew.get()
        with crew.starting:
            if not crew.threads:
                _started.add(self)
                for kind, width in self._widths.items():
                    crew.threads += [(kind, self._start(kind)) for _ in range(width)]
        crew.wake.set()

    def flush(self, tenant: str, user_id: str | None, progress: Report | None) -> None:
        """Try everything that is queued once, and wait for jobs that others are running."""
        if "extract" not in self._handlers.kinds:
            # The segments end all the same, for a later model.
            self._jobs.hurry(tenant, user_id, "extract")
        for kind in self._handlers.kinds:
            self._flush_kind(tenant, user_id, kind, progress)

    def status(self, tenant: str, user_id: str | None) -> Status:
        status = Status(pending=0, failed=0, reasons=[], totals=self._jobs.totals(tenant, user_id))
        for kind, error, count, _ in self._jobs.backlog(tenant, user_id):
            if error:
                status.failed += count
                status.reasons.append(f"{kind} failed: {error}")
            elif kind != "digest":  # it follows every write, and mostly finds nothing to do
                status.pending += count
                status.reasons.append(f"{kind}: {self._why_pending(tenant, kind)}")
        status.waiting = by_user(self._overview.queued(tenant, user_id), tenant, self._handlers)
        return status

    def stop_soon(self) -> None:
        """Take no more jobs. This takes no lock, so the garbage collector may call it."""
        self._stopping = True

    def close(self) -> None:
        """Stop, once the jobs in hand are done: their replies have been paid for.

        A job that outlasts the model's timeout is handed back, and its result is discarded.
        """
        _started.discard(self)
        self.stop_soon()
        crew, started = self._crew.get(), time.monotonic()
        crew.wake.set()
        try:
            for kind, thread in crew.threads:
                embeds = kind in EMBEDDING_JOBS
                patience = CLOSE_EMBEDDING_SECONDS if embeds else self._settings.timeout
                thread.join(max(0, started + patience - time.monotonic()))
        finally:
            with suppress(StoreError):
                for job in list(crew.running):
                    self._jobs.release(job)

    def _flush_kind(
        self, tenant: str, user_id: str | None, kind: str, progress: Report | None
    ) -> None:
        self._jobs.hurry(tenant, user_id, kind)
        due, halt = time.time(), threading.Event()  # a job that fails is due only after this
        total = self._remaining(tenant, user_id, kind) if progress else 0
        width = 1 if user_id else self._widths[kind]
        with ThreadPoolExecutor(width, "memgraph") as pool:
            runs = [
                pool.submit(self._drain, tenant, user_id, kind, due, halt) for _ in range(width)
            ]
            try:
                while wait(runs, timeout=REPORT_SECONDS).not_done:
                    if progress:
                        progress(max(0, total - self._remaining(tenant, user_id, kind)), total)
            finally:
                halt.set()  # on Ctrl-C, too, no further job is begun
        for run in runs:
            run.result()  # raises what its thread raised

    def _why_pending(self, tenant: str, kind: str) -> str:
        if kind not in self._handlers.kinds:
            return "no model configured; it runs once a chat model is named"
        if cause := self._pause(tenant, kind):
            return f"paused. {cause}"
        return "queued"

    def _start(self, kind: str) -> threading.Thread:
        thread = threading.Thread(target=self._serve, args=(kind,), name="memgraph", daemon=True)
        thread.start()
        return thread

    def _remaining(self, tenant: str, user_id: str | None, kind: str) -> int:
        backlog = self._jobs.backlog(tenant, user_id)
        return sum(group.passages for group in backlog if group.kind == kind)

    def _serve(self, kind: str) -> None:
        """The life of a background thread."""
        wake = self._crew.get().wake
        while not self._stopping:
            try:
                if self._run_next(self._in_turn(kind), None, kind, time.time()):
                    continue
            except StoreError as error:
                logger.warning("The background worker will try again. %s", error)
            if wake.wait(POLL_SECONDS) and not self._stopping:
                time.sleep(SETTLE_SECONDS)
                if not self._stopping:
                    wake.clear()

    def _drain(
        self, tenant: str, user_id: str | None, kind: str, due: float, halt: threading.Event
    ) -> None:
        """The life of a flush's thread: it ends when no job is due, whoever holds it."""
        while not halt.is_set():
            if not self._run_next([tenant], user_id, kind, due):
                paused = self._pause(tenant, kind)
                if paused or not self._jobs.any_due(tenant, user_id, kind, due):
                    return
                halt.wait(AWAIT_SECONDS)

    def _in_turn(self, kind: str) -> Iterator[str]:
        """The rest of this round's tenants, and then those of one new round."""
        if len(self._tenants) == 1 and not self._serves_all:
            yield from list(self._tenants)
            return
        crew, renewed = self._crew.get(), False
        waiting = crew.rounds[kind]
        while True:
            with crew.taking_turns:
                if not waiting and not renewed:
                    renewed = True
                    due = self._jobs.tenants(kind, time.time())
                    waiting.extend(own for own in due if self._serves_all or own in self._tenants)
                if not waiting:
                    return
                tenant = waiting.popleft()
            yield tenant

    def _run_next(self, tenants: Iterable[str], user_id: str | None, kind: str, due: float) -> bool:
        """Run a job of the first of those tenants to have one, and say whether any had."""
        with self._crew.get().slots[kind]:
            for tenant in tenants:
                if self._pause(tenant, kind):
                    continue
                job = self._jobs.lease(tenant, user_id, kind, due, self._settings.lease_seconds)
                if job:
                    self._run(job)
                    return True
        return False

    def _run(self, job: Job) -> None:
        try:
            with self._holding(job):
                self._handlers.run(job)
        except (StaleWriteError, RestingError):  # neither is a failure of the job
            self._jobs.release(job)
        except Exception as error:  # even a bug must leave the job queued and the worker alive
            if self._stopping:
                with suppress(StoreError):
                    self._jobs.release(job)
                return
            unexpected = not isinstance(error, MemgraphError)
            logger.warning("A job to %s failed: %s", job.kind, describe(error), exc_info=unexpected)
            self._jobs.release(job, describe(error), self._retry_at(job))

    def _retry_at(self, job: Job) -> float | None:
        """When a job that has failed is next tried. `None` leaves it to a flush or to new work."""
        if self._pause(job.owner.tenant, job.kind):
            return time.time()  # the back of the queue, however often it has been tried
        if job.attempts >= len(RETRY_SECONDS):
            return None
        return time.time() + RETRY_SECONDS[job.attempts]

    @contextmanager
    def _holding(self, job: Job) -> Iterator[None]:
        """Renew the lease while the job runs: leases are short, and model calls may not be."""
        seconds, done = self._settings.lease_seconds, threading.Event()

        def renew() -> None:
            while not done.wait(seconds / RENEWALS_A_LEASE):
                with suppress(StoreError):  # a lost lease is caught when the job commits
                    self._jobs.renew(job, seconds)

        running = self._crew.get().running
        running.add(job)
        threading.Thread(target=renew, name="memgraph-lease", daemon=True).start()
        try:
            yield
        finally:
            done.set()
            running.discard(job)


_started: WeakSet[Worker] = WeakSet()


@atexit.register
def _close_all() -> None:
    workers = list(_started)
    for worker in workers:
        worker.stop_soon()
    for worker in workers:
        worker.close()
