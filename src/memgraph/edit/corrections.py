"""Correcting a memory that was never right."""

import logging
from dataclasses import dataclass
from datetime import datetime

from memgraph.core.errors import InputError
from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Dates, Details, FilePassage, Statement, stored_types
from memgraph.core.records import Record, close, new_id, now
from memgraph.core.text.dates import Period
from memgraph.edit import rewording
from memgraph.edit.closings import Memories, displaced_by, refuse_if_not_endable
from memgraph.edit.objects import new_object
from memgraph.store.protocol import Changes
from memgraph.write.extraction import timing

logger = logging.getLogger("memgraph")

Triple = tuple[str, str, str]

_DATES = tuple(stored_types(Dates))


@dataclass(frozen=True)
class Correction:
    """The right wording, and whatever the caller gave beside it."""

    text: str
    triple: Triple | None = None
    timestamp: datetime | None = None
    days: Period | None = None


def correct(memories: Memories, wrong: Record, given: Correction) -> Changes:
    """The old wording was never right, so the new one takes over its whole time."""
    _refuse_if_not_correctable(wrong)
    right = _reworded(wrong, given.text)
    left_behind = []
    if not _carry_triple(wrong, right, given):
        left_behind.append("triple")
    if not _carry_dates(wrong, right, given):
        left_behind.append("dates")
    if left_behind:
        Details(right).not_carried = left_behind
    if _substance(right) == _substance(wrong):
        return Changes(updated=[wrong])
    moved = right.timestamp != wrong.timestamp
    if moved and right.valid_until and right.valid_until < right.timestamp:
        raise InputError(
            f"That memory ended on {right.valid_until.date()}, so it cannot begin later.",
            "timestamp",
        )
    if left_behind:
        logger.warning("%s", notice(right))
    earlier = hand_over(memories, wrong, right)
    close(wrong, wrong.timestamp, right, "corrected")
    return Changes(added=[right], updated=[wrong, *earlier])


def postpone(old: Record, days: Period) -> Changes:
    """Its day was right until now, so both stay in its history."""
    refuse_if_not_endable(old)
    if not KINDS[old.kind].plan or Statement(old).repeats:
        raise InputError("Only a task or a plan that does not recur can be postponed.", "reason")
    moment = now().astimezone(old.timestamp.tzinfo)
    fresh = {"id": new_id(), "timestamp": moment, "recorded_at": now(), "conflicts_with": []}
    # It rests on this call, as its messages tell of the old day.
    new = old.model_copy(deep=True, update=fresh | {"sources": [f"call:{new_id()}"], "quotes": {}})
    noted = Statement(new)
    del noted.affirmed, noted.undone
    _set_days(new, days)
    return Changes(added=[new], updated=[close(old, max(moment, old.timestamp), new, "postponed")])


def _reworded(old: Record, text: str) -> Record:
    """A copy that rests on the caller's own word, and no longer on a message or a model."""
    fresh: dict[str, object] = {
        "id": new_id(),
        "text": text,
        "recorded_at": now(),
        "sources": [f"call:{new_id()}"],
        "quotes": {},
        "claimed_by": None,
        "confidence": None,
        "made_by": None,
        "conflicts_with": [],
    }
    new = old.model_copy(deep=True, update=fresh)
    noted = Statement(new)
    del noted.entities, noted.not_carried, noted.undone  # they are about the old wording
    return new


def notice(corrected: Record) -> str | None:
    """What to tell whoever made a correction that lost its triple or its dates."""
    if not (parts := Details(corrected).not_carried):
        return None
    return (
        f"The new wording does not make its {' and '.join(parts)} plain, so the memory has none. "
        f"Correct {corrected.id} again, and give what is missing."
    )


def _refuse_if_not_correctable(wrong: Record) -> None:
    if why := KINDS[wrong.kind].not_correctable:
        raise InputError(why)
    if wrong.from_file:
        raise InputError(f"That comes from {FilePassage(wrong).file}. Edit the file, and sync.")
    if wrong.reason == "corrected":
        raise InputError(
            f"That memory was already corrected. Correct {wrong.superseded_by} instead."
        )


def _substance(record: Record) -> tuple[object, ...]:
    """What a correction can change. Saying somebody else's claim makes it the user's word."""
    triple = record.subject, record.predicate, record.object
    return record.text, triple, record.timestamp, _dates(record.details), record.claimed_by


def _carry_triple(wrong: Record, right: Record, given: Correction) -> bool:
    """Give `right` its triple. False if the old one had to be dropped, with none in its place."""
    if given.triple:
        right.subject, right.predicate, right.object = given.triple
    elif wrong.object and right.text != wrong.text:
        right.object = new_object(wrong, right.text)
        if not right.object:  # the triple may be the very mistake
            right.subject = right.predicate = None
            return False
    return True


def _carry_dates(wrong: Record, right: Record, given: Correction) -> bool:
    """Give `right` its dates. False if the old ones had to be dropped, with none in their place."""
    carried = True
    today = now().astimezone(wrong.timestamp.tzinfo).date()
    if given.days:
        _set_days(right, given.days)
    elif _is_dated(wrong) and rewording.dates_differ(wrong.text, right.text, today):
        days = rewording.new_days(wrong, right.text, today)
        _set_days(right, days)
        carried = bool(days) or not (Dates(wrong).when or Dates(wrong).since)
    if given.timestamp:
        right.timestamp = given.timestamp
        del Dates(right).since, Dates(right).undated
        carried = True
    return carried


def same_dates(first: Record, second: Record) -> bool:
    return _dates(first.details) == _dates(second.details)


def _dates(details: dict[str, object]) -> dict[str, object]:
    return {name: value for name, value in details.items() if name in _DATES}


def _is_dated(record: Record) -> bool:
    kind = KINDS[record.kind]
    return kind.merge == "occurrence" or kind.plan or bool(_dates(record.details))


def _set_days(record: Record, days: Period | None) -> None:
    # A plan or a state keeps the time at which it was told. Anything else moves to its date.
    said, kind, noted = record.timestamp, KINDS[record.kind], Statement(record)
    if noted.agreed:
        said = datetime.fromisoformat(noted.agreed)
    if days and not (kind.lasts or kind.plan or noted.repeats):
        said = now().astimezone(record.timestamp.tzinfo)
    times = timing.as_given(record.kind, days, said, noted.repeats if days else None)
    if "repeats" not in times["details"]:
        del noted.repeats, noted.settled
    kept = {name: value for name, value in record.details.items() if name not in _DATES}
    record.details = kept | _dates(times["details"])
    record.timestamp = times["timestamp"]
    if "expires_at" in times:
        record.expires_at = times["expires_at"]
        del Details(record).own_expiry


def hand_over(memories: Memories, old: Record, new: Record) -> list[Record]:
    """What the old wording replaced is now replaced by the new, and ends when that begins."""
    replaced = displaced_by(memories, old)
    for record in replaced:
        record.superseded_by = new.id
        if record.valid_until == old.timestamp:
            if new.timestamp < record.timestamp:
                raise InputError(
                    f"It replaced a memory of {record.timestamp.date()}, so it cannot begin "
                    f"earlier. Correct {record.id} first.",
                    "timestamp",
                )
            record.valid_until = new.timestamp
    return replaced
