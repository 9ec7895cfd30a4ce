"""The kinds of memory. All share one table; a kind only declares how it behaves.

To add one, add it to `KINDS`. The rest of the code asks for a kind's traits, and uses a kind's name
only to make or find its own records, as the code for skills does with cases.
"""

import math
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Literal, NotRequired

from typing_extensions import TypedDict

if TYPE_CHECKING:  # the command's help imports this module, and must be instant
    from pydantic import BaseModel

Category = Literal["knowledge", "preference", "error", "timeline", "tool"]
OnConflict = Literal["supersede", "keep_both", "reject"]
Mode = Literal["keyword", "vector", "graph", "hybrid", "agentic", "auto"]
Placement = Literal["user", "system"]
Guards = Literal["structural", "strict"]

# ---- Payloads: what a record of each kind has in `details`. Days and times are ISO text.


class Details(TypedDict, total=False):
    """What memory may note on a record of any kind."""

    affirmed: list[str]  # the later times at which it was said again
    repeated_under: dict[str, dict[str, Any]]  # the metadata of those repeats, by source
    undone: list[dict[str, Any]]  # each decision on it that `undo` took back
    edited: bool  # the user has pinned it, or changed its expiry
    own_expiry: bool  # the user has set it, so it does not follow the dates
    due_to_close: dict[str, Any]  # a later closing that `end` came before, for `undo`
    not_carried: list[str]  # what a correction lost
    restored: bool  # from the archive, to which it must not go back
    outdated_reading: bool  # its messages wait to be read again
    unjudged: OnConflict  # the policy to judge it by, once the model answers again


# The two of those keys that several layers read and write.
OUTDATED_READING = "outdated_reading"
UNJUDGED = "unjudged"


# In this form because "from" is a keyword.
_Dates = TypedDict(
    "_Dates",
    {
        "when": str,  # its day, or its range of days
        "from": str,  # the two ends of a plan's or a state's range
        "until": str,
        "since": str,  # the days within which a fact became true
        "undated": bool,  # an event whose day nobody gave
    },
    total=False,
)


class Statement(Details, _Dates, total=False):
    entities: list[dict[str, Any]]  # each with its name, type and aliases
    importance: int  # from 1 to 3
    fulfilled: bool  # a plan that was carried out


class Note(Details, _Dates, total=False):
    """Only an item of `MemoryStore` has these."""

    key: str
    namespace: list[str]
    name: str
    value: dict[str, Any]
    ttl: float | None  # in minutes
    created: str


class FilePassage(Details):
    """A note from a synced folder."""

    folder: str
    file: str
    line: int
    version: str  # of the file
    digest: str  # of the passage
    about: NotRequired[str]  # what the file's front matter says that it is about
    dated_by_file: NotRequired[bool]  # its date is only when the file was saved


class Episode(Details, _Dates, total=False):
    title: str
    where: str
    who: list[str]
    credibility: str
    emotion: str
    open: str  # what was left to come back to


class Summary(Details, _Dates):
    period: Literal["day", "month", "year"]


class Step(TypedDict):
    tool: str
    parameters: list[str]
    arguments: str
    result: str
    failed: bool


class Case(Details):
    task: str  # an id that stays the same through revisions
    intent: str
    steps: list[Step]
    outcome: str
    quality: float
    reply: NotRequired[str]
    feedback: NotRequired[str]
    unreviewed: NotRequired[bool]  # the model has yet to weigh the feedback


class Skill(Details):
    title: str
    use_when: str
    steps: list[str]
    pitfalls: list[str]
    version: int
    maturity: float
    tasks: NotRequired[list[str]]  # those of its cases
    basis: NotRequired[dict[str, Any] | None]  # the outline that the model reworded


class Hides(TypedDict):
    """A `forgetting.Selection`, as it is stored."""

    records: list[str]
    spans: dict[str, list[list[int]]]
    stale: list[str]


class ForgetRequest(Details):
    memories: list[str]  # the ids that it names
    phrases: list[str]
    hides: NotRequired[Hides]  # worked out from those two as it is stored


class Origin(TypedDict):
    sources: list[str]  # the messages that gave a field its value
    at: str  # when the last of them was said


class Fields(Details):
    """A record of a schema. It carries all that a process without the schema needs."""

    fields: dict[str, Any]
    key_fields: list[str]
    origins: dict[str, Origin]  # by field; a default has none
    changed: NotRequired[list[str]]  # the fields to which the next version gave other values


# ---- Kinds


@dataclass(frozen=True)
class Kind:
    """The traits of one kind of memory. The defaults make a record that is only kept and found."""

    # The payload.
    details: type = Details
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
    Fields,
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
        verbatim=True,
        not_correctable="A message is kept as it was said. Correct a memory made from it instead.",
        half_life=30,
        heading="Conversation",
        daily=True,
    ),
    note=Kind(Note, explicit=True, verbatim=True, heading="Notes", daily=True),
    case=Kind(
        Case,
        retells="tasks",
        not_correctable=_FROM_OUTCOMES,
        half_life=180,
        heading="Tasks",
        daily=True,
    ),
    event=Kind(
        Statement, explicit=True, merge="occurrence", half_life=90, heading="Events", daily=True
    ),
    episode=Kind(
        Episode, explicit=True, retells="talk", half_life=60, heading="Episodes", daily=True
    ),
    skill=Kind(
        Skill,
        retells="tasks",
        outlasts_rereading=True,
        not_correctable=_FROM_OUTCOMES,
        heading="Skills",
    ),
    scene=Kind(retells="talk", half_life=180, heading="Themes"),
    summary=Kind(
        Summary,
        retells="talk",
        outlasts_rereading=True,
        half_life=365,
        heading="Summaries",
        daily=True,
    ),
    foresight=Kind(
        Statement,
        explicit=True,
        merge="claim",
        lasts=timedelta(days=90),
        plan=True,
        heading="Coming up",
    ),
    state=Kind(
        Statement,
        explicit=True,
        merge="claim",
        half_life=7,
        lasts=timedelta(days=14),
        heading="For now",
        profile="states",
    ),
    fact=Kind(Statement, explicit=True, merge="claim", heading="Facts", profile="traits"),
    instruction=Kind(Statement, explicit=True, merge="claim", order=True, heading="Instructions"),
    forget_request=Kind(
        ForgetRequest,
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
