"""What calls return, beside records.

A class's docstring also goes into OpenAPI and into MCP's schemas, so it is short, and each field is
explained below itself, where an editor shows it.
"""

import logging
from collections.abc import Callable
from datetime import date, datetime
from typing import Any

from pydantic import BaseModel, Field, PrivateAttr, computed_field

from memgraph.core.kinds import Guards, Mode
from memgraph.core.records import Hit, Record

Report = Callable[[int, int], object]  # told how much is done, and of how much


class Usage(BaseModel):
    """What the chat model was asked for."""

    calls: int = 0
    """How many requests it was sent."""
    input_tokens: int = 0
    """The tokens in those requests."""
    output_tokens: int = 0
    """The tokens in its replies."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})


class Search(BaseModel):
    """One query put to memory, by keyword, by meaning and through the graph."""

    query: str
    """The caller's query, or one that the model planned."""
    candidates: dict[str, int]
    """How many passages each way of searching found."""
    relevance: float
    """How well the best passage fits the query. This is what `min_relevance` is compared with."""
    hits: list[str]
    """The ids of the best records."""
    ms: float
    """How long it took, in milliseconds."""


class Round(BaseModel):
    """Searches that ran together, and in the agentic modes the model's verdict on them."""

    searches: list[Search] = Field(default_factory=list)
    """One for each query."""
    enough: bool | None = None
    """Whether the model found that the evidence suffices; `None` if it was not asked."""
    known: str = ""
    """What the model says that the evidence has settled."""
    missing: str = ""
    """What it says is still missing."""
    usage: Usage = Field(default_factory=Usage)
    """What the round asked of the chat model."""
    ms: float = 0
    """How long it took, in milliseconds."""


class Trace(BaseModel):
    """How a recall went: what was searched, what that cost, and what went wrong."""

    mode: Mode
    """The mode that was asked for."""
    rounds: list[Round] = Field(default_factory=list)
    """The rounds in order. Only the agentic modes have more than one."""
    stopped: str | None = None
    """Why an agentic recall went no further."""
    warnings: list[str] = Field(default_factory=list)
    """Why the result is weaker than was asked for."""
    misses: list[Hit] = Field(default_factory=list)
    """When nothing was relevant enough to recall: what came nearest."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def degraded(self) -> bool:
        """Whether there are any warnings."""
        return bool(self.warnings)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def usage(self) -> Usage:
        """What all the rounds asked of the chat model."""
        return sum((done.usage for done in self.rounds), Usage())


def warn(trace: Trace, message: str) -> None:
    """Tell the caller, and also the log, since many callers never read the trace."""
    logging.getLogger("memgraph").warning(message)
    trace.warnings.append(message)


class Recall(BaseModel):
    """What memory holds about a query."""

    context: str
    """The text for a prompt, in order of time. It is empty if nothing bears on the query."""
    hits: list[Hit]
    """The records that were found, best first."""
    trace: Trace
    """How the search went."""
    _lines: list[tuple[Hit, str]] = PrivateAttr(default_factory=list)  # of the context
    _note: str = PrivateAttr("")  # and what it says after them


class Turn(BaseModel):
    """All that a host puts before its model for one turn."""

    messages: list[Any] = Field(default_factory=list)
    """The thread as the model should get it, with memory in place, in the shapes given."""
    briefing: str
    """For a host that builds its own prompt: what stands at its start. It is fixed for a thread."""
    context: str
    """And what follows the newest user message: all that the briefing lacks for this turn."""
    told: list[str] = Field(default_factory=list)
    """A mark for each thing in those two, for the `exclude` of a host whose prompt keeps them."""
    hits: list[Hit]
    """The records that were recalled for the newest user message, best first."""
    trace: Trace
    """How that recall went. It also warns if an instruction or a pinned memory did not fit."""


class Citation(BaseModel):
    """Words from memory on which an answer rests."""

    id: str
    """The id of the record that has them."""
    kind: str
    """That record's kind."""
    timestamp: datetime
    """That record's time."""
    quote: str
    """The words, which code has found in the record."""


class Answer(BaseModel):
    """The chat model's answer to a question, from memory."""

    text: str
    """The answer."""
    known: bool
    """False when `text` only says that memory cannot answer."""
    citations: list[Citation]
    """What it rests on. There is at least one if it is `known`."""
    recall: Recall
    """What the model was shown."""
    usage: Usage
    """What the recall and the answer asked of the chat model, together."""
    inferred: bool = False
    """The memories do not state the answer: the model reasoned from them."""
    partial: bool = False
    """The memories answer only a part of the question."""


class Edge(BaseModel):
    """One memory's triple, as a link between two entities."""

    subject: str
    """The entity that it starts from."""
    predicate: str
    """The relation, such as "lives_in"."""
    object: str
    """The entity that it points to."""
    fact_id: str
    """The id of the memory that states it."""
    since: datetime
    """When it became true."""
    until: datetime | None = None
    """When it stops being true, if that is known."""
    backwards: bool = False
    """The path crosses it from object to subject."""


class GraphPath(BaseModel):
    """A walk through the knowledge graph. As text it reads "Ana → lives in → Olinda"."""

    edges: list[Edge]
    """The edges in the order in which they are crossed."""

    def __str__(self) -> str:
        first = self.edges[0]
        text = first.object if first.backwards else first.subject
        for edge in self.edges:
            relation = edge.predicate.replace("_", " ")
            if edge.backwards:
                text += f" ← {relation} ← {edge.subject}"
            else:
                text += f" → {relation} → {edge.object}"
        return text


class Waiting(BaseModel):
    """One user's queued jobs of one kind."""

    user_id: str
    """Whose work it is."""
    kind: str
    """Such as "extract", which reads messages, or "embed"."""
    jobs: int
    """How many. Each conversation has its own."""
    since: datetime | None
    """When the oldest of the work was stored, if that is known."""
    waits_for: str
    """In words, such as "a chat model"."""
    error: str | None
    """How they failed, if they did."""
    attempts: int
    """How often they have failed, together."""


class Status(BaseModel):
    """Queued work. A failed job stays queued, and `flush` tries it again."""

    pending: int
    """How many jobs wait to be run."""
    failed: int
    """How many jobs failed at their last try."""
    reasons: list[str]
    """For each group of jobs, why it waits or how it failed."""
    waiting: list[Waiting] = Field(default_factory=list)
    """The same jobs by user. Whoever has waited longest is first."""
    totals: dict[str, int] = Field(default_factory=dict)
    """How the reading of finished segments ended, and what the model's work on them cost."""
    guards: Guards | None = None
    """The checks on the chat model's replies; `None` with no model, or before its probe."""
    guards_reason: str = ""
    """Why those checks were chosen."""
    awaiting_erasure: int = 0
    """Requests to forget, whose subjects are hidden and not yet erased."""
    estimate: Usage | None = None
    """After a dry run: what reading the messages would cost."""
    warnings: list[str] = Field(default_factory=list)
    """What in the setup weakens memory, and how to change it."""


class Refusal(BaseModel):
    """Something that the model proposed and that was not stored."""

    text: str | None
    """What it proposed; `None` once an erasure has taken it."""
    reason: str
    """Why the guards refused it."""


class Explanation(BaseModel):
    """What became of a message, or why a memory stands as it does."""

    record: Record
    """The record that was asked about."""
    outcome: str
    """One word for programs, such as `waiting`, `extracted` or `replaced`."""
    reason: str
    """The same in sentences, for people."""
    memories: list[Record] = Field(default_factory=list)
    """What was made from a message; for a memory, the rest of its history."""
    sources: list[Record] = Field(default_factory=list)
    """The records that a memory was made from."""
    refused: list[Refusal] = Field(default_factory=list)
    """What the model proposed when it read a message, and the guards refused."""


class Upcoming(Record):
    """An open task, a plan, a date that recurs or a change to come, as it stands today."""

    due: date | None = None
    """A task's last day, a plan's or a change's first, or the next time of what recurs."""
    overdue: bool = False
    """It is a task, and its day has passed."""
    neglected: bool = False
    """It is a task of which nothing has been heard for so long that it is worth asking about."""


class Profile(BaseModel):
    """What is true of a user now: the traits that matter most, and the states that will pass."""

    traits: list[Record]
    """Lasting facts, the most important first."""
    states: list[Record]
    """Passing conditions, such as a cold."""
    instructions: list[Record] = Field(default_factory=list)
    """How the user wants the agent to behave."""
    omitted: int = 0
    """How many more traits and states there are. `list` has them all."""


class Receipt(BaseModel):
    """What `forget` did, by kind and by id. Once it has erased, it holds none of the content."""

    erased: dict[str, int]
    """How many records of each kind went whole."""
    rewritten: dict[str, int]
    """How many records of each kind lost some of their words."""
    erased_ids: list[str]
    """The ids of those that went whole."""
    rewritten_ids: list[str]
    """The ids of those that lost words, if only of a quote."""
    updated_ids: list[str] = Field(default_factory=list)
    """The ids of those that only lost a link to an erased record, or left the archive."""
    may_still_tell: list[str] = Field(default_factory=list)
    """The ids of records that stay and seem to tell the same, the likeliest first."""
    dry_run: bool
    """If so, nothing was changed, and this is what would be."""
    texts: dict[str, str] = Field(default_factory=dict)
    """Only in a dry run: the words that each record would lose, by its id."""
    left_behind: dict[str, list[str]] = Field(default_factory=dict)
    """Ids of `MemoryStore` items that name the erased user and are also another's, by owner."""
    warnings: list[str] = Field(default_factory=list)
    """What remains that the caller may have expected to go."""


class Upkeep(BaseModel):
    """What `maintain` did."""

    summaries: int = 0
    """How many summaries it wrote."""
    archived: int = 0
    """How many records it archived."""
    dry_run: bool
    """If so, nothing was changed, and this is what would be."""


class Page(BaseModel):
    """One page of `list`, over HTTP."""

    records: list[Record]
    """The records on this page."""
    next: int | None
    """The `cursor` of the next page; `None` on the last."""


class ApiKey(BaseModel):
    """A key to the server, without its secret."""

    id: str
    """What `revoke` takes. It does not let anyone in."""
    tenant: str
    """The tenant that the key reaches."""
    user_id: str | None
    """The one user whom it reaches; `None` for all of the tenant's."""
    name: str
    """What it is for."""
    created_at: datetime
    """When it was made."""
    revoked_at: datetime | None
    """When it was revoked; `None` while it works."""


class Counts(BaseModel):
    """What a file held, and how much of that was new."""

    read: int = 0
    """How many messages or records the file held."""
    added: int = 0
    """How many of them were new, and were stored."""
    withheld: int = 0
    """How many were left out, since `forget` has erased them or `content_filter` refused them."""
    skipped: dict[str, int] = Field(default_factory=dict)
    """What the reader passed over, such as images or reasoning, and how many of each."""
    users: dict[str, int] = Field(default_factory=dict)
    """Whose memory it went to, and how much was added for each."""


class Synced(BaseModel):
    """How many files a folder has, and how many passages changed."""

    files: int = 0
    """How many files were found."""
    added: int = 0
    """How many passages are new."""
    retired: int = 0
    """How many passages were closed, since the files no longer have them."""
    withheld: int = 0
    """How many passages were left out, since `forget` has erased them."""
    problems: list[str] = Field(default_factory=list)
    """A line for each file or folder that could not be read."""
    skipped: dict[str, int] = Field(default_factory=dict)
    """What was passed over, such as links or files of other types, and how many of each."""
