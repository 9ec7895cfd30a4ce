"""What has changed since a thread's briefing was made, which arrives with the next turn."""

from collections.abc import Iterator, Sequence, Set
from itertools import takewhile

from memgraph.core.kinds import KINDS
from memgraph.core.records import OVERTURNED, Record, now
from memgraph.core.threads.notes import Start
from memgraph.recall import briefing
from memgraph.recall.briefing import Present
from memgraph.recall.briefing.layout import ENDED, Entry, Layout, Section, entries
from memgraph.store.user import UserStore

SHARE = 0.5  # of a turn's room, for what has ended and again for what is new


def since(users: Sequence[UserStore], start: Start, told: Set[str], present: Present) -> Layout:
    """All of it, and first what no later turn has told yet. `told` has the marks of every turn."""
    layout, briefed = briefing.always(users, present.scope), set(start.told)
    layout.instructions = [entry for entry in layout.instructions if entry.mark not in briefed]
    layout.pinned = [entry for entry in layout.pinned if entry.mark not in briefed]
    over = [entry for user in users for entry in _ended(user, told) if entry.mark not in briefed]
    new = sorted(_new(users[0], start.newest, present), key=lambda record: record.id in told)
    layout.sections = [
        Section("No longer true", sorted(over, key=lambda entry: entry.mark in told), SHARE),
        Section("Learned since the briefing", entries(users[0], new), SHARE),
    ]
    return layout


def ended(users: Sequence[UserStore], kept: Set[str], start: Start) -> Layout:
    """For a host that keeps what it was told, and has passed those marks: what no longer holds."""
    known = kept | set(start.told)
    found = [entry for user in users for entry in _ended(user, kept) if entry.mark not in known]
    return Layout(sections=[Section("No longer true", found, SHARE)])


def is_taken_back(users: Sequence[UserStore], told: Set[str]) -> bool:
    """Whether something that was told to have ended holds again."""
    ids = [mark.removeprefix(ENDED) for mark in told if mark.startswith(ENDED)]
    for user in users if ids else ():
        with user.index() as index:
            if any(record.is_current() for record in filter(None, map(index.memory, ids))):
                return True
    return False


def _ended(user: UserStore, told: Set[str]) -> Iterator[Entry]:
    moment = now()
    with user.index() as index:
        records = [
            record
            for record in filter(None, map(index.memory, told))
            if record.ends_at and record.ends_at <= moment
            if KINDS[record.kind].is_statement and record.reason in (None, "retired", *OVERTURNED)
        ]
        records.sort(key=lambda record: index.timeline.spans[record.id].start)
    for entry in entries(user, reversed(records)):
        yield entry._replace(mark=ENDED + entry.mark)


def _new(user: UserStore, newest: int, present: Present) -> list[Record]:
    """The latest first, less what the thread itself shows."""
    with user.index() as index:
        later = takewhile(lambda item: item[0] > newest, reversed(index.memories.items()))
        found = [
            (number, record)
            for number, record in later
            if KINDS[record.kind].is_statement and not (record.pinned or KINDS[record.kind].order)
            if record.is_current() and record.applies_in(present.scope) and not record.claimed_by
        ]
        if not found:
            return []
        seen = index.already_in(present.items)
    return [record for number, record in found if not seen[number]]
