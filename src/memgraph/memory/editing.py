"""The calls with which a person changes one memory. None of them deletes anything."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from zoneinfo import ZoneInfo

from memgraph.core import intake
from memgraph.core.errors import InputError
from memgraph.core.intake import Time
from memgraph.core.payloads import EndingOrDelay
from memgraph.core.records import BY_NAME, Record
from memgraph.edit import closings, corrections, edits, undoing
from memgraph.memory.base import Base, in_thread
from memgraph.store.protocol import Changes
from memgraph.store.user import UserStore
from memgraph.write import hiding
from memgraph.write.threads import withdrawing


class Editing(Base):
    def correct(
        self,
        id: str,
        text: str,
        *,
        user_id: str,
        subject: str | None = None,
        predicate: str | None = None,
        object: str | None = None,
        timestamp: Time | None = None,
        when: date | str | None = None,
    ) -> Record:
        """Put right a memory that was never true. The old wording stays in its history.

        Its triple and its dates follow the new wording where that makes them plain. Where it does
        not, they are left out, and the result's `details["not_carried"]` says which. For something
        that was true and has changed, use `remember`.

        Args:
            id: The memory's id.
            text: The right wording.
            user_id: Whose memory it is.
            subject: Who or what it is about. With the next two it is the right triple.
            predicate: The right relation, such as "lives_in".
            object: What the relation points to.
            timestamp: When it really became true.
            when: The day of an event or a plan, or its days, as "2026-08-03..2026-08-17".

        Returns:
            The new record, which has a new id, or the old one if nothing differs.

        Raises:
            NotFoundError: The user has no such memory.
            InputError: It has been corrected already, or it is not a wording of memory's own: a
                message, a passage of a file, a case, a skill, a request to forget, or a record of
                a schema.

        Example:
            >>> fact = memory.remember("Ana lives in Porto.", user_id="ana")
            >>> memory.correct(fact.id, "Ana lives in Olinda.", user_id="ana")
        """
        user = self._store.user(user_id)
        triple = intake.whole_triple(subject, predicate, object)
        if triple:
            subject, predicate, object = triple
            triple = (self._screened(subject, user), predicate, self._screened(object, user))
        elif subject:
            raise InputError("A triple needs all of subject, predicate and object.")
        given = corrections.Correction(
            self._screened(intake.statement(text), user),
            triple,
            intake.optional_moment(timestamp, user.zone(), "timestamp"),
            intake.days(when, "when"),
        )
        return self._decide(user, id, partial(corrections.correct, given=given))

    def end(
        self, id: str, *, user_id: str, reason: EndingOrDelay = "ended", due: Time | None = None
    ) -> Record:
        """Close a memory that held until now. Nothing is erased, and `undo` reopens it.

        It leaves the briefing and default recall, and stays in its history. The messages that told
        of it are marked in a recall.

        Args:
            id: The memory's id.
            user_id: Whose memory it is.
            reason: "ended"; or "done", "cancelled" or "postponed" for a task or a plan. What recurs
                is "done" only for one time, and stays open.
            due: With "postponed", the new day.

        Returns:
            That memory, closed; or if it is postponed, the one that takes its place.

        Raises:
            NotFoundError: The user has no such memory.
            InputError: It is closed already, or it is no statement by itself, as a message is.

        Example:
            >>> rule = memory.remember("Answer in French.", user_id="ana", kind="instruction")
            >>> memory.end(rule.id, user_id="ana").reason
            'ended'
        """
        if reason not in BY_NAME:
            choices = ", ".join(BY_NAME)
            raise InputError(f"reason must be one of {choices}, not {reason!r:.60}.", "reason")
        user = self._store.user(user_id)
        days = intake.due(due, user.zone())
        if reason == "postponed" and days:
            return self._edit(user, id, partial(corrections.postpone, days=days))
        if reason == "postponed" or days:
            raise InputError('Give reason="postponed" and the new day in due together.', "due")
        return self._decide(user, id, partial(closings.end, reason=reason, today=user.today()))

    def undo(self, id: str, *, user_id: str) -> Record:
        """Take back a decision in a memory's history.

        A closed memory comes back. One that was replaced is then current beside what replaced it.
        One that was corrected takes the place of its latest wording, and keeps that one's pin and
        expiry. A disputed one is cleared. A request to forget is withdrawn, so that what it hid is
        shown again, or if it was withdrawn, it is made again. A message or a memory of an
        abandoned branch returns, with what rests on it.

        For any other memory, the latest decision is taken back: a correction, a replacement or a
        dispute that it made, or an `undo` that reopened it. So the same call again steps further
        back through the wordings, and closes again what it had reopened.

        Args:
            id: The id of the memory to bring back, or of the one that took its place.
            user_id: Whose memory it is.

        Returns:
            The memory that came back, or was closed again, as it now stands.

        Raises:
            NotFoundError: The user has no such memory.
            InputError: There is no decision to take back.
        """
        user = self._store.user(user_id)

        def plan(memories: closings.Memories, record: Record) -> Changes:
            if record.reason == "withdrawn":
                return withdrawing.undo(user, record)
            changes = undoing.undo(memories, record)
            changes.read_again = hiding.passed_over(user, record)
            return changes

        return self._decide(user, id, plan)

    def pin(self, id: str, pinned: bool = True, *, user_id: str) -> Record:
        """Put a memory in every briefing, for as long as it is current.

        Args:
            id: The memory's id.
            pinned: `False` takes the pin out again.
            user_id: Whose memory it is.

        Returns:
            That memory, as it now stands.

        Raises:
            NotFoundError: The user has no such memory.
            InputError: It is closed, or of a kind that is no statement by itself, as a message is.
        """
        if not isinstance(pinned, bool):
            raise InputError(f"pinned must be True or False, not {pinned!r:.60}.", "pinned")
        return self._edit(self._store.user(user_id), id, partial(edits.pin, pinned=pinned))

    def expire(self, id: str, ttl: timedelta | float | None, *, user_id: str) -> Record:
        """Set when a record expires. It then leaves default recall, and stays in the store.

        Args:
            id: The id of any record.
            ttl: How long from now, as a `timedelta` or in seconds. With `None` it never expires.
            user_id: Whose record it is.

        Returns:
            That record, with its new `expires_at`.

        Raises:
            NotFoundError: The user has no such record.
            InputError: `ttl` is not positive.
        """
        user = self._store.user(user_id)
        return self._edit(user, id, partial(edits.expire, user, ttl=ttl))

    def set_timezone(self, zone: str | ZoneInfo | None, *, user_id: str) -> str:
        """Set a user's own zone, which their dates, "today" and deadlines follow from now on.

        Times that are already stored do not move.

        Args:
            zone: A name such as "America/Sao_Paulo". With `None`, the offset on their messages
                counts again, and then the `timezone` setting.
            user_id: Whose zone.

        Returns:
            The name of the zone that is now in force for them.

        Raises:
            InputError: There is no zone of that name.
        """
        user = self._store.user(user_id)
        user.storage.zones.choose(user.owner, None if zone is None else intake.zone(zone))
        return str(user.zone())

    def _decide(
        self, user: UserStore, id: str, plan: Callable[[closings.Memories, Record], Changes]
    ) -> Record:
        """Make an edit that may bear on other memories."""
        return self._edit(user, id, lambda record: plan(edits.memories(user), record))

    def _edit(self, user: UserStore, id: str, plan: Callable[[Record], Changes]) -> Record:
        return edits.apply(user, intake.identifier(id, "id"), plan)

    acorrect = in_thread(correct)
    aend = in_thread(end)
    aundo = in_thread(undo)
    apin = in_thread(pin)
    aexpire = in_thread(expire)
    aset_timezone = in_thread(set_timezone)
