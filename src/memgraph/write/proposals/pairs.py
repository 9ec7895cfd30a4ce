"""A new memory beside a stored one, and what has been decided about the two."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from memgraph.core import commitments
from memgraph.core.kinds import KINDS
from memgraph.core.language import words
from memgraph.core.payloads import Dates, SharedLesson
from memgraph.core.records import Record, last_affirmed

How = Literal["repeats", "refines", "replaces", "ends", "fulfils", "cancels", "doubts"]
Verdict = Literal["same", "conflict", "doubt", "compatible"]


class Link(BaseModel):
    """What the extraction call said that a new memory does to one that it was shown."""

    new: str
    old: str
    how: How
    still_true: str | None = None


class Remark(BaseModel):
    """What a message of the user's says of a task that it follows."""

    task: str
    message: str
    expires_at: datetime | None = None  # the message's
    outcome: str = ""  # empty if it is no feedback
    quote: str = ""
    lesson: str = ""
    shared: SharedLesson | None = None


class Review(BaseModel):
    """What extraction has already settled, so that consolidation need not ask again."""

    shown: list[str] = Field(default_factory=list)  # the stored memories that the model saw
    compared: list[str] = Field(default_factory=list)  # the new ones that it held against them
    links: list[Link] = Field(default_factory=list)
    outdated: list[str] = Field(default_factory=list)  # what an earlier reading made of this talk
    remarks: list[Remark] = Field(default_factory=list)


class Pair(BaseModel):
    """`matching` makes it, `comparing` and `judging` give it a verdict, and `ledger` applies it."""

    new: Record
    old: Record  # known before the new one, though it may have been said later
    closeness: float  # from about 0 for unrelated texts to 1
    same_subject: bool | None  # None: one of them names no subject
    same_object: bool
    keyed: bool = False  # two values of a predicate that usually has one
    verdict: Verdict | None = None
    decided_by: Literal["words", "subject", "key", "model"] | None = None
    how: How | None = None  # set only where the verdict is the extraction call's
    still_true: str | None = None  # the part of the earlier one that a conflict leaves standing

    @property
    def in_order(self) -> tuple[Record, Record]:
        """The one that was said earlier, and the one that was said later."""
        if last_affirmed(self.new) < last_affirmed(self.old):
            return self.new, self.old
        return self.old, self.new

    @property
    def comparable(self) -> bool:
        """Only like can repeat like: a run on Monday is not the run on Friday."""
        alike = self.new.kind == self.old.kind and when(self.new) == when(self.old)
        return alike and commitments.are_one_series(self.new, self.old)

    @property
    def can_conflict(self) -> bool:
        """What happened stays so, and a plan does not change what is true today."""
        earlier, later = (KINDS[record.kind] for record in self.in_order)
        if earlier.order:  # a fact that an agent saves must not withdraw one
            return later.order
        only_passing = later.lasts and not earlier.lasts
        return earlier.merge == "claim" and not only_passing

    @property
    def share_a_source(self) -> bool:
        """What one message says is taken to hold together."""
        return not set(self.new.sources).isdisjoint(self.old.sources)

    def for_prompt(self) -> dict[str, str]:
        earlier, later = self.in_order
        return {"earlier": _dated(earlier), "later": _dated(later)}


def when(record: Record) -> str | None:
    """The days that it tells of. An event that names none is taken to be of its own day."""
    days = Dates(record).when
    if not days and KINDS[record.kind].happens_once:
        return str(record.timestamp.date())
    return days or None


def predicate_key(predicate: str | None) -> str:
    """One spelling for a predicate: "Works at" is "works_at"."""
    return "_".join(words(predicate or ""))


def _dated(record: Record) -> str:
    return f"{record.text} [{days}]" if (days := Dates(record).when) else record.text
