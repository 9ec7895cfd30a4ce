"""The calls that erase and archive memory."""

from collections.abc import Iterable
from dataclasses import replace

from memgraph.core import intake
from memgraph.core.forgetting.calls import Call
from memgraph.core.results import Receipt, Upkeep
from memgraph.edit import erasure, retention
from memgraph.memory.base import Base, in_thread
from memgraph.models.chat import apart


class Maintenance(Base):
    def forget(
        self,
        *,
        user_id: str,
        ids: Iterable[str] | None = None,
        session_id: str | None = None,
        matching: str | None = None,
        everything: bool = False,
        dry_run: bool = False,
        scope: str | None = None,
        with_sources: bool = False,
    ) -> Receipt:
        """Erase for good whatever any selector picks, and the words behind it. Nothing else goes.

        Args:
            user_id: Whose memory.
            ids: These records. An id that is unknown erases nothing.
            session_id: All of this session.
            matching: The sentences and memories that hold these whole words, in any case.
            everything: The whole user, or with `scope` the whole scope.
            dry_run: Erase nothing, and give in `texts` the words that would go.
            scope: Keeps the selectors to this scope. With no selector, all of the scope goes.
            with_sources: An episode or another retelling in `ids` takes along all that it retells.

        Returns:
            What was erased, what lost only some of its words, and what may still tell it.

        Raises:
            InputError: Nothing was named.
            StoreError: Another program's open read keeps the words in SQLite's log. Call again.

        Example:
            >>> memory.forget(user_id="ana", matching="asthma", dry_run=True).texts
            >>> memory.forget(user_id="ana", matching="asthma")
        """
        # An empty scope, such as an unset variable, must not widen this to the whole user.
        scope = None if scope is None else intake.identifier(scope, "scope")
        if scope and ids is None and session_id is None and matching is None:
            everything = True
        call = Call.checked(ids, session_id, matching, everything)
        call = replace(call, scope=scope, with_sources=with_sources is True)
        receipt = erasure.forget(user := self._store.user(user_id), call, dry_run)
        if call.whole_user:
            erasure.forget_items_naming(self._store, user, receipt)
        return receipt

    def maintain(
        self,
        *,
        user_id: str | None = None,
        summarise_after_days: float = 30,
        archive_after_days: float = 90,
        dry_run: bool = False,
    ) -> Upkeep:
        """Summarise old routine talk, and later archive it. Nothing is deleted.

        What is archived leaves default recall, until `restore` brings it back. Facts, and the
        messages behind current ones, are never archived.

        Args:
            user_id: Only this user. By default, every user of the tenant.
            summarise_after_days: The age at which a day's talk gets a summary, unless an episode
                covers it.
            archive_after_days: The age at which summarised talk is archived.
            dry_run: Change nothing, and only count.

        Returns:
            How many summaries were written, and how many records were archived.

        Raises:
            InputError: An age is negative, or talk would be archived before it is summarised.
        """
        with intake.validating("retention policy"):
            policy = retention.Policy(
                summarise_after_days=summarise_after_days, archive_after_days=archive_after_days
            )
        done = Upkeep(dry_run=dry_run)
        for user in self._users(user_id):
            apart(retention.maintain, user, self._chat, policy, done)
        return done

    def restore(
        self, *, user_id: str, ids: Iterable[str] | None = None, session_id: str | None = None
    ) -> int:
        """Bring archived records back, by default all of them. They are not archived again.

        Args:
            user_id: Whose records.
            ids: Only these records.
            session_id: Only the records of this session.

        Returns:
            How many records came back.
        """
        chosen = None if ids is None else intake.ids(ids)
        return retention.restore(self._store.user(user_id), chosen, session_id)

    aforget = in_thread(forget)
    amaintain = in_thread(maintain)
    arestore = in_thread(restore)
