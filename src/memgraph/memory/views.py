"""What the hub's pages show of one tenant."""

from pathlib import Path
from typing import Any

from memgraph.core import intake
from memgraph.core.intake import Time
from memgraph.core.records import Record, now
from memgraph.core.results import Page
from memgraph.recall.listing import Listing
from memgraph.recall.views.graph import Graph, graph
from memgraph.recall.views.queue import Queue, Work, queue, work
from memgraph.recall.views.standing import Standing, standing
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
