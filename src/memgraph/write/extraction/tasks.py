"""What code makes of a model's word on tasks, so that none is lost or doubled by a slip."""

from collections.abc import Iterator

from memgraph.core import commitments
from memgraph.core.commitments import ASSISTANT, SOMEONE_ELSE
from memgraph.core.kinds import KINDS
from memgraph.core.language import ANY, fold
from memgraph.core.payloads import Statement
from memgraph.core.records import Record
from memgraph.models.numbering import by_number
from memgraph.write.proposals.pairs import How
from memgraph.write.proposals.replies import Item


def owed_by(item: Item, text: str) -> str:
    """A name counts only if the text has it, so that erasing the one erases the other."""
    name = " ".join((item.owed_by or "").split())
    if item.kind != "task" or not name or fold(name) in ANY.user_names:
        return ""
    if fold(name) == ASSISTANT:
        return ASSISTANT
    return name if fold(name) in fold(text) else SOMEONE_ELSE


def tells_of_a_promise(item: Item, known: list[Record]) -> bool:
    """It makes or keeps one. There the assistant speaks for itself, even if it names the user."""
    if item.kind == "task":
        return owed_by(item, "") == ASSISTANT
    changed = _changed(item, known, "fulfils")
    return item.kind == "event" and any(map(commitments.is_promise, changed))


def moves_a_task(item: Item, known: list[Record]) -> bool:
    """A model may give a new deadline as a fact. It takes a task's place, so it is that task."""
    replaced = _changed(item, known, "replaces")
    return item.kind in (None, "fact") and any(KINDS[old.kind].owed for old in replaced)


def bearing(how: How, new: Record, old: Record) -> How | None:
    """What the new memory really does to the old. With `None`, both stand."""
    ours, theirs = Statement(new), Statement(old)
    if not (KINDS[new.kind].plan and ours.when):
        return how
    if theirs.repeats:  # one time of a series has been moved or told of, and the rest go on
        return None if how in ("replaces", "refines") else how
    has_another_day = new.kind == old.kind and ours.when != theirs.when
    if how == "repeats" and has_another_day and KINDS[old.kind].owed:
        return "replaces" if theirs.when else "refines"
    return how


def _changed(item: Item, known: list[Record], how: How) -> Iterator[Record]:
    named = (by_number(known, own.id) for own in item.changes or () if own.how == how)
    return filter(None, named)
