"""The kinds of memory. All share one table; a kind only declares how it behaves.

To add one, add it to `KINDS`. The rest of the code asks for a kind's traits, and uses a kind's name
only to make or find its own records, as the code for skills does with cases.
"""

import math
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Literal

from memgraph.core import payloads
from memgraph.core.payloads import OnConflict as OnConflict

if TYPE_CHECKING:  # the command's help imports this module, and must be instant
    from pydantic import BaseModel

Category = Literal["knowledge", "preference", "error", "timeline", "tool"]
Mode = Literal["keyword", "vector", "graph", "hybrid", "agentic", "auto"]
Guards = Literal["structural", "strict"]


@dataclass(frozen=True)
class Kind:
    """The traits of one kind of memory. The defaults make a record that is only kept and found."""

    # The payload.
    details: type[payloads.Details] = payloads.Details
    schema: "type[BaseModel] | None" = None  # extraction fills it in, as it does an application's

    # Where it comes from.
    explicit: bool = False  # `remember` may store it
    verbatim: bool = False  # somebody's words as they were given, and no model's wording
    retells: Literal["talk", "tasks"] | None = None  # it is made from other records, in other words
    outlasts_rereading: bool = False  # reading talk again would not make it anew, so it stays
    not_correctable: str | None = None  # why `correct` refuses it, and what to do instead

    # The merge rule. A claim can be repeated or contradicted, and an occurrence only repeated, on
    # the same date. Fields update the record that has the same key.
    merge: Literal["claim", "occurrence", "fields", "never"] = "never"
    order: bool = False  # it will be obeyed, so only the user gives it, and only its like ends it

    # The lifetime.
    half_life: float = math.inf  # days until the `recent` signal halves
    lasts: timedelta | None = None  # it passes: after this long, if extraction finds no end date
    plan: bool = False  # it tells of what is still to come

    # The rendering.
    heading: str | None = None  # in the Markdown export, which leaves out a kind that has none
    daily: bool = False  # there, it goes in its day's log
    profile: Literal["traits", "states"] | None = None  # its part of the profile and the briefing

    @property
    def is_statement(self) -> bool:
        """It says one thing, and stands for as long as a source still says that."""
        return self.merge != "never"

    @property
    def happens_once(self) -> bool:
        """It tells of one occasion, so its date is part of what it says."""
        return self.merge == "occurrence"

    @property
    def holds_from_its_date(self) -> bool:
        """Dated ahead, it is not true yet. A plan is live from when it is made."""
        return self.merge == "claim" and not self.plan


# Every kind that an application declares with `schemas`.
APPLICATION = Kind(
    payloads.Fields,
    merge="fields",
    not_correctable="Its text is made from its fields. Add a message that gives the right value.",
    heading="Records",
)
_FROM_OUTCOMES = "Cases and skills follow from outcomes. Use `revise_case` instead."


class _Kinds(dict[str, Kind]):
    """The built-in kinds. Any other name is an application's, whose schema may be out of reach."""

    def __missing__(self, name: str) -> Kind:
        return APPLICATION


# From what was said to what is distilled: a kind retells only kinds that come before it.
KINDS = _Kinds(
    message=Kind(
        payloads.Message,
        verbatim=True,
        not_correctable="A message is kept as it was said. Correct a memory made from it instead.",
        half_life=30,
        heading="Conversation",
        daily=True,
    ),
    note=Kind(payloads.StoreItem, explicit=True, verbatim=True, heading="Notes", daily=True),
    case=Kind(
        payloads.Case,
        retells="tasks",
        not_correctable=_FROM_OUTCOMES,
        half_life=180,
        heading="Tasks",
        daily=True,
    ),
    event=Kind(
        payloads.Statement,
        explicit=True,
        merge="occurrence",
        half_life=90,
        heading="Events",
        daily=True,
    ),
    episode=Kind(
        payloads.Episode,
        explicit=True,
        retells="talk",
        half_life=60,
        heading="Episodes",
        daily=True,
    ),
    skill=Kind(
        payloads.Skill,
        retells="tasks",
        outlasts_rereading=True,
        not_correctable=_FROM_OUTCOMES,
        heading="Skills",
    ),
    scene=Kind(payloads.Scene, retells="talk", half_life=180, heading="Digest"),
    summary=Kind(
        payloads.Summary,
        retells="talk",
        outlasts_rereading=True,
        half_life=365,
        heading="Summaries",
        daily=True,
    ),
    task=Kind(payloads.Statement, explicit=True, merge="claim", plan=True, heading="Tasks to do"),
    foresight=Kind(
        payloads.Statement,
        explicit=True,
        merge="claim",
        lasts=timedelta(days=90),
        plan=True,
        heading="Coming up",
    ),
    state=Kind(
        payloads.Statement,
        explicit=True,
        merge="claim",
        half_life=7,
        lasts=timedelta(days=14),
        heading="For now",
        profile="states",
    ),
    fact=Kind(payloads.Statement, explicit=True, merge="claim", heading="Facts", profile="traits"),
    instruction=Kind(
        payloads.Statement, explicit=True, merge="claim", order=True, heading="Instructions"
    ),
    forget_request=Kind(
        payloads.ForgetRequest,
        not_correctable="A request to forget can be carried out with `forget`, or undone.",
    ),
)

# The kinds that a new memory can repeat or overturn by what its words mean.
MERGING = [name for name, kind in KINDS.items() if kind.merge in ("claim", "occurrence")]

# In days. A category overrides the kind: a taste or a past mistake matters as much years later.
HALF_LIVES: dict[Category, float] = {
    "knowledge": math.inf,
    "preference": math.inf,
    "error": math.inf,
    "timeline": 180,
    "tool": 365,
}
