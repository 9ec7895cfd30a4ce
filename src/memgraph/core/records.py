"""A record, a hit on one, and the filter that chooses among them."""

import secrets
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, computed_field
from pydantic_core import to_jsonable_python

from memgraph.core import conditions
from memgraph.core.kinds import KINDS, Category
from memgraph.core.payloads import Details, Fields, FilePassage
from memgraph.core.payloads import Ending as Ending
from memgraph.core.payloads import Reason as Reason

ENDINGS: tuple[Ending, ...] = get_args(Ending)
BY_NAME = (*ENDINGS, "postponed")  # the reasons that a model is told as they are
OVERTURNED = ("replaced", "contradicted", "corrected", *BY_NAME)  # its words no longer hold
_NEVER_HELD = ("corrected", "duplicate", "rejected", "revised", "withdrawn")
ERASED = "[…]"  # stands where a text has lost words
Role = Literal["user", "assistant", "system", "tool"]


def new_id() -> str:
    return secrets.token_hex(8)


def now() -> datetime:
    return datetime.now(UTC)


class Record(BaseModel):
    """One memory of any kind. Its text never changes: a newer record closes it."""

    id: str = Field(default_factory=new_id)
    """Unique within one user's memory. A message keeps the id that it came with."""
    kind: str
    """Such as "message", "fact" or "episode", or the name that one of your schemas gives."""
    text: str
    """The words, with any secrets redacted."""
    user_id: str
    """Whose memory it is in."""
    timestamp: datetime
    """When it was said, happened or became true."""
    recorded_at: datetime = Field(default_factory=now)
    """When memory stored it."""
    sources: list[str] = Field(default_factory=list)
    """Ids of the records behind it; `call:...` stands for one explicit call."""
    quotes: dict[str, str] = Field(default_factory=dict)
    """The supporting words in each source message, by its id."""
    role: Role | None = None
    """Who said it, or on whose word it rests."""
    name: str | None = None
    """That speaker's name, or that tool's."""
    session_id: str | None = None
    """The conversation that it comes from."""
    agent_id: str | None = None
    """The agent that took part."""
    scope: str | None = None
    """The project or workspace that it belongs to. With none, it holds everywhere."""
    metadata: dict[str, Any] = Field(default_factory=dict)
    """The application's own JSON values, for filters."""
    category: Category | None = None
    """What sort of fact it is."""
    confidence: float | None = None
    """For a memory that the chat model drew from talk: how sure it is, from 0 to 1."""
    subject: str | None = None
    """Who or what it is about. With the next two it is a triple, an edge of the graph."""
    predicate: str | None = None
    """The triple's relation, such as "lives_in"."""
    object: str | None = None
    """What the relation points to."""
    details: dict[str, Any] = Field(default_factory=dict)
    """What only its kind has, such as an episode's tags."""
    expires_at: datetime | None = None
    """When it runs out by itself."""
    valid_until: datetime | None = None
    """When it stopped being true."""
    closed_at: datetime | None = None
    """When memory learned that it had."""
    archived_at: datetime | None = None
    """When `maintain` took it out of default recall."""
    superseded_by: str | None = None
    """The id of the record that closed it."""
    reason: Reason | None = None
    """Why it was closed."""
    conflicts_with: list[str] = Field(default_factory=list)
    """Ids of records that it may contradict, and that were kept all the same."""
    made_by: str | None = None
    """The chat model and the version of the prompt that worded it."""
    claimed_by: Literal["assistant", "tool", "document"] | None = None
    """Set when it rests on something other than a person's own word."""
    pinned: bool = False
    """It is in every briefing."""

    @property
    def speaker(self) -> str | None:
        """The name of whoever said it, or else their role."""
        return self.name or self.role

    @property
    def from_file(self) -> bool:
        """Whether it is a passage of a synced folder."""
        return self.kind == "note" and bool(FilePassage(self).file)

    @property
    def is_source(self) -> bool:
        """Whether it is words as they were said or written, from which memories are extracted."""
        return self.kind == "message" or self.from_file

    @property
    def ends_at(self) -> datetime | None:
        """The earlier of `valid_until` and `expires_at`; `None` if it has no end."""
        if self.valid_until and self.expires_at:
            return min(self.valid_until, self.expires_at)
        return self.valid_until or self.expires_at

    def applies_in(self, scope: str | None) -> bool:
        """Tell whether a read in a scope sees it.

        Args:
            scope: The scope of the read. `None` is a read that names none, and sees them all.

        Returns:
            True unless it belongs to another scope.
        """
        return scope is None or self.scope in (None, scope)

    def is_upcoming(self, as_of: datetime | None = None) -> bool:
        """Tell whether it is a fact or the like that is dated ahead, and so is not true yet.

        Args:
            as_of: The time to judge from, with a zone. By default, now.

        Returns:
            True if it holds only from a later time. A plan is live once it is made, so not that.
        """
        return KINDS[self.kind].holds_from_its_date and self.timestamp > (as_of or now())

    def is_current(self, as_of: datetime | None = None) -> bool:
        """Tell whether it holds.

        Args:
            as_of: The time to judge from, with a zone. By default, now.

        Returns:
            True if it had begun by then, and had neither been closed nor expired.
        """
        # A message may be dated ahead by a clock that is wrong, and has been said all the same.
        begun = self.timestamp <= as_of if as_of else not self.is_upcoming()
        if not begun:
            return False
        return self.ends_at is None or (as_of or now()) < self.ends_at


class Hit(Record):
    """A record that a recall found, with where it matched and why it ranks as it does."""

    score: float
    """Higher is better. Scores compare only within one recall."""
    why: dict[str, float]
    """What each signal added to the score."""
    passage: str
    """The part of `text` that matched: all of it, unless it is long."""
    offset: int = 0
    """Where `passage` starts in `text`."""
    ended: bool = False
    """No longer true; recalled because the query is about the past."""
    number: int = 0
    """The passage's place in the user's memory, in order of arrival."""
    marks: dict[int, str] = Field(default_factory=dict)
    """Warnings such as "since changed", each by the place in `passage` at which it belongs."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def location(self) -> str | None:
        """The file and the line, for what came from a synced folder."""
        if not self.from_file:
            return None
        place = FilePassage(self)
        line = place.line + self.text.count("\n", 0, self.offset)
        return f"{place.file}:{line}"


def _on_json(condition: dict[str, Any]) -> dict[str, Any]:
    """Conditions by key. Dates, enums and the like become what a stored value would be."""
    plain: dict[str, Any] = to_jsonable_python(condition)
    for key, part in plain.items():
        if key in conditions.OPERATORS or key in ("$and", "$or", "$not"):
            raise ValueError(f'{key} cannot stand here. Put a key first: {{"size": {{"$gt": 3}}}}')
        conditions.check(part)
    return plain


def _on_text(choices: Any = None) -> AfterValidator:
    """A condition on one text. `choices` is a `Literal` of the texts that it can be."""

    def checked(condition: Any) -> Any:
        conditions.check(condition)
        for value in conditions.named_values(condition):
            if not isinstance(value, str | None):
                raise ValueError('Give a string, or an operator such as {"$in": [...]}')
            if choices and value not in (None, *get_args(choices)):
                raise ValueError(f"{value!r:.60} is not one of {', '.join(get_args(choices))}")
        return condition

    return AfterValidator(checked)


class Filter(BaseModel):
    """Narrows a recall or a list. Every condition that is given must hold.

    A condition is a value, or a dict of operators such as `{"$gte": 3}`.
    """

    model_config = ConfigDict(extra="forbid")

    session_id: Annotated[Any, _on_text()] = None
    agent_id: Annotated[Any, _on_text()] = None
    role: Annotated[Any, _on_text(Role)] = None
    category: Annotated[Any, _on_text(Category)] = None
    predicate: Annotated[Any, _on_text()] = None
    since: datetime | None = None
    until: datetime | None = None
    metadata: Annotated[dict[str, Any], AfterValidator(_on_json)] = Field(default_factory=dict)
    fields: Annotated[dict[str, Any], AfterValidator(_on_json)] = Field(default_factory=dict)
    include_archived: bool = False

    def accepts(self, record: Record) -> bool:
        """Every condition together. The index asks for the parts, since it keeps them apart."""
        if record.archived_at and not self.include_archived:
            return False
        if self.since and record.timestamp < self.since:
            return False
        if self.until and record.timestamp > self.until:
            return False
        if not (self.covers_role(record.role) and self.covers_content(record)):
            return False
        return any(
            self.covers(record.session_id, record.agent_id, metadata) for metadata in labels(record)
        )

    def covers(
        self, session_id: str | None, agent_id: str | None, metadata: dict[str, Any]
    ) -> bool:
        """The conditions on where something was said."""
        return (
            _meets(session_id, self.session_id)
            and _meets(agent_id, self.agent_id)
            and all(_has(metadata, key, wanted) for key, wanted in self.metadata.items())
        )

    def covers_role(self, role: str | None) -> bool:
        return _meets(role, self.role)

    @property
    def asks_of_content(self) -> bool:
        """It has a condition on something that only memories have, and no message."""
        return self.category is not None or self.predicate is not None or bool(self.fields)

    def covers_content(self, record: Record) -> bool:
        """The conditions on a memory's category, triple and fields."""
        if self.asks_of_content and record.kind == "message":
            return False
        return (
            _meets(record.category, self.category)
            and _meets(record.predicate, self.predicate)
            and self._covers_fields(record)
        )

    def _covers_fields(self, record: Record) -> bool:
        if not self.fields:
            return True
        if KINDS[record.kind].merge != "fields":
            return False
        values = Fields(record).fields
        return all(
            conditions.meets(values.get(name), wanted) for name, wanted in self.fields.items()
        )


def _meets(value: Any, condition: Any) -> bool:
    return condition is None or conditions.meets(value, condition)


def _has(metadata: dict[str, Any], key: str, wanted: Any) -> bool:
    """Without an operator, the key must be there with that very value."""
    if conditions.has_operator(wanted):
        return conditions.meets(metadata.get(key), wanted)
    return key in metadata and bool(metadata[key] == wanted)


def given_id(record: Record) -> str:
    """The id that it came with. The store gives a suffix to a second text under one id."""
    return record.id.partition("~")[0]


def labels(record: Record) -> list[dict[str, Any]]:
    """Its metadata, and any other under which it was said again."""
    return [record.metadata, *Details(record).repeated_under.values()]


def file_subject(record: Record) -> str:
    """For a passage of a synced file, what the file's name or title says that it is about."""
    return FilePassage(record).about if record.from_file else ""


def affirmed(record: Record) -> list[datetime]:
    """The times after its `timestamp` at which it was said to be true."""
    return [datetime.fromisoformat(time) for time in Details(record).affirmed]


def last_affirmed(record: Record) -> datetime:
    return max([record.timestamp, *affirmed(record)])


def close(record: Record, at: datetime, by: Record | None, reason: Reason) -> Record:
    """End a record's validity, in place."""
    record.valid_until = at
    record.closed_at = now()
    record.superseded_by = by.id if by else None
    record.reason = reason
    return record


def closing_time(record: Record) -> datetime | None:
    """The time to give with its `reason`: when it stopped being true, or was found not to be.

    A wording that never held ends where it began, which is not when it was put right.
    """
    if record.reason in _NEVER_HELD and record.closed_at:
        return record.closed_at
    return record.valid_until


def unset(record: Record) -> set[str]:
    """The fields that a stored copy can leave out. A 0 is a value, though it equals `False`."""
    return {name for name, value in record if value is False or value in (None, [], {})}
