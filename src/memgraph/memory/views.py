"""What the hub's pages show of one tenant."""

from pathlib import Path
from typing import Any

from memgraph.core import intake
from memgraph.core.intake import Time
from memgraph.core.records import Record, now
from memgraph.core.results import Explanation, Page
from memgraph.recall import explaining
from memgraph.recall.listing import Listing
from memgraph.recall.views.digest import Digest, digest
from memgraph.recall.views.graph import Graph, graph
from memgraph.recall.views.lessons import Lessons, lessons
from memgraph.recall.views.queue import Queue, Work, queue, work
from memgraph.recall.views.standing import Standing, standing
from memgraph.recall.views.tasks import Tasks, tasks
from memgraph.recall.views.threads import Thread, Threads, thread, threads
from memgraph.recall.views.timeline import Timeline, timeline
from memgraph.store.overview import Place, Slice
from memgraph.store.tenant import TenantStore


class Views:
    """Checks the arguments of each view, as `Memory` does for its own calls."""

    def __init__(self, store: TenantStore, has_model: bool) -> None:
        self._store = store
        self.has_model = has_model

    @property
    def tenant(self) -> str:
        return self._store.tenant

    @property
    def path(self) -> Path | None:
        """The store's file, if it is one."""
        return self._store.path

    def page(self, user_id: str, cursor: int | None, limit: int, **options: Any) -> Page:
        """`Memory.list`, from a cursor."""
        return Listing(self._store, **options).page(user_id, cursor, limit)

    def message(self, session_id: str | None, ids: list[str]) -> Record | None:
        """A message of that session with one of those ids, if just one user has any."""
        found = self._store.storage.records.messages_anywhere(self.tenant, session_id or "", ids)
        return found[0] if len({own.user_id for own in found}) == 1 and session_id else None

    def kinds(self, user_id: str) -> list[str]:
        """The kinds of which the user has any record, the application's own included."""
        return self._store.storage.overview.kinds(*self._store.user(user_id).owner)

    def timeline(
        self,
        user_id: str,
        *,
        kinds: list[str] | None,
        scope: str | None,
        include_ended: bool,
        start: tuple[float, int] | None,
        month: str | None,
    ) -> Timeline:
        """One page of records, latest first.

        Args:
            user_id: Whose records.
            kinds: Only these kinds. By default, all.
            scope: Leaves out the other scopes.
            include_ended: Also what has ended or is archived.
            start: Where the page starts, as its neighbour gave it in `earlier` or `later`.
            month: Without `start`, the page starts at the end of this month, as in "2026-03".
        """
        if kinds is not None:
            kinds = [intake.identifier(kind, "kinds") for kind in kinds]
        of = Slice(
            *self._store.user(user_id).owner,
            kinds=kinds,
            scope=intake.optional_identifier(scope, "scope"),
            live_at=None if include_ended else now().timestamp(),
        )
        place = None if start is None else Place(*start)
        return timeline(self._store.user(user_id), of, place, month)

    def records(self, user_id: str, ids: list[str]) -> list[Record]:
        """Those that there are, less whatever is hidden."""
        user = self._store.user(user_id)
        found = user.get([intake.identifier(id, "ids") for id in ids])
        return list(filter(None, map(user.veil().show, found)))

    def explain(self, user_id: str, id: str) -> Explanation:
        """Hidden words show only in a record that is hidden whole, for judging its erasure."""
        user, id = self._store.user(user_id), intake.identifier(id, "id")
        veil = user.veil()
        if any(map(veil.hides, user.get([id]))):
            return explaining.explain(user, id, self.has_model)
        told = explaining.explain(
            user, id, self.has_model, lambda found: list(filter(None, map(veil.show, found)))
        )
        for refusal in told.refused if user.has_open_requests() else ():
            refusal.text = None  # it may retell any message that was read with this one
        return told

    def digest(self, user_id: str, scope: str | None) -> Digest:
        """The briefing, line by line."""
        return digest(self._store.user(user_id), intake.optional_identifier(scope, "scope"))

    def tasks(self, user_id: str, scope: str | None) -> Tasks:
        """What is open, and what was closed last."""
        return tasks(self._store.user(user_id), intake.optional_identifier(scope, "scope"))

    def lessons(self, user_id: str, scope: str | None, task: str) -> Lessons:
        """The cases that drew a complaint, and what that task would be told, unless it is empty."""
        task = task.strip() and self._store.screen.redact(intake.text(task, "task"))
        return lessons(self._store.user(user_id), intake.optional_identifier(scope, "scope"), task)

    def threads(self, user_id: str, scope: str | None, only_withdrawn: bool, page: int) -> Threads:
        """One page of the user's sessions, counted from 0."""
        user = self._store.user(user_id)
        of = Slice(*user.owner, ["message"], intake.optional_identifier(scope, "scope"), None)
        return threads(user, of, only_withdrawn, page)

    def thread(
        self,
        user_id: str,
        session_id: str | None,
        *,
        scope: str | None,
        start: int | None,
        alone: bool,
    ) -> Thread:
        """One page of a session's turns.

        Args:
            user_id: Whose session.
            session_id: `None` for the talk that came with none.
            scope: Leaves out the other scopes.
            start: How many turns to pass over. By default, all but the last page.
            alone: The caller may reach no other user, so what quotes one is withheld.
        """
        return thread(
            self._store.user(user_id),
            intake.optional_identifier(session_id, "session_id"),
            intake.optional_identifier(scope, "scope"),
            start,
            alone,
        )

    def standing(self, user_id: str, scope: str | None) -> Standing:
        """All that holds of the user now."""
        return standing(self._store.user(user_id), intake.optional_identifier(scope, "scope"))

    def graph(self, user_id: str, name: str, as_of: Time | None, scope: str | None) -> Graph:
        """The user's knowledge graph, and the entity in it that `name` means."""
        moment = intake.up_to(as_of, self._store.user(user_id).zone(), "as_of")
        return graph(
            self._store.user(user_id),
            name.strip(),
            moment,
            intake.optional_identifier(scope, "scope"),
        )

    def work(self, user_id: str, kind: str, failed: bool) -> Work:
        """The records that the user's jobs of one kind have yet to work on."""
        return work(self._store.user(user_id), intake.identifier(kind, "kind"), failed)

    def queue(self, user_id: str | None) -> Queue:
        """Failures, requests to forget and costs: one user's, or with `None` every user's."""
        return queue(self._store, intake.optional_identifier(user_id, "user_id"))
