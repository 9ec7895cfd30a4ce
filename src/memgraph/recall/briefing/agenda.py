"""Today's date, and what is overdue, due soon or open without a date.

An entry's mark says how its record stands. So a thread that has been told of a task is told again,
once, as that comes near, falls due and becomes overdue.
"""

from collections.abc import Container, Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta

from memgraph.core import commitments
from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Statement
from memgraph.core.records import now
from memgraph.core.results import Upcoming
from memgraph.core.text.dates import with_weekday
from memgraph.recall import review
from memgraph.recall.briefing.layout import ALL_IT_NEEDS, STANDS, Entry, Section, entries
from memgraph.store.user import UserStore

DUE_WITHIN = timedelta(days=7)

# The most that a section takes of the budget.
DUE_SHARE = 0.2
UNDATED_SHARE = 0.15
NEWS_SHARE = 0.6  # of a turn's room. It is over that of other news, which may have the same record

CUT = "(More of these did not fit.)"
NEGLECTED = "no word of it for a long time: ask whether it still stands"


def sections(user: UserStore, scope: str | None) -> list[Section]:
    today = user.today()
    found = review.upcoming(user, scope, today)
    undated = [own for own in found if KINDS[own.kind].owed and not own.due]
    return [
        *_dated(user, found, today, DUE_SHARE),
        Section("To do, with no date", _lines(user, undated, today), UNDATED_SHARE, note=CUT),
    ]


def news(
    user: UserStore, scope: str | None, briefed: Container[str], told: Container[str]
) -> list[Section]:
    """What stands otherwise than the briefing says, and first what no turn has told yet."""
    today, changed = user.today(), []
    for section in _dated(user, review.upcoming(user, scope, today), today, NEWS_SHARE):
        new = [entry for entry in section.entries if entry.mark not in briefed]
        changed.append(section._replace(entries=sorted(new, key=lambda own: own.mark in told)))
    return changed


def _dated(user: UserStore, found: list[Upcoming], today: date, share: float) -> list[Section]:
    # A page or a tool's result could list any number of tasks, so those have only the usual share.
    overdue = [own for own in found if own.overdue and own.claimed_by in (None, "assistant")]
    ids = {own.id for own in overdue}
    soon = [own for own in found if own.due and own.due <= today + DUE_WITHIN and own.id not in ids]
    soon.sort(key=lambda own: own.overdue)
    return [
        Section("Today", [_today(user, today, len(overdue))], ALL_IT_NEEDS),
        Section("Overdue", _lines(user, overdue, today), ALL_IT_NEEDS, note=CUT),
        Section("Coming up", _lines(user, soon, today), share, note=CUT),
    ]


def _today(user: UserStore, today: date, overdue: int) -> Entry:
    """With a count, which is told even where a budget has no room for one of those tasks."""
    count = f". Overdue tasks: {overdue}" if overdue else ""
    return Entry(now(), f"- {with_weekday(today)}{count}", (user.id, ""), f"today:{today}")


def _lines(user: UserStore, found: Iterable[Upcoming], today: date) -> Iterator[Entry]:
    for own in found:
        standing = ["overdue" if own.overdue else "today" if own.due == today else "open"]
        standing += [str(own.due)] * bool(own.due) + ["neglected"] * own.neglected
        at = datetime.combine(own.due, time(), UTC) if own.due else own.timestamp
        for entry in entries(user, [own], when=_when(own, today)):
            yield entry._replace(at=at, mark=f"{own.id}{STANDS}{','.join(standing)}")


def _when(own: Upcoming, today: date) -> str:
    """No "today" or "in two days": the line is still in the prompt tomorrow."""
    kind, noted = KINDS[own.kind], Statement(own)
    if not own.due:
        when = f"since {own.timestamp.date()}"
    elif kind.owed:
        when = f"{'overdue: it was due' if own.overdue else 'due'} {with_weekday(own.due)}"
    elif noted.repeats:
        when = f"next on {with_weekday(own.due)}"
    else:
        when = noted.when if kind.plan else ""  # a change is marked with its day already
    whose = commitments.whose(own)
    return "; ".join(filter(None, [when, whose, NEGLECTED if own.neglected else ""]))
