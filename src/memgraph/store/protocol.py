"""What the rest of memgraph needs from a store, in its own words.

An owner is one user of one tenant, and nothing is shared between owners. Each record is cut into
passages, which are what the indexes hold and what a job counts its progress in.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from memgraph.core.forgetting.selection import Span
from memgraph.core.forgetting.veil import Veil
from memgraph.core.records import Record
from memgraph.core.results import Refusal
from memgraph.core.threads.notes import Note
from memgraph.models.closeness import Vectors
from memgraph.store.overview import Overview
from memgraph.store.properties import Properties as Properties
from memgraph.store.zones import Zones

Numbers = NDArray[np.int64]


class Owner(NamedTuple):
    tenant: str
    user_id: str


class Version(NamedTuple):
    """Three counters of one owner, each of which only grows."""

    seq: int = 0  # every change; caches catch up from it
    memories: int = 0  # changes to anything but messages; guards a planned write
    epoch: int = 0  # changes that a cache cannot follow, and must rebuild for


class Passage(NamedTuple):
    """A searchable part of a record. An owner's passages are numbered from 1, for good."""

    number: int
    record: Record
    start: int
    stop: int
    digest: int

    @property
    def text(self) -> str:
        return self.record.text[self.start : self.stop]

    def behind(self, veil: Veil) -> "Passage | None":
        """What an agent or a model may see of it."""
        span: Span | None = self.start, self.stop
        if cut := veil.cuts.get(self.record.id):
            span = cut.moved((self.start, self.stop))
        record = veil.show(self.record)
        return (
            self._replace(record=record, start=span[0], stop=span[1]) if record and span else None
        )


class Entry(NamedTuple):
    """What ranking needs to know about a passage, without its text."""

    number: int
    record_id: str
    kind: str
    role: str | None
    name: str | None
    session_id: str | None
    agent_id: str | None
    metadata: str  # JSON
    at: float  # the record's timestamp, in epoch seconds
    day: int  # its calendar day where it was said, as an ordinal
    ends: float | None  # when it was closed, or expires
    archived: bool
    chars: int  # the passage's length
    terms: int  # how many keywords it is filed under
    cues: int  # the bits of `text.cues.Cue`
    digest: int  # the same for passages with the same words
    scope: str | None


@dataclass(frozen=True)
class Delta:
    """An owner's changes since some point in the change sequence."""

    version: Version
    entries: Sequence[Entry] = ()
    memories: Sequence[Record] = ()  # in full, for every kind but messages
    vectors: Sequence[tuple[int, Vectors]] = ()  # by passage number, a row for each sentence


@dataclass(frozen=True)
class Job:
    """A piece of queued work, as the worker that holds its lease has it."""

    id: int
    owner: Owner
    lease: str  # a token: a write for the job is refused once the queue has another
    kind: str
    session_id: str | None
    cursor: int  # passages up to this number are done
    last: int  # the last passage that it covers
    flushed: int  # a flush asked to finish everything up to this number
    revision: int  # grows when more work joins the job
    attempts: int  # failures since it last made progress


@dataclass(frozen=True)
class Progress:
    """How far a job got. Unless it is done it runs again: at once, or at `resume_at`."""

    job: Job
    cursor: int = 0
    done: bool = True
    resume_at: float | None = None


class Stretch(NamedTuple):
    """The passages of one session that wait to be read: those after `cursor`, up to `last`."""

    user_id: str
    session_id: str | None
    cursor: int
    last: int
    error: str | None = None


class Seen(BaseModel):
    """What the model was shown for a segment, so that the reading can be replayed."""

    last: int  # the segment's last passage
    known: list[str]  # the ids of the memories


class Reading(NamedTuple):
    """What extraction made of one message in one segment."""

    id: str
    segment: int  # its first passage
    outcome: str
    made_by: str | None
    refused: Sequence[Refusal]
    seen: Seen | None = None  # kept with the segment's first message


@dataclass
class Changes:
    """Written whole or not at all."""

    added: list[Record] = field(default_factory=list)
    updated: list[Record] = field(default_factory=list)  # anything but the text may differ
    based_on: int | None = None  # refused unless `Version.memories` still has this value
    progress: Progress | None = None  # refused unless the job's lease still holds
    follow_up: str | None = None  # a kind of job to queue for what is added
    tally: Mapping[str, int] = field(default_factory=dict)  # added to the owner's totals
    queued: Mapping[str, str] | None = None  # by record id, the only jobs to queue but embedding
    interrupt: Collection[str] = ()  # sessions whose extraction in flight must start again
    readings: Sequence[Reading] = ()
    read_again: Sequence[Stretch] = ()  # to queue for extraction, in this order
    taken: Sequence[Stretch] = ()  # off the queue, with no lease; refused if they are not next
    secrets: Sequence[str] = ()  # the marks of those that a job is to remove

    @property
    def touches_records(self) -> bool:
        return bool(self.added or self.updated or self.read_again or self.secrets)


@dataclass(frozen=True)
class Erasure:
    """All that one call of `forget` changes."""

    removed: Sequence[Record]  # as they were; each is ignored if it is added again
    rewritten: Sequence[Record]  # what remains of some of those
    updated: Sequence[Record]  # with the same text, but other sources or links
    everything: bool  # the owner goes too
    is_upset_by: Callable[[Record], bool]  # tells a later write that outdates this plan
    must_go: Callable[[str], bool]  # tells other text that holds the erased words
    follow_up: str | None = None  # a kind of job to run again over all that remains


class Tombstone(NamedTuple):
    """Hashes, in hex, that tell an erased record when it comes again."""

    user: str
    mark: str


class StoredKey(NamedTuple):
    tenant: str
    id: str
    hash: str
    user_id: str | None
    name: str
    created: float
    revoked: float | None = None


class Backlog(NamedTuple):
    """The queued jobs of one kind that have the same error, or none."""

    kind: str
    error: str | None
    jobs: int
    passages: int  # an upper bound on what they have yet to read


class Records(Protocol):
    def commit(self, owner: Owner, changes: Changes) -> list[Record]:
        """Write the changes with their keyword index and jobs; return `added` as stored."""

    def version(self, owner: Owner) -> Version: ...

    def get(self, owner: Owner, ids: Collection[str]) -> list[Record]: ...

    def scan(
        self, owner: Owner, kinds: Collection[str] | None, after: int | None, limit: int
    ) -> list[tuple[int, Record]]:
        """Records by arrival, backwards if `limit` is negative, each with its first passage."""

    def passages(self, owner: Owner, numbers: Collection[int]) -> list[Passage]: ...

    def conversation(
        self, owner: Owner, session_id: str | None, cursor: int, count: int
    ) -> list[Passage]:
        """A session's next `count` source passages after `cursor`; if negative, those up to it."""

    def latest_messages(self, owner: Owner, session_id: str | None, count: int) -> list[Record]:
        """The session's last so many, in order of arrival."""

    def messages_anywhere(self, tenant: str, session_id: str, ids: Collection[str]) -> list[Record]:
        """The messages of that session with those ids, whichever user has them."""

    def erased_words(self, owner: Owner, messages: Sequence[Record]) -> list[int]:
        """The places of those whose words were once erased as a message, under any id."""

    def secret_marks(self, owner: Owner) -> list[str]: ...

    def open_requests(self, tenant: str, user_id: str | None) -> int:
        """How many requests to forget await their erasure."""

    def items_naming(self, owner: Owner) -> list[Record]:
        """The notes of the tenant's other users whose metadata has this user's id as a string."""

    def readings(self, owner: Owner, id: str) -> list[Reading]: ...

    def owners(self) -> list[Owner]: ...

    def dump(self, owner: Owner) -> Iterator[tuple[Record, str | None]]:
        """Every record as of one moment, in order, with the kind of job that it awaits."""

    def tombstones(self, tenant: str, user_id: str | None) -> list[Tombstone]: ...

    def add_tombstones(self, tenant: str, tombstones: Iterable[Tombstone]) -> None: ...


class Index(Protocol):
    def state(self, owner: Owner) -> tuple[Version, str]:
        """The owner's version, and the id of the store's embedding model."""

    def changes(self, owner: Owner, since: Version, model: str) -> Delta:
        """What changed; everything, if the epoch has moved on."""

    def postings(self, owner: Owner, terms: Collection[str], after: int) -> dict[str, Numbers]:
        """For each term that occurs, a passage number above `after` for every occurrence."""

    def embedder(self) -> tuple[str, Vectors | None] | None:
        """The id of the store's embedding model, and the vector by which to recognise it."""

    def use_embedder(self, model: str, probe: Vectors | None, *, force: bool = False) -> None:
        """Make it the store's model and drop other vectors. Without `force`, only while empty."""

    def vectors(self, owner: Owner, model: str, numbers: Collection[int]) -> dict[int, Vectors]: ...

    def waiting(self, owner: Owner, model: str) -> int:
        """How many passages lack vectors."""

    def unembedded(self, owner: Owner, model: str, limit: int) -> list[Passage]: ...

    def save_vectors(
        self,
        owner: Owner,
        model: str,
        vectors: Sequence[tuple[Passage, Vectors]],
        put_off: Sequence[int] = (),
    ) -> None:
        """For the next of the `unembedded` passages. Those `put_off` go to a job of their own."""

    def put_off(self, owner: Owner, model: str, limit: int) -> list[int]:
        """The first passages that were put off and still lack vectors."""

    def save_late_vectors(
        self, owner: Owner, model: str, vectors: Sequence[tuple[Passage, Vectors]]
    ) -> None:
        """For passages that were put off."""


class Jobs(Protocol):
    def queue(self, owner: Owner, kind: str) -> None: ...

    def lease(
        self, tenant: str, user_id: str | None, kind: str, due: float, seconds: float
    ) -> Job | None:
        """Claim the oldest job that was due by then; an owner runs one of a kind at a time."""

    def tenants(self, kind: str, due: float) -> list[str]:
        """Those that have such a job, leased or not. The one that has waited longest is first."""

    def renew(self, job: Job, seconds: float) -> bool:
        """Extend the lease, and say whether it still held."""

    def release(self, job: Job, error: str | None = None, retry_at: float | None = None) -> None:
        """Hand a job back. One that failed and has no `retry_at` waits for a flush."""

    def set_aside(self, job: Job, last: int) -> None:
        """Narrow the job to end at `last`. What follows, and all new work, goes on without it."""

    def hurry(self, tenant: str, user_id: str | None, kind: str) -> None:
        """Make the jobs due now, and mark everything said so far as flushed."""

    def any_due(self, tenant: str, user_id: str | None, kind: str, due: float) -> bool:
        """Whether such a job remains, leased or not."""

    def backlog(self, tenant: str, user_id: str | None) -> list[Backlog]: ...

    def unread(self, tenant: str, user_id: str | None) -> list[Stretch]:
        """What the queued extractions have yet to read."""

    def totals(self, tenant: str, user_id: str | None) -> dict[str, int]: ...


class Notes(Protocol):
    def of_turn(self, owner: Owner, thread: str, key: str) -> list[Note]: ...

    def since(self, owner: Owner, thread: str, moment: float) -> list[Note]:
        """The thread's notes from then on that put anything into its prompt."""

    def of_session(self, owner: Owner, mark: str) -> list[Note]:
        """The notes of all the threads whose keys begin with that mark, oldest first."""

    def save(
        self, owner: Owner, thread: str, note: Note, epochs: Mapping[Owner, int], instead: bool
    ) -> None:
        """Refused if an epoch has moved on. With `instead`, that request's other notes go."""

    def prune(self, owner: Owner, before: float) -> None:
        """Remove the notes of the threads that have had none since then."""


class Keys(Protocol):
    def add(self, key: StoredKey) -> None: ...

    def find(self, hash: str) -> StoredKey | None: ...

    def of(self, tenant: str) -> list[StoredKey]: ...

    def revoke(self, tenant: str, id: str, when: float) -> bool: ...

    def tenants(self, limit: int) -> list[str]:
        """Those that have ever had a key."""


class Storage(Protocol):
    @property
    def properties(self) -> Properties: ...

    @property
    def notes(self) -> Notes: ...

    @property
    def zones(self) -> Zones: ...

    @property
    def keys(self) -> Keys: ...

    @property
    def overview(self) -> Overview: ...

    @property
    def records(self) -> Records: ...

    @property
    def index(self) -> Index: ...

    @property
    def jobs(self) -> Jobs: ...

    def erase(self, owner: Owner, plan: Callable[[list[Record]], Erasure]) -> list[str]:
        """Plan from all of the owner's records, with no lock held, and apply that.

        Returns:
            Where the database may still have the erased bytes, in sentences.
        """

    def backup(self, target: Path) -> None:
        """Copy the whole store, as of one moment, to a new file."""

    def check(self) -> None:
        """Raise `StoreError` if the store is damaged."""

    def close(self) -> None: ...
