"""What became of a message, or why a memory stands as it does."""

from collections.abc import Callable
from datetime import date

from memgraph.core import commitments
from memgraph.core.errors import NotFoundError
from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Dates
from memgraph.core.records import Reason, Record, closing_time, now
from memgraph.core.results import Explanation
from memgraph.recall import review
from memgraph.store.protocol import Reading
from memgraph.store.user import UserStore

Verdict = tuple[str, str]  # the outcome, and the same in sentences

_CLOSED: dict[Reason | None, str] = {
    "replaced": "A later memory took its place on {day}",
    "postponed": "It was postponed on {day}",
    "contradicted": "A later memory says that it stopped being true on {day}",
    "corrected": "It was corrected on {day}",
    "duplicate": "On {day} it was found to repeat another memory, which now has its evidence",
    "rejected": "It was turned away on {day}, since it contradicts another memory",
    "revised": "On {day} a newer version, or a new reading of its messages, took its place",
    "retired": "It was closed on {day}, since what it came from is gone or has changed",
    "withdrawn": "It was withdrawn on {day}, when its conversation took another branch",
    "ended": "It was ended on {day}",
    "done": "It was done on {day}",
    "cancelled": "It was cancelled on {day}",
    None: "It was closed on {day}",
}


def explain(
    user: UserStore, id: str, has_model: bool, show: Callable[[list[Record]], list[Record]] = list
) -> Explanation:
    """`show` gives what the caller may see of some records."""
    if not (found := user.get([id])):
        raise NotFoundError(
            f"This user has no record with the id {id!r}. `list` shows the ids.", "id"
        )
    (record,) = show(found)
    with user.index() as index:
        hidden, span = index.is_hidden(record), index.timeline.spans[id]
        made = [own.model_copy(deep=True) for own in index.memories.values() if id in own.sources]
    told = Explanation(record=record, outcome="", reason="", sources=show(user.get(record.sources)))
    if record.is_source and not record.valid_until:
        readings = user.storage.records.readings(user.owner, id)
        told.memories = show(made)
        for reading in readings:
            told.refused += reading.refused
        told.outcome, told.reason = _waiting(user, record, span, has_model) or _read(told, readings)
    else:
        told.memories = show([own for own in review.history(user, id) if own.id != id])
        told.outcome, told.reason = _standing(record, told.memories, user.today())
    if record.archived_at:
        told.reason += " It is archived, so only a read that includes the archive finds it."
    if hidden and record.kind != "forget_request":
        told.outcome = "hidden"
        told.reason = "The user asked for it to be forgotten, so it is left out of every recall."
    return told


def _waiting(user: UserStore, message: Record, span: range, has_model: bool) -> Verdict | None:
    """Why a message has not been read yet, if it has not. `span` numbers its passages."""
    for stretch in user.unread():
        covered = stretch.cursor < span[-1] and span[0] <= stretch.last
        if stretch.session_id != message.session_id or not covered:
            continue
        if stretch.error:
            return (
                "failed",
                f"Reading its conversation failed; `flush` tries again. {stretch.error}",
            )
        if not has_model:
            return (
                "waiting",
                "It can be searched. Memories are drawn from it once a chat model is named.",
            )
        return (
            "waiting",
            "It can be searched, and is read once its conversation pauses, or at `flush`.",
        )
    return None


def _read(told: Explanation, readings: list[Reading]) -> Verdict:
    """What extraction made of a message."""
    readers = ", ".join(sorted({_model(own.made_by) for own in readings if own.made_by}))
    kept = [own for own in told.memories if not KINDS[own.kind].retells]
    refusals = ""
    if refused := len(told.refused):
        refusals = f" {_so_many(refused, 'proposal was', 'proposals were')} checked and refused."
    if kept:
        return (
            "extracted",
            f"{_so_many(len(kept), 'memory rests', 'memories rest')} on it.{refusals}",
        )
    if told.record.role == "system":
        return "not_read", "A system message can be searched, and no memory is drawn from it."
    if not readings:
        return (
            "read",
            "No memory rests on it. It was read before it was imported, so no more is known.",
        )
    if all(reading.outcome == "hidden" for reading in readings):
        return "hidden", "The user asked for words of it to be forgotten, and no model read those."
    if any(reading.outcome == "declined" for reading in readings):
        return "declined", "What was drawn from it was not approved, and so was not stored."
    if not readers:
        return "small_talk", "The user said only pleasantries here, so no model was asked."
    if told.refused:
        return "refused", f"The model {readers} read it, and nothing was stored.{refusals}"
    return "nothing_worth_keeping", f"The model {readers} read it, and found nothing to keep."


def _closing(record: Record, history: list[Record], day: date) -> str:
    if record.kind == "forget_request" and record.reason == "retired":
        return f"The request was taken back on {day}, so what it names is shown again."
    successor = next((own for own in history if own.id == record.superseded_by), None)
    by = f": {successor.text}" if successor else "."
    if record.is_current():
        return f"It holds until {day}" + (f", when this takes its place{by}" if successor else by)
    if successor and successor.text == record.text:
        by = f". {_beside_the_words(record, successor)}".strip()
    return _CLOSED[record.reason].format(day=day) + by


def _beside_the_words(old: Record, new: Record) -> str:
    """What differs between two that read the same, if it is a date."""
    if Dates(new).when not in ("", Dates(old).when):
        return f"Its date is now {Dates(new).when}."
    if old.reason == "corrected" and new.timestamp.date() != old.timestamp.date():
        return f"Its date is now {new.timestamp.date()}."
    return ""


def _standing(record: Record, history: list[Record], today: date) -> Verdict:
    """Why a memory is closed, in doubt or current."""
    if closed := closing_time(record):
        return record.reason or "closed", _closing(record, history, closed.date())
    if record.kind == "forget_request":
        advice = (
            "What it names is hidden. `forget` with this id erases that; `undo` shows it again."
        )
        return "awaiting_erasure", advice
    if record.expires_at and record.expires_at <= now():
        return "expired", f"It ran out on {record.expires_at.date()}."
    if record.timestamp > now():
        return "upcoming", f"It holds from {record.timestamp.date()}."
    if commitments.is_overdue(record, today):
        return (
            "overdue",
            f"It was due on {commitments.due(record, today)}, and nobody has ended it.",
        )
    for rival in history:
        linked = rival.id in record.conflicts_with or record.id in rival.conflicts_with
        if linked and rival.is_current():
            return "disputed", f"It may conflict with another, and both are kept: {rival.text}"
    if record.claimed_by:
        return "claimed", f"It is the {record.claimed_by}'s claim, and not the user's own word."
    origin = f"The model {_model(record.made_by)} wrote it" if record.made_by else "It was stored"
    return "current", f"{origin} on {record.recorded_at.date()}, and nothing has closed it."


def _model(made_by: str) -> str:
    """Its name, without the version of the prompt."""
    return made_by.rpartition(" ")[0] or made_by


def _so_many(count: int, one: str, several: str) -> str:
    return f"{count:,} {one if count == 1 else several}"
