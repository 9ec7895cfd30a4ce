"""What a record of each kind has in `details`, as typed views of that plain JSON dict.

`Case(record).steps` reads a key, assigning writes it, and `del` removes it. A field with a default
may be absent, and then reads as that default. Days and times are ISO text.
"""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, Literal, NotRequired, Protocol, get_type_hints

from typing_extensions import TypedDict

OnConflict = Literal["supersede", "keep_both", "reject"]
Ending = Literal["ended", "done", "cancelled"]  # the reasons that `end` gives
EndingOrDelay = Literal[Ending, "postponed"]  # and with a new day, one more
Reason = Literal[
    "replaced",
    "postponed",
    "contradicted",
    "corrected",
    "duplicate",
    "rejected",
    "revised",
    "retired",
    "withdrawn",
    Ending,
]


class _Record(Protocol):
    details: dict[str, Any]


class Payload:
    """Its attributes are the record's own dict, which `vars` gives. With no record, a new one."""

    def __init__(self, record: _Record | None = None) -> None:
        if record is not None:
            self.__dict__ = record.details

    def __delattr__(self, name: str) -> None:
        vars(self).pop(name.rstrip("_"), None)


def stored_types(payload: type[Payload]) -> dict[str, Any]:
    """The type under each key, as the fields of a `TypedDict`."""
    return {
        name.rstrip("_"): NotRequired[hint] if hasattr(payload, name) else hint
        for name, hint in get_type_hints(payload).items()
    }


def _under(key: str) -> Any:
    """For a key that is a keyword in Python."""
    return property(lambda own: getattr(own, key, ""), lambda own, text: setattr(own, key, text))


class Closure(TypedDict):
    """The fields of a record that say how it was closed."""

    valid_until: NotRequired[str | None]
    closed_at: str | None
    superseded_by: str | None
    reason: Reason | None


class UndoStep(Closure):
    """How a record stood, before that was taken back."""

    at: str
    conflicts_with: list[str]
    fulfilled: NotRequired[bool]  # this and the next are the details that it lost
    due_to_close: NotRequired[Closure]
    called_off: NotRequired[str]  # the successor whose cancelling reopened it
    asked_of: NotRequired[str]  # the id that was given to `undo`


class Withdrawal(TypedDict):
    """All that it takes to bring a record back, if its thread returns to its branch."""

    follows: NotRequired[str]  # for a message, the id of the one before it; empty for the first
    unread: NotRequired[bool]
    closure: NotRequired[Closure]  # for a memory, how it stood
    displaced: NotRequired[dict[str, Closure]]  # and how those stood that it had closed


class Details(Payload):
    """What memory may note on a record of any kind."""

    affirmed: Sequence[str] = ()  # the later times at which it was said again
    repeated_under: Mapping[str, dict[str, Any]] = MappingProxyType({})  # their metadata, by source
    undone: Sequence[UndoStep] = ()  # each decision on it that `undo` took back
    edited: bool = False  # the user has pinned it, or changed its expiry
    own_expiry: bool = False  # the user has set it, so it does not follow the dates
    due_to_close: Closure | None = None  # a later closing that `end` came before, for `undo`
    not_carried: Sequence[str] = ()  # what a correction lost
    restored: bool = False  # from the archive, to which it must not go back
    outdated_reading: bool = False  # its messages wait to be read again
    unjudged: OnConflict | None = None  # the policy to judge it by, once the model answers again
    withdrawal: Withdrawal | None = None
    # By an agent's call among its sources, the id of the message that led to it.
    called_in: Mapping[str, str] = MappingProxyType({})


class Message(Details):
    via: str = ""  # the part of the host that passed it on, such as a graph's node
    replaces: str = ""  # the id of the message whose place it took, as the host has said


class Dates(Payload):
    when: str = ""  # its day, or its range of days
    from_: str = _under("from")  # the two ends of a plan's or a state's range
    until: str = ""
    since: str = ""  # the days within which a fact became true
    agreed: str = ""  # when it was said, for a fact that holds only from a later day
    undated: bool = False  # an event whose day nobody gave


class NamedEntity(TypedDict):
    name: str
    type: NotRequired[str]
    aliases: NotRequired[list[str]]


class Statement(Details, Dates):
    entities: Sequence[NamedEntity] = ()
    importance: int = 0  # from 1 to 3, if the model graded it
    fulfilled: bool = False  # format 2's sign of a plan that was carried out; now `reason` says it
    owed_by: str = ""  # who owes a task, unless the user does: "assistant", or a name
    repeats: str = ""  # an iCalendar rule, which counts from the day in `from`
    # The days of that rule which are done or called off, each with when memory learned so.
    settled: Mapping[str, str] = MappingProxyType({})


class StoreItem(Details, Dates):
    """A note. Only one that is an item of `MemoryStore` has these."""

    key: str = ""  # what it is filed under, made from the next two
    namespace: Sequence[str] = ()
    name: str = ""  # the key that the application gave
    value: Mapping[str, Any] = MappingProxyType({})
    ttl: float | None = None  # in minutes
    created: str = ""  # when its first version was put, unless this is the first


class FilePassage(Details):
    """A note from a synced folder."""

    folder: str
    file: str = ""  # empty for any other note
    line: int
    version: str  # of the file
    digest: str  # of the passage
    about: str = ""  # what the file's front matter says that it is about
    dated_by_file: bool = False  # its date is only when the file was saved


class Episode(Details, Dates):
    title: str = ""
    where: str = ""
    who: Sequence[str] = ()
    credibility: str = ""
    emotion: str = ""
    open: str = ""  # what was left to come back to
    advice: bool = False  # it is the substance of one reply of the assistant's


class Scene(Details, Dates):
    """A line of the digest, which stands for its sources. Format 2's scenes have no weight."""

    weight: int = 0  # the tokens of all the memories behind it
    closed: Sequence[str] = ()  # the sources that it tells of as no longer true


class Summary(Details, Dates):
    period: Literal["day", "month", "year"]


class Step(TypedDict):
    tool: str
    parameters: list[str]
    arguments: str
    result: str
    failed: bool


class SharedLesson(TypedDict):
    """`use` and `when` are choices that the application has declared; see `tool_choices`."""

    tool: str
    use: str
    when: str  # empty if it always holds


class Case(Details):
    task: str  # an id that stays the same through revisions
    intent: str
    steps: list[Step]
    outcome: str
    quality: float
    reply: str = ""
    feedback: str = ""
    unreviewed: bool = False  # the model has yet to weigh the feedback
    lesson: str = ""  # what the model has drawn from a complaint
    shared: SharedLesson | None = None  # as much of that as other users may be told
    weighed: Sequence[str] = ()  # the ids of the later messages that have been judged as feedback


class SkillWording(TypedDict):
    title: str
    use_when: str
    steps: list[str]
    pitfalls: list[str]


class Skill(Details):
    title: str
    use_when: str
    steps: list[str]
    pitfalls: list[str]
    version: int
    maturity: float
    tasks: Sequence[str] = ()  # those of its cases. An imported skill may name none
    basis: SkillWording | None = None  # the outline that the model reworded

    @property
    def wording(self) -> SkillWording:
        return SkillWording(
            title=self.title, use_when=self.use_when, steps=self.steps, pitfalls=self.pitfalls
        )


class Hides(TypedDict):
    """A `forgetting.Selection`, as it is stored."""

    records: list[str]
    spans: dict[str, list[list[int]]]
    stale: list[str]


class ForgetRequest(Details):
    memories: list[str]  # the ids that it names
    phrases: list[str]
    hides: Hides | None = None  # worked out from those two as it is stored


class Origin(TypedDict):
    sources: list[str]  # the messages that gave a field its value
    at: str  # when the last of them was said


class Fields(Details):
    """A record of a schema. It carries all that a process without the schema needs."""

    fields: dict[str, Any]
    key_fields: list[str]
    origins: dict[str, Origin]  # by field; a default has none
    changed: Sequence[str] = ()  # the fields to which the next version gave other values
