"""The data that callers see: records, hits, paths and statuses."""

import logging
import secrets
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, computed_field

from memgraph.kinds import Category, Mode

Report = Callable[[int, int], object]  # told how much is done, and of how much
Reason = Literal[
    "replaced", "contradicted", "corrected", "duplicate", "rejected", "revised", "retired"
]
OVERTURNED = ("replaced", "contradicted", "corrected")
ERASED = "[…]"  # stands where a text has lost words
Role = Literal["user", "assistant", "system", "tool"]


def new_id() -> str:
    return secrets.token_hex(8)


def now() -> datetime:
    return datetime.now(UTC)


class Record(BaseModel):
    """One memory of any kind. Its text never changes: a newer record closes it."""

    id: str = Field(default_factory=new_id)
    kind: str
    text: str
    user_id: str
    timestamp: datetime
    """When it was said, happened or became true."""
    recorded_at: datetime = Field(default_factory=now)
    sources: list[str] = Field(default_factory=list)
    """Ids of the records behind it; `call:...` stands for one explicit call."""
    quotes: dict[str, str] = Field(default_factory=dict)
    """The supporting words in each source message."""
    role: Role | None = None
    name: str | None = None
    """With `role`, who said it, or on whose word it rests."""
    session_id: str | None = None
    agent_id: str | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)
    category: Category | None = None
    confidence: float | None = None
    subject: str | None = None
    predicate: str | None = None
    object: str | None = None
    details: dict[str, Any] = Field(default_factory=dict)
    """What only its kind has, such as an episode's tags."""
    expires_at: datetime | None = None
    valid_until: datetime | None = None
    """When it stopped being true."""
    closed_at: datetime | None = None
    """When memory learned that it had."""
    archived_at: datetime | None = None
    superseded_by: str | None = None
    reason: Reason | None = None
    """Why it was closed."""
    conflicts_with: list[str] = Field(default_factory=list)
    """Records that it may contradict, and that were kept all the same."""
    made_by: str | None = None
    """The chat model and the version of the prompt that worded it."""
    claimed_by: Literal["assistant", "tool", "document"] | None = None
    """Set when it rests on something other than a person's own word."""

    @property
    def speaker(self) -> str | None:
        return self.name or self.role

    @property
    def from_file(self) -> bool:
        """A passage of a synced folder."""
        return self.kind == "note" and "file" in self.details

    @property
    def is_source(self) -> bool:
        """Words as they were said or written, from which memories are extracted."""
        return self.kind == "message" or self.from_file

    @property
    def ends_at(self) -> datetime | None:
        if self.valid_until and self.expires_at:
            return min(self.valid_until, self.expires_at)
        return self.valid_until or self.expires_at

    def is_current(self, as_of: datetime | None = None) -> bool:
        begun = as_of is None or self.timestamp <= as_of
        return begun and (self.ends_at is None or (as_of or now()) < self.ends_at)


class Hit(Record):
    score: float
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

    @computed_field  # type: ignore[prop-decorator]
    @property
    def location(self) -> str | None:
        """The file and the line, for what came from a synced folder."""
        if not self.from_file:
            return None
        line = self.details["line"] + self.text.count("\n", 0, self.offset)
        return f"{self.details['file']}:{line}"


class Usage(BaseModel):
    """What the chat model was asked for."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})


class Search(BaseModel):
    """One query put to the layers."""

    query: str
    candidates: dict[str, int]
    """How many passages each layer found."""
    relevance: float
    hits: list[str]
    ms: float


class Round(BaseModel):
    """Searches that ran together, and in the agentic modes the model's verdict on them."""

    searches: list[Search] = Field(default_factory=list)
    enough: bool | None = None
    known: str = ""
    missing: str = ""
    usage: Usage = Field(default_factory=Usage)
    ms: float = 0


class Trace(BaseModel):
    mode: Mode
    rounds: list[Round] = Field(default_factory=list)
    stopped: str | None = None
    """Why an agentic recall went no further."""
    warnings: list[str] = Field(default_factory=list)
    """Why the result is weaker than was asked for."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def degraded(self) -> bool:
        return bool(self.warnings)

    @property
    def usage(self) -> Usage:
        return sum((done.usage for done in self.rounds), Usage())

    def warn(self, message: str) -> None:
        logging.getLogger("memgraph").warning(message)
        self.warnings.append(message)


class Recall(BaseModel):
    context: str
    hits: list[Hit]
    trace: Trace


class Citation(BaseModel):
    id: str
    kind: str
    timestamp: datetime
    quote: str


class Answer(BaseModel):
    text: str
    known: bool
    """False when `text` only says that memory cannot answer."""
    citations: list[Citation]
    recall: Recall
    usage: Usage


class Edge(BaseModel):
    subject: str
    predicate: str
    object: str
    fact_id: str
    since: datetime
    until: datetime | None = None
    backwards: bool = False
    """The path crosses it from object to subject."""


class Path(BaseModel):
    """A walk through the knowledge graph."""

    edges: list[Edge]

    def __str__(self) -> str:
        first = self.edges[0]
        text = first.object if first.backwards else first.subject
        for edge in self.edges:
            arrow, reached = (" ← ", edge.subject) if edge.backwards else (" → ", edge.object)
            text += arrow + edge.predicate.replace("_", " ") + arrow + reached
        return text


class Status(BaseModel):
    """Queued work. A failed job stays queued, and `flush` tries it again."""

    pending: int
    failed: int
    reasons: list[str]
    totals: dict[str, int] = Field(default_factory=dict)
    """How finished segments ended, and what the model's work on them cost."""


class Profile(BaseModel):
    """What is true of a user now: the best-supported traits, and the states that will pass."""

    traits: list[Record]
    states: list[Record]


class Receipt(BaseModel):
    """What `forget` did, by kind and by id, with none of the content."""

    erased: dict[str, int]
    rewritten: dict[str, int]
    """Records that lost some of their words."""
    erased_ids: list[str]
    rewritten_ids: list[str]
    dry_run: bool


class Upkeep(BaseModel):
    """What `maintain` did."""

    summaries: int = 0
    archived: int = 0
    dry_run: bool


class Page(BaseModel):
    records: list[Record]
    next: int | None
    """The `cursor` of the next page; `None` on the last."""


class ApiKey(BaseModel):
    """A key to the server, without its secret."""

    id: str
    tenant: str
    user_id: str | None
    name: str
    created: datetime
    revoked: datetime | None


class Counts(BaseModel):
    """What a file held, and how much of that was new."""

    read: int = 0
    added: int = 0
    withheld: int = 0
    """Left out, since `forget` has erased it or `content_filter` refused it."""


class Synced(BaseModel):
    """How many files a folder has, and how many passages changed."""

    files: int = 0
    added: int = 0
    retired: int = 0
    withheld: int = 0
    """Passages that were left out, since `forget` has erased them."""
    problems: list[str] = Field(default_factory=list)


class Filter(BaseModel):
    """Narrows a recall or a list. Every condition that is given must hold."""

    model_config = ConfigDict(extra="forbid")

    session_id: str | None = None
    agent_id: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)
    include_archived: bool = False

    def covers(
        self, session_id: str | None, agent_id: str | None, metadata: dict[str, Any]
    ) -> bool:
        return (
            self.session_id in (None, session_id)
            and self.agent_id in (None, agent_id)
            and self.metadata.items() <= metadata.items()
        )

    def accepts(self, record: Record) -> bool:
        moment = record.timestamp
        in_range = (self.since or moment) <= moment <= (self.until or moment)
        shown = self.include_archived or not record.archived_at
        return (
            shown and in_range and self.covers(record.session_id, record.agent_id, record.metadata)
        )
