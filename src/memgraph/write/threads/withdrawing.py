"""Withdraws an abandoned branch with what rests on it, and brings one back. Nothing is erased."""

from collections.abc import Callable, Collection, Iterable
from datetime import datetime

from memgraph.core import fields
from memgraph.core.forgetting.links import Links, is_derived
from memgraph.core.payloads import Closure, Details, Fields, Withdrawal
from memgraph.core.records import Record, close


class Switch:
    """Working copies of all that changes when a thread goes from one branch to another."""

    def __init__(
        self, memories: Iterable[Record], get: Callable[[Collection[str]], list[Record]]
    ) -> None:
        self._links = Links(memories)
        self._get = get  # for the messages that memories cite
        self.changed: dict[str, Record] = {}

    def leave(self, messages: list[Record], fork: str, unread: Collection[str]) -> None:
        for message in map(self._copy, messages):
            close(message, message.timestamp, None, "withdrawn")
            Details(message).withdrawal = Withdrawal(
                branch=messages[0].id, fork=fork, unread=message.id in unread
            )
        # The latest first, so that each finds what it had closed as it then stood.
        for memory in reversed(self._resting_on(messages, withdrawn=True)):
            self._withdraw(self._copy(memory))

    def return_to(self, messages: list[Record]) -> None:
        for message in map(self._copy, messages):
            _stand(message, None)
            del Details(message).withdrawal
        for memory in self._resting_on(messages, withdrawn=False):
            self._restore(self._copy(memory))

    def _resting_on(self, messages: list[Record], withdrawn: bool) -> list[Record]:
        """The memories that are to follow them, in order of arrival, so sources come first."""
        following: dict[str, Record] = {}
        touched = {message.id for message in messages}
        for memory in list(self._links):
            # A request to forget holds whatever becomes of its message.
            if touched.isdisjoint(memory.sources) or memory.kind == "forget_request":
                continue
            for source in self._get(set(memory.sources) - self._links.records.keys()):
                self._links.add(source)
            gone = {
                source.id
                for source in self._links.held(memory.sources)
                if (withdrawn if source.id in following else source.reason == "withdrawn")
            }
            if (memory.reason == "withdrawn") != withdrawn and _falls(memory, gone) == withdrawn:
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
        for old in self._links.held(withdrawal.get("displaced", {})):
            successor = self._links.records.get(old.superseded_by or "")
            if successor and not memory.valid_until and successor.timestamp > memory.timestamp:
                _stand(memory, _closure(old))  # other talk has moved on meanwhile
            if successor or not old.valid_until:
                _stand(self._copy(old), withdrawal["displaced"][old.id])

    def _copy(self, record: Record) -> Record:
        if record.id not in self.changed:
            self.changed[record.id] = record.model_copy(deep=True)
        self._links.add(self.changed[record.id])
        return self.changed[record.id]


def _falls(memory: Record, gone: set[str]) -> bool:
    """A retelling falls with any of its sources, and a statement only with all of them."""
    if is_derived(memory):
        return bool(gone)
    if fields.has_fields(memory):
        return any(gone.issuperset(own["sources"]) for own in Fields(memory).origins.values())
    return gone.issuperset(memory.sources)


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
