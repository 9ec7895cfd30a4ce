"""When a task, a plan or a date that recurs is due. It follows from the record and the day."""

from contextlib import suppress
from datetime import date, timedelta

from memgraph.core import recurrence
from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Statement
from memgraph.core.records import Record, last_affirmed, now
from memgraph.core.text.dates import DAY

ASSISTANT = "assistant"  # in `owed_by`, for its own promise
SOMEONE_ELSE = "someone else"

# With no word of it for so long, a task may well be over, and nobody has said so.
NEGLECTED_IF_OVERDUE = timedelta(days=30)
NEGLECTED_IF_UNDATED = timedelta(days=60)
MOST_SETTLED = 12  # times of one series that are noted; only the latest can still matter


def has_a_day_to_come(record: Record) -> bool:
    """Whether it is of a sort that can be due, whatever the day."""
    kind = KINDS[record.kind]
    dated_ahead = kind.holds_from_its_date and record.timestamp > record.recorded_at
    return kind.plan or dated_ahead or (kind.is_statement and bool(Statement(record).repeats))


def due(record: Record, today: date) -> date | None:
    """A task's last day, a plan's or a change's first, or the next time of what recurs."""
    kind, noted = KINDS[record.kind], Statement(record)
    if noted.repeats:
        _, coming = _around(record, today)
        while coming and str(coming) in noted.settled:
            _, coming = _around(record, coming + DAY)
        return coming
    if kind.plan:
        return _day(noted.until if kind.owed else noted.from_)
    return record.timestamp.date()


def is_overdue(record: Record, today: date) -> bool:
    """What recurs never is, since few people report each time that they pay the rent."""
    day = due(record, today) if KINDS[record.kind].owed else None
    return day is not None and day < today


def is_neglected(record: Record, today: date) -> bool:
    if not KINDS[record.kind].owed:
        return False
    heard_of = last_affirmed(record).date()
    if day := due(record, today):
        return today - max(day, heard_of) > NEGLECTED_IF_OVERDUE
    return today - heard_of > NEGLECTED_IF_UNDATED


def is_promise(record: Record) -> bool:
    return Statement(record).owed_by == ASSISTANT


def is_later(new: Record, old: Record) -> bool:
    """Whether a plan has been put off to a later day, or to none."""
    today = new.timestamp.date()
    if not (KINDS[new.kind].plan and KINDS[old.kind].plan and (was := due(old, today))):
        return False
    return not Statement(old).repeats and (due(new, today) or date.max) > was


def falls_on(series: Record, day: date | None) -> bool:
    return day is not None and _around(series, day)[1] == day


def are_one_series(first: Record, second: Record) -> bool:
    """Told at two times, a series has two first days. Two that do not recur count as one too."""
    if Statement(first).repeats != Statement(second).repeats:
        return False
    if not Statement(first).repeats:
        return True
    earlier, later = sorted((first, second), key=lambda record: Statement(record).from_)
    return falls_on(earlier, _day(Statement(later).from_))


def time_meant(series: Record, done_on: date) -> date | None:
    """Which of its times was done on that day. In doubt the last, so that the next is not lost."""
    before, coming = _around(series, done_on)
    if before and coming and 2 * (coming - done_on) >= done_on - before:
        return before
    return coming or before


def settle(series: Record, day: date) -> None:
    """Note, in place, that one of its times is done or called off."""
    times = {**Statement(series).settled, str(day): now().isoformat()}
    Statement(series).settled = dict(sorted(times.items())[-MOST_SETTLED:])


def note(record: Record) -> str:
    """What a task's or a series' own words leave out. It does not change with the day."""
    noted, when = Statement(record), ""
    if noted.repeats:
        when = f"repeats {noted.repeats} from {noted.from_}"
    elif KINDS[record.kind].owed:
        when = f"due {noted.when}" if noted.when else "no date"
    return "; ".join(filter(None, [when, whose(record)]))


def whose(record: Record) -> str:
    """Nothing for the user's own."""
    if is_promise(record):
        return "the assistant's promise"
    return f"owed by {name}" if (name := Statement(record).owed_by) else ""


def has_run_out(record: Record) -> bool:
    """Nobody ended it, and its time is up. A plan with a day only passes, and may have happened."""
    kind, end = KINDS[record.kind], record.expires_at
    if not (kind.plan and end and end == record.ends_at and end <= now()):
        return False
    return kind.owed or not Statement(record).when


def _around(series: Record, day: date) -> tuple[date | None, date | None]:
    start = _day(Statement(series).from_)
    return recurrence.around(Statement(series).repeats, start, day) if start else (None, None)


def _day(text: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(text)
    return None
