"""A person's own changes to one memory, such as a pin or an expiry."""

from collections.abc import Callable
from datetime import timedelta

from memgraph.core import intake
from memgraph.core.errors import InputError, NotFoundError
from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Details
from memgraph.core.records import Record, now
from memgraph.store.protocol import Changes
from memgraph.store.user import UserStore


def memories(user: UserStore) -> dict[str, Record]:
    """Everything but messages, by id. Callers must copy what they change."""
    return {record.id: record for record in user.memories()}


def apply(user: UserStore, id: str, plan: Callable[[Record], Changes]) -> Record:
    """Apply a plan to a record, and return the record that then stands for it."""

    def planned() -> Changes:
        if not (found := user.get([id])):
            raise NotFoundError(
                f"This user has no memory with the id {id!r}. `list` shows the ids.", "id"
            )
        (record,) = found
        # The user's word outranks a new reading that is under way.
        del Details(record).outdated_reading
        return plan(record)

    changes, _ = user.change(planned)
    return (changes.added or changes.updated)[0]


def pin(record: Record, pinned: bool) -> Changes:
    if not (KINDS[record.kind].explicit or KINDS[record.kind].is_statement):
        raise InputError(
            f"A {record.kind} cannot be pinned. State it with `remember(pinned=True)` instead."
        )
    if pinned and record.valid_until and record.valid_until <= now():
        raise InputError("That memory is closed. Pin what took its place, or `undo` first.")
    record.pinned = pinned
    _note_the_edit(record)
    return Changes(updated=[record])


def expire(user: UserStore, record: Record, ttl: timedelta | float | None) -> Changes:
    record.expires_at = intake.expiry(now(), ttl)
    _note_the_edit(record)
    if KINDS[record.kind].lasts:
        Details(record).own_expiry = True
    if not record.expires_at:
        return Changes(updated=[record])
    # What expires must not live on in a summary. The next `maintain` makes one without it.
    ending = {record.id: record}
    for summary in user.memories():
        if summary.kind == "summary" and not ending.keys().isdisjoint(summary.sources):
            end = min(summary.expires_at or record.expires_at, record.expires_at)
            ending[summary.id] = summary.model_copy(update={"expires_at": end})
    return Changes(updated=[*ending.values()])


def _note_the_edit(record: Record) -> None:
    """`reextract` replaces what a model made, unless a person has touched it since."""
    if record.made_by:
        Details(record).edited = True
