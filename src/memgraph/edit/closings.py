"""Ending a memory, reopening one, and closing it again as it was.

Each reopening is noted as a step in its `undone`, with all that is needed to take it back.
These functions change the record that they are given, and return copies of any others.
"""

from collections.abc import Mapping
from datetime import date, datetime
from typing import cast

from memgraph.core import commitments
from memgraph.core.errors import InputError
from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Closure, Details, FilePassage, Statement, StoreItem, UndoStep
from memgraph.core.records import BY_NAME, ENDINGS, Ending, Reason, Record, close, closing_time, now
from memgraph.store.protocol import Changes

Memories = Mapping[str, Record]  # all of one user's, by id

CLOSURE = tuple(Closure.__annotations__)
DISPLACED = ("replaced", "contradicted", *BY_NAME)  # an ending has a successor if talk told of it


def end(memories: Memories, record: Record, reason: Ending, today: date) -> Changes:
    """It held until now. Its words and its history stay."""
    refuse_if_not_endable(record)
    if reason == "done" and Statement(record).repeats and (day := _time_done(record, today)):
        commitments.settle(record, day)  # to do what recurs is to do it once
        return Changes(updated=[record])
    if record.valid_until:
        due = record.model_dump(mode="json", include=set(CLOSURE))
        Details(record).due_to_close = cast(Closure, due)
    close(record, now(), None, reason)
    return Changes(updated=[record, *_call_off(memories, record)])


def _time_done(series: Record, today: date) -> date | None:
    """The time meant or, if that is done already, the next."""
    day = commitments.time_meant(series, today)
    return commitments.due(series, today) if str(day) in Statement(series).settled else day


def reopen(memories: Memories, record: Record) -> list[Record]:
    """Take back what closed or disputed it."""
    was_ended = record.reason in ENDINGS
    step, noted = note_undone(record), Statement(record)
    if noted.fulfilled:
        step["fulfilled"] = True
    if due := noted.due_to_close:
        step["due_to_close"] = due
    del noted.fulfilled, noted.due_to_close
    record.valid_until = record.closed_at = record.superseded_by = record.reason = None
    record.conflicts_with = []
    if not was_ended:
        return [record]
    if due:
        _close_as(memories, record, due)
    reprieved = [
        own.model_copy(deep=True)
        for own in memories.values()
        if (last := last_reopening(own)) and last.get("called_off") == record.id
    ]
    return [record, *(changed for own in reprieved for changed in close_again(memories, own))]


def close_again(memories: Memories, record: Record) -> list[Record]:
    """Take back its last reopening, and leave no note of that."""
    step, noted = last_reopening(record), Statement(record)
    assert step
    noted.undone = [own for own in noted.undone if own is not step]
    if not noted.undone:
        del noted.undone
    if "fulfilled" in step:
        noted.fulfilled = step["fulfilled"]
    if "due_to_close" in step:
        noted.due_to_close = step["due_to_close"]
    rivals = [id for id in step["conflicts_with"] if id in memories]
    record.conflicts_with = list(dict.fromkeys(record.conflicts_with + rivals))
    if step["reason"] or step.get("valid_until"):
        _close_as(memories, record, step)
    return [record, *(_call_off(memories, record) if record.reason in ENDINGS else ())]


def note_undone(record: Record) -> UndoStep:
    """Note how it stands, before that is taken back."""
    step = cast(UndoStep, record.model_dump(mode="json", include={*CLOSURE, "conflicts_with"}))
    step["at"] = now().isoformat()
    Details(record).undone = [*Details(record).undone, step]
    return step


def last_reopening(record: Record) -> UndoStep | None:
    """The step that can be taken back, if nothing has closed it since."""
    if record.valid_until:
        return None
    steps = [step for step in Details(record).undone if not _chose_a_wording(step)]
    return steps[-1] if steps else None


def displaced_by(memories: Memories, record: Record) -> list[Record]:
    """Copies of those whose place it took."""
    return [
        own.model_copy(deep=True)
        for own in memories.values()
        if own.superseded_by == record.id and own.reason in DISPLACED
    ]


def latest_wording(memories: Memories, record: Record) -> Record:
    """The end of the chain of corrections and revisions that leads on from it."""
    latest, seen = record, {record.id}
    while latest.reason in ("corrected", "revised") and latest.superseded_by not in seen:
        if not (following := memories.get(latest.superseded_by or "")):
            break
        latest = following
        seen.add(latest.id)
    return latest


def _chose_a_wording(step: UndoStep) -> bool:
    return step["reason"] in ("corrected", "revised") and bool(step["superseded_by"])


def _close_as(memories: Memories, record: Record, closure: Closure) -> None:
    """What closed it may have been corrected since, or erased."""
    first = memories.get(closure["superseded_by"] or "")
    successor = latest_wording(memories, first) if first else None
    noted = closure.get("valid_until")
    if noted and successor is first:
        until = datetime.fromisoformat(noted)
    elif successor and closure["reason"] in DISPLACED:
        until = max(successor.timestamp, record.timestamp)
    else:
        until = datetime.fromisoformat(noted) if noted else record.timestamp
    close(record, until, successor, cast(Reason, closure["reason"]))  # an import may give none
    if closure["closed_at"]:
        record.closed_at = datetime.fromisoformat(closure["closed_at"])


def _call_off(memories: Memories, ended: Record) -> list[Record]:
    """A move that is cancelled before its day leaves the old home standing."""
    reprieved = []
    if ended.valid_until and ended.valid_until < ended.timestamp:
        for own in displaced_by(memories, ended):
            rivals = own.conflicts_with
            reprieved += reopen(memories, own)
            own.conflicts_with = rivals
            Details(own).undone[-1]["called_off"] = ended.id
    return reprieved


def refuse_if_not_endable(record: Record) -> None:
    kind = KINDS[record.kind]
    if record.kind == "message":
        raise InputError(
            "A message cannot be ended, since it was said. End a memory made from it, "
            "which `explain` lists, or `forget` it."
        )
    if record.kind == "forget_request":
        raise InputError("A request to forget can be carried out with `forget`, or undone.")
    if not (kind.explicit or kind.is_statement):
        raise InputError(f"A {record.kind} follows from other records, and cannot be ended.")
    if record.from_file:
        raise InputError(f"That comes from {FilePassage(record).file}. Edit the file, and sync.")
    if StoreItem(record).key:
        raise InputError("That is an item of `MemoryStore`. Delete it there.")
    is_due_to_close = (
        record.reason in DISPLACED and record.valid_until and record.valid_until > now()
    )
    if (closed := closing_time(record)) and not is_due_to_close:
        successor = f" {record.superseded_by} took its place." if record.superseded_by else ""
        raise InputError(
            f"That memory is already closed ({record.reason} on {closed.date()}).{successor} "
            "`undo` reopens it."
        )
