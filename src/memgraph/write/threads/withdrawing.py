"""Withdraws an abandoned branch with what rests on it, and brings one back. Nothing is erased."""

from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import datetime

from memgraph.core import fields
from memgraph.core.forgetting.links import Links, is_derived
from memgraph.core.payloads import Closure, Details, Fields, Withdrawal
from memgraph.core.records import Record, close
from memgraph.store.protocol import Changes
from memgraph.store.user import UserStore
from memgraph.write import reextraction
from memgraph.write.threads.branches import START, is_withdrawn


def switch(
    user: UserStore, abandoned: list[Record], returning: list[Record], parents: Mapping[str, str]
) -> None:
    """`parents` has, by the id of each abandoned message, that of the one before it."""
    readings = user.storage.records.readings
    notes = {
        own.id: Withdrawal(
            follows=parents.get(own.id, START), unread=not readings(user.owner, own.id)
        )
        for own in abandoned
    }

    def plan() -> Changes:
        # As they stand now: another process may have followed the same thread.
        leaving = [own for own in user.get(notes) if not own.valid_until]
        coming = list(filter(is_withdrawn, user.get([own.id for own in returning])))
        copies = Switch(user.memories(), user.get)
        copies.leave(leaving, notes)
        copies.return_to(coming)
        return Changes(
            updated=list(copies.changed.values()),
            interrupt=[[*abandoned, *returning][0].session_id or ""],
            read_again=reextraction.from_the_first_of(user, _passed_over(coming)),
        )

    user.change(plan)


def undo(user: UserStore, record: Record) -> Changes:
    """Bring back one withdrawn record, with what rests on it. It comes first in the changes."""
    copies = Switch(user.memories(), user.get)
    copies.return_to([record])
    return Changes(
        updated=list(copies.changed.values()),
        read_again=reextraction.from_the_first_of(user, _passed_over([record])),
    )


def _passed_over(messages: list[Record]) -> list[Record]:
    return [own for own in messages if (Details(own).withdrawal or {}).get("unread")]


class Switch:
    """Working copies of all that changes when a thread goes from one branch to another."""

    def __init__(
        self, memories: Iterable[Record], get: Callable[[Collection[str]], list[Record]]
    ) -> None:
        self._links = Links(memories)
        self._get = get  # for the messages that memories cite
        self.changed: dict[str, Record] = {}

    def leave(self, messages: list[Record], notes: Mapping[str, Withdrawal]) -> None:
        for message in map(self._copy, messages):
            close(message, message.timestamp, None, "withdrawn")
            Details(message).withdrawal = notes[message.id]
        # The latest first, so that each finds what it had closed as it then stood.
        for memory in reversed(self._resting_on(messages, withdrawn=True)):
            self._withdraw(self._copy(memory))

    def return_to(self, records: list[Record]) -> None:
        for record in records:
            self._restore(self._copy(record))
        for memory in self._resting_on(records, withdrawn=False):
            self._restore(self._copy(memory))

    def _resting_on(self, messages: list[Record], withdrawn: bool) -> list[Record]:
        """The memories that are to follow them, in order of arrival, so sources come first."""
        following: dict[str, Record] = {}
        touched = {message.id for message in messages}
        for memory in list(self._links):
            grounds = _grounds(memory)
            # A request to forget holds whatever becomes of its message.
            if touched.isdisjoint(grounds) or memory.kind == "forget_request":
                continue
            for source in self._get(set(grounds) - self._links.records.keys()):
                self._links.add(source)
            gone = {
                source.id
                for source in self._links.held(grounds)
                if (withdrawn if source.id in following else is_withdrawn(source))
            }
            if is_withdrawn(memory) != withdrawn and _falls(memory, gone) == withdrawn:
                following[memory.id] = memory
                touched.add(memory.id)
        return list(following.values())

    def _withdraw(self, memory: Record) -> None:
        withdrawal = Withdrawal(closure=_closure(memory), displaced={})
        for old in self._links.pointing_to(memory.id):
            if old.superseded_by == memory.id:
                withdrawal["displaced"][old.id] = _closure(old)
                # What closed this one in its turn closes that one all the same.
                _stand(self._copy(old), withdrawal["closure"] if memory.superseded_by else None)
        close(memory, memory.timestamp, None, "withdrawn")
        Details(memory).withdrawal = withdrawal

    def _restore(self, memory: Record) -> None:
        withdrawal = Details(memory).withdrawal or Withdrawal()
        del Details(memory).withdrawal
        _stand(memory, withdrawal.get("closure"))
        for id, closure in withdrawal.get("displaced", {}).items():
            for old in self._as_now_worded(id):
                successor = self._links.records.get(old.superseded_by or "")
                if successor and not memory.valid_until and successor.timestamp > memory.timestamp:
                    _stand(memory, _closure(old))  # other talk has moved on meanwhile
                if successor or not old.valid_until:
                    _stand(self._copy(old), closure)

    def _as_now_worded(self, id: str) -> list[Record]:
        """While a memory held again, it may have been corrected, or its messages read anew."""
        if not (old := self._links.records.get(id)):
            return []
        if old.reason not in ("corrected", "revised"):
            return [old]
        if old.superseded_by:
            return self._as_now_worded(old.superseded_by)
        return [
            new
            for source, quote in old.quotes.items()
            for new in self._links.citing(source)
            if new.kind == old.kind
            and new.reason != "revised"
            and new.recorded_at > old.recorded_at
            if new.text == old.text or new.quotes.get(source) == quote
        ]

    def _copy(self, record: Record) -> Record:
        if record.id not in self.changed:
            self.changed[record.id] = record.model_copy(deep=True)
        self._links.add(self.changed[record.id])
        return self.changed[record.id]


def _grounds(memory: Record) -> list[str]:
    """Its sources, with the turn's message in the place of a call that an agent made."""
    called_in = Details(memory).called_in
    return [called_in.get(id, id) for id in memory.sources]


def _falls(memory: Record, gone: set[str]) -> bool:
    """A retelling falls with any of its sources, and a statement only with all of them."""
    if is_derived(memory):
        return bool(gone)
    if fields.has_fields(memory):
        return any(gone.issuperset(own["sources"]) for own in Fields(memory).origins.values())
    return gone.issuperset(_grounds(memory))


def _closure(record: Record) -> Closure:
    until, closed = (
        time.isoformat() if time else None for time in (record.valid_until, record.closed_at)
    )
    return Closure(
        valid_until=until,
        closed_at=closed,
        superseded_by=record.superseded_by,
        reason=record.reason,
    )


def _stand(record: Record, closure: Closure | None) -> None:
    """As the closure says, or else open."""
    closure = closure or Closure(closed_at=None, superseded_by=None, reason=None)
    record.valid_until, record.closed_at = (
        datetime.fromisoformat(time) if time else None
        for time in (closure.get("valid_until"), closure["closed_at"])
    )
    record.superseded_by, record.reason = closure["superseded_by"], closure["reason"]
