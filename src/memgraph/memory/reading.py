"""The calls that show what memory holds, without a query."""

import asyncio
import builtins  # within the class, `list` is the call of that name
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from memgraph.core import intake
from memgraph.core.intake import Time
from memgraph.core.records import Record
from memgraph.core.results import Edge, Explanation, GraphPath, Profile, Upcoming
from memgraph.memory.base import Base, in_thread
from memgraph.recall import explaining, review
from memgraph.recall.listing import Listing


class Reading(Base):
    def get(self, id: str, *, user_id: str) -> Record | None:
        """Read one record, current or not.

        Args:
            id: The id of any record.
            user_id: Whose record it is.

        Returns:
            The record, or `None` if this user has none with that id.
        """
        found = self._store.user(user_id).get([intake.identifier(id, "id")])
        return found[0] if found else None

    def list(
        self,
        *,
        user_id: str,
        kinds: Iterable[str] | None = None,
        as_of: Time | None = None,
        filter: Mapping[str, Any] | None = None,
        include_ended: bool = False,
        latest_first: bool = False,
        scope: str | None = None,
    ) -> Iterator[Record]:
        """Go through a user's current records, messages included, in order of arrival.

        Args:
            user_id: Whose records.
            kinds: Only records of these kinds, such as "fact".
            as_of: List what was true at this time, and what had been said by then.
            filter: Conditions that must all hold, as in `recall`.
            include_ended: Also list what is not current: closed, expired or dated ahead.
            latest_first: Begin with the record that arrived last.
            scope: See this project, and what belongs to none. By default, every scope is seen.

        Returns:
            An iterator, which reads the store as it goes. Use it before you close the `Memory`.

        Raises:
            InputError: A kind, or a key or an operator in `filter`, is unknown.

        Example:
            >>> facts = [record.text for record in memory.list(user_id="ana", kinds=["fact"])]
        """
        listing = Listing(self._store, kinds, as_of, filter, include_ended, latest_first, scope)
        return (record for _, record in listing.of(user_id))

    async def alist(self, *, user_id: str, **options: Any) -> builtins.list[Record]:
        """Read a user's current records, messages included, in order of arrival.

        Args:
            user_id: Whose records.
            **options: Any other argument of `list`.

        Returns:
            All of them at once, where `list` gives an iterator.

        Raises:
            InputError: A kind, or a key or an operator in `filter`, is unknown.
        """
        return await asyncio.to_thread(builtins.list, self.list(user_id=user_id, **options))

    def history(self, id: str, *, user_id: str) -> builtins.list[Record]:
        """Read a memory with all that it replaced, was replaced by or disputes.

        Args:
            id: The id of any one of them.
            user_id: Whose memory it is.

        Returns:
            The records, oldest first. One that was closed says why in `reason`. The list is empty
            if this user has no record with that id.
        """
        return review.history(self._store.user(user_id), intake.identifier(id, "id"))

    def explain(self, id: str, *, user_id: str) -> Explanation:
        """Say what became of a message, or why a memory stands as it does.

        Args:
            id: The id of any record, as `add` returned it or `list` shows it.
            user_id: Whose record it is.

        Returns:
            The outcome and its reason. For a message, also the memories that rest on it, and each
            item that the model proposed and the guards refused.

        Raises:
            NotFoundError: The user has no such record.

        Example:
            >>> (message,) = memory.add("I keep bees.", user_id="ana")
            >>> memory.explain(message.id, user_id="ana").outcome
            'waiting'
        """
        return explaining.explain(
            self._store.user(user_id), intake.identifier(id, "id"), self._chat is not None
        )

    def profile(self, *, user_id: str, scope: str | None = None) -> Profile:
        """Read what is true of the user now, the most important first.

        Args:
            user_id: Whose profile.
            scope: See this project, and what belongs to none. By default, every scope is seen.

        Returns:
            The user's instructions, up to 30 lasting traits and up to 10 passing states. What only
            an assistant, a tool or a document has claimed is left out.
        """
        return review.profile(self._store.user(user_id), self._scope(scope))

    def upcoming(self, *, user_id: str, scope: str | None = None) -> builtins.list[Upcoming]:
        """Read what the user has to do, and what lies ahead for them.

        Args:
            user_id: Whose tasks and plans.
            scope: See this project, and what belongs to none. By default, every scope is seen.

        Returns:
            Open tasks, live plans, dates that recur and facts that are dated ahead, each with the
            day on which it is next `due`. The overdue come first, and those with no date last.

        Example:
            >>> late = [task.text for task in memory.upcoming(user_id="ana") if task.overdue]
        """
        user = self._store.user(user_id)
        return review.upcoming(user, self._scope(scope), user.today())

    def related(
        self,
        entity: str,
        *,
        user_id: str,
        depth: int = 2,
        as_of: Time | None = None,
        scope: str | None = None,
    ) -> builtins.list[GraphPath]:
        """Follow the knowledge graph from an entity, along its edges in both directions.

        Args:
            entity: The name of a person, a place or a thing.
            user_id: Whose memory.
            depth: The most edges in one path.
            as_of: Follow the edges that were true at this time. By default, those that are now.
            scope: See this project, and what belongs to none. By default, every scope is seen.

        Returns:
            Up to 1,000 paths, shortest first. There are none if the entity is unknown.

        Example:
            >>> [str(path) for path in memory.related("Ana", user_id="ana")]
            ['Ana → lives in → Olinda']
        """
        intake.count(depth, "depth", least=1)
        name = intake.identifier(entity, "entity")
        return review.related(
            self._store.user(user_id), name, depth, self._as_of(as_of, user_id), self._scope(scope)
        )

    def graph(
        self, *, user_id: str, as_of: Time | None = None, scope: str | None = None
    ) -> builtins.list[Edge]:
        """Read the whole knowledge graph, which is made of the memories that have a triple.

        Args:
            user_id: Whose memory.
            as_of: Give the edges that were true at this time. By default, those that are now.
            scope: See this project, and what belongs to none. By default, every scope is seen.

        Returns:
            The edges, each with the id of the memory that states it.
        """
        return review.edges(
            self._store.user(user_id), self._as_of(as_of, user_id), self._scope(scope)
        )

    def users(self) -> builtins.list[str]:
        """List this tenant's users.

        Returns:
            Their ids, sorted.
        """
        return [user.id for user in self._store.users()]

    def scopes(self, *, user_id: str) -> builtins.list[str]:
        """List the projects or workspaces in which a user has any record.

        Args:
            user_id: Whose scopes.

        Returns:
            Their names, sorted.
        """
        return review.scopes(self._store.user(user_id))

    aget = in_thread(get)
    ahistory = in_thread(history)
    aexplain = in_thread(explain)
    aprofile = in_thread(profile)
    aupcoming = in_thread(upcoming)
    arelated = in_thread(related)
    agraph = in_thread(graph)
    ausers = in_thread(users)
    ascopes = in_thread(scopes)
