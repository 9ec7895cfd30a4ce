"""Which decision an `undo` takes back, from any id of a history."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from typing import NamedTuple

from memgraph.core.errors import InputError
from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Details, Statement, UndoStep
from memgraph.core.records import Record, close, now
from memgraph.edit import closings, corrections
from memgraph.edit.closings import Memories
from memgraph.store.protocol import Changes


class Decision(NamedTuple):
    at: datetime
    take_back: Callable[[], list[Record]]  # gives what it changed, the one to show first


def undo(memories: Memories, record: Record) -> Changes:
    """Bring back a closed memory. For an open one, take back the latest decision that it is in."""
    if record.kind == "forget_request" and not record.valid_until:  # what it hid is shown again
        return Changes(updated=[close(record, now(), None, "retired")])
    latest = closings.latest_wording(memories, record)
    if latest is not record:
        wanted = _one_further_back(memories, latest, record) or record
        return Changes(updated=_reword(memories, _copy(latest), wanted, asked_of=record))
    if record.valid_until or record.conflicts_with:
        return Changes(updated=closings.reopen(memories, record))
    decision = max(_decisions(memories, record), key=lambda own: own.at, default=None)
    if not decision:
        raise InputError(
            "There is nothing to undo: nothing has closed or disputed that memory, and it took the "
            "place of no other. To bring back a later wording, give its id, which `history` shows."
        )
    return Changes(updated=decision.take_back())


def _decisions(memories: Memories, record: Record) -> Iterator[Decision]:
    """Those that can be taken back by the id of a memory that is open and undisputed."""
    if earlier := _earlier_wording(memories, record):
        yield Decision(record.recorded_at, partial(_reword, memories, record, earlier, record))

    doubters = [
        _copy(own)
        for own in memories.values()
        if record.id in own.conflicts_with and own.is_current()
    ]
    if others := closings.displaced_by(memories, record) + doubters:
        at = max(own.closed_at or own.recorded_at for own in others)
        yield Decision(at, partial(_for_each, closings.reopen, memories, others))

    if step := closings.last_reopening(record):
        yield Decision(_time(step), partial(closings.close_again, memories, record))

    for day, noted_at in Statement(record).settled.items():
        yield Decision(datetime.fromisoformat(noted_at), partial(_unsettle, record, day))

    reopened = {
        own.id: step
        for own in memories.values()
        if (step := closings.last_reopening(own)) and _was_against(memories, step, record)
    }
    if reopened:
        copies = [_copy(memories[id]) for id in reopened]
        at = max(map(_time, reopened.values()))
        yield Decision(at, partial(_for_each, closings.close_again, memories, copies))


def _unsettle(series: Record, day: str) -> list[Record]:
    noted = Statement(series)
    noted.settled = {other: at for other, at in noted.settled.items() if other != day}
    return [series]


def _was_against(memories: Memories, step: UndoStep, record: Record) -> bool:
    """Whether the step took back a replacement by that memory, or a dispute with it."""
    successor = memories.get(step["superseded_by"] or "")
    if successor and step["reason"] in closings.DISPLACED:
        return closings.latest_wording(memories, successor).id == record.id
    return record.id in step["conflicts_with"]


def _for_each(
    change: Callable[[Memories, Record], list[Record]], memories: Memories, records: list[Record]
) -> list[Record]:
    distinct = {record.id: record for record in records}.values()
    return [changed for record in distinct for changed in change(memories, record)]


def _one_further_back(memories: Memories, latest: Record, asked_of: Record) -> Record | None:
    """The same call again goes on through the wordings, rather than flip between two."""
    steps = Details(latest).undone
    repeated = steps and steps[-1].get("asked_of") == asked_of.id
    return _earlier_wording(memories, latest) if repeated else None


def _earlier_wording(memories: Memories, record: Record) -> Record | None:
    """A copy of the one that it corrected: the first to give way to it, as an undo adds more."""
    gave_way: list[tuple[datetime, str]] = []
    for own in memories.values():
        if own.recorded_at >= record.recorded_at:
            continue
        if own.reason == "corrected" and own.superseded_by == record.id:
            gave_way.append((own.closed_at or record.recorded_at, own.id))
        for step in Details(own).undone:
            if step["reason"] == "corrected" and step["superseded_by"] == record.id:
                gave_way.append((datetime.fromisoformat(step["closed_at"] or step["at"]), own.id))
    return _copy(memories[min(gave_way)[1]]) if gave_way else None


def _reword(memories: Memories, latest: Record, wanted: Record, asked_of: Record) -> list[Record]:
    """Put another wording in the place of the latest."""
    closings.note_undone(wanted)["asked_of"] = asked_of.id
    if wanted.reason == "corrected":
        _take_over_standing(latest, wanted)
    else:
        wanted.valid_until = wanted.closed_at = wanted.superseded_by = wanted.reason = None
        wanted.conflicts_with = []
    earlier = corrections.hand_over(memories, latest, wanted)
    return [wanted, close(latest, latest.timestamp, wanted, "corrected"), *earlier]


def _take_over_standing(latest: Record, wanted: Record) -> None:
    """Only the wording is taken back. A pin, an expiry or a later closing still stands."""
    for name in (*closings.CLOSURE, "pinned"):
        setattr(wanted, name, getattr(latest, name))
    ours, theirs = Statement(wanted), Statement(latest)
    del ours.fulfilled, ours.due_to_close
    if theirs.fulfilled:
        ours.fulfilled = True
    if theirs.due_to_close:
        ours.due_to_close = theirs.due_to_close
    came_of_its_dates = KINDS[latest.kind].lasts and not theirs.own_expiry
    if corrections.same_dates(latest, wanted) or not came_of_its_dates:
        wanted.expires_at = latest.expires_at
        del ours.own_expiry
        if theirs.own_expiry:
            ours.own_expiry = True


def _time(step: UndoStep) -> datetime:
    return datetime.fromisoformat(step["at"])


def _copy(record: Record) -> Record:
    return record.model_copy(deep=True)
