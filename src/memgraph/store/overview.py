"""What the hub asks of a store: records in order of time, and the queue of a whole tenant."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple, Protocol

from memgraph.core.records import Record


class Place(NamedTuple):
    """A point in one user's timeline. It stays good when the record that stood there is erased."""

    at: float  # in epoch seconds
    number: int  # the order of arrival, which parts records of the same time


class Slice(NamedTuple):
    """Which of one user's records to look at."""

    tenant: str
    user_id: str
    kinds: Collection[str] | None
    scope: str | None  # leaves out the other scopes
    live_at: float | None  # leaves out what has ended by then, and what is archived


class Day(NamedTuple):
    """One day of a timeline."""

    ordinal: int  # of the calendar day where it was said
    records: int
    last: float  # the time of its last record


class Session(NamedTuple):
    """The messages that share a session id."""

    session_id: str  # empty for those that have none
    messages: int
    withdrawn: int  # how many of them
    last_day: int  # an ordinal
    opening: Record  # the user's first that still stands, or else the very first


class Queued(NamedTuple):
    """One job."""

    user_id: str
    kind: str
    error: str | None
    attempts: int
    due: float | None  # `None` if it waits for a flush
    leased_until: float
    stored: datetime | None  # of the first record that it has yet to work on


class Overview(Protocol):
    """Where `user_id` may be `None`, that stands for all of the tenant's users."""

    def back_from(self, of: Slice, place: Place | None, limit: int) -> list[tuple[Place, Record]]:
        """The records at and before that place, or before the end, latest first."""

    def places_after(self, of: Slice, place: Place, limit: int) -> list[Place]:
        """The places of the records after that one, earliest first."""

    def days(self, of: Slice) -> list[Day]:
        """The days that have any record, latest first."""

    def sessions(self, of: Slice, only_withdrawn: bool, skip: int, limit: int) -> list[Session]:
        """The one that went on last is first. `of` must name only messages."""

    def kinds(self, tenant: str, user_id: str) -> list[str]:
        """The kinds of which the user has any record."""

    def queued(self, tenant: str, user_id: str | None) -> list[Queued]:
        """Every job."""

    def work(
        self, tenant: str, user_id: str, kind: str, failed: bool, limit: int
    ) -> list[tuple[Record, str | None]]:
        """What the failed jobs of that kind, or else the others, have yet to do, with the error."""

    def requests(self, tenant: str, user_id: str | None) -> list[Record]:
        """The requests to forget that await their erasure, oldest first."""

    def totals(
        self, tenant: str, user_id: str | None, names: Collection[str]
    ) -> dict[str, dict[str, int]]:
        """The totals with those names, by user."""
