"""What the hub needs of a `Memory`, beyond its public calls."""

from pathlib import Path

from memgraph.core import intake
from memgraph.core.intake import Time
from memgraph.core.records import now
from memgraph.memory.base import Base
from memgraph.recall.views.graph import Graph, graph
from memgraph.recall.views.queue import Queue, queue
from memgraph.recall.views.standing import Standing, standing
from memgraph.recall.views.timeline import Timeline, timeline
from memgraph.store.overview import Place, Slice


class Views:
    """Checks the arguments of each view, as `Memory` does for its own calls."""

    def __init__(self, memory: Base) -> None:
        self._memory = memory
        self._services = memory._services

    @property
    def tenant(self) -> str:
        return self._services.tenant

    @property
    def path(self) -> Path | None:
        """The store's file, if it is one."""
        return self._services.path

    @property
    def has_model(self) -> bool:
        return self._services.chat is not None

    def kinds(self, user_id: str) -> list[str]:
        """The kinds of which the user has any record, the application's own included."""
        return self._services.storage.overview.kinds(*self._memory._owner(user_id))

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
            *self._memory._owner(user_id),
            kinds=kinds,
            scope=self._memory._scope(scope),
            live_at=None if include_ended else now().timestamp(),
        )
        place = None if start is None else Place(*start)
        return timeline(self._services, of, place, month)

    def standing(self, user_id: str, scope: str | None) -> Standing:
        """All that holds of the user now."""
        return standing(self._services, self._memory._owner(user_id), self._memory._scope(scope))

    def graph(self, user_id: str, name: str, as_of: Time | None, scope: str | None) -> Graph:
        """The user's knowledge graph, and the entity in it that `name` means."""
        owner, moment = self._memory._owner(user_id), self._memory._as_of(as_of)
        return graph(self._services, owner, name.strip(), moment, self._memory._scope(scope))

    def queue(self, user_id: str | None) -> Queue:
        """Failures, requests to forget and costs: one user's, or with `None` every user's."""
        return queue(self._services, self._memory._user(user_id))
