"""Checks on times, and on the filters that hold them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from dateutil import parser

from memgraph.core import recurrence
from memgraph.core.errors import InputError
from memgraph.core.intake.values import validating
from memgraph.core.records import Filter
from memgraph.core.text.dates import Period

Time = datetime | date | str | float

EARLIEST_YEAR, LATEST_YEAR = 1000, 9000  # leaves room for arithmetic on dates

# Nine digits or more, so that a bare year or 20260310 is not taken for seconds since 1970.
_EPOCH = re.compile(r"\d{9,}(\.\d+)?")

LONGEST_WRITTEN = 64  # characters of a time in words; the parser is slow on long text

# The parser fills in what a text leaves out. These differ in year, month and day, so a text that
# reads the same with both has left out none.
_DEFAULTS = (datetime.min, datetime.min + timedelta(days=400))  # noqa: DTZ901


def moment(value: object, zone: tzinfo, what: str = "timestamp") -> datetime:
    """An aware time. One that names no zone is read in `zone`."""
    try:
        parsed = _as_datetime(value, zone, what)
    except InputError:
        raise
    except (ValueError, OverflowError, OSError):
        parsed = None
    if parsed is None or not EARLIEST_YEAR <= parsed.year <= LATEST_YEAR:
        raise InputError(
            f"Unreadable {what} {value!r:.60}. Use ISO 8601, such as 2026-03-10T09:00, "
            "or epoch seconds.",
            what,
        )
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=zone)


def _as_datetime(value: object, zone: tzinfo, what: str) -> datetime | None:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime.combine(value, time())
    if isinstance(value, int | float) and not isinstance(value, bool):
        return datetime.fromtimestamp(value, zone)
    if not isinstance(value, str):
        return None
    if _EPOCH.fullmatch(value.strip()):
        return datetime.fromtimestamp(float(value), zone)
    return _written(value.strip(), what)


def optional_moment(value: object, zone: tzinfo, what: str) -> datetime | None:
    return None if value is None else moment(value, zone, what)


def up_to(value: object, zone: tzinfo, what: str) -> datetime | None:
    """An upper bound. A bare date takes in its whole day."""
    found = optional_moment(value, zone, what)
    if found and re.fullmatch(r"\d{4}-\d\d-\d\d", str(value).strip()):
        return found + timedelta(days=1, microseconds=-1)
    return found


def zone(value: object) -> ZoneInfo:
    with suppress(LookupError, ValueError, OSError):
        return ZoneInfo(str(value))
    raise InputError(f"Unknown zone {value!r:.60}. Give a name such as America/Sao_Paulo.", "zone")


def due(value: object, zone: tzinfo) -> Period | None:
    """Days, as `days` takes them. A time stands for its day in that zone."""
    if value is None or ".." in str(value):
        return days(value, "due")
    day = moment(value, zone, "due").astimezone(zone).date()
    return Period(day, day)


def rule(value: object, start: date) -> str | None:
    if value is None:
        return None
    if (found := recurrence.plain(str(value))) and recurrence.first(found, start):
        return found
    raise InputError(
        f"The rule {value!r:.60} gives no day from {start} on. "
        "Give an iCalendar rule of days, such as FREQ=WEEKLY;BYDAY=MO.",
        "repeats",
    )


def days(value: object, what: str) -> Period | None:
    """A day, or a range of days written as "2026-08-03..2026-08-17"."""
    if value is None:
        return None
    first, _, last = str(value).strip().partition("..")
    with suppress(ValueError):
        period = Period(date.fromisoformat(first), date.fromisoformat(last or first))
        in_range = period.first.year >= EARLIEST_YEAR and period.last.year <= LATEST_YEAR
        if in_range and period.first <= period.last:
            return period
    raise InputError(
        f"Unreadable {what} {value!r:.60}. Give a day or a range, such as 2026-08-03..2026-08-17.",
        what,
    )


def _written(value: str, what: str) -> datetime | None:
    """ISO 8601, or any other spelling that gives a whole date and can mean only one."""
    with suppress(ValueError):
        return datetime.fromisoformat(value)
    has_year = re.search(r"\b\d{4}\b", value)
    if len(value) > LONGEST_WRITTEN or not has_year:
        return None

    def read(default: datetime, day_first: bool = False) -> datetime:
        return parser.parse(value, default=default, dayfirst=day_first, tzinfos=_known_zone)

    reading, other_reading = map(read, _DEFAULTS)
    if reading != other_reading:
        return None
    year_first = value[:4].isdigit()  # then the month always follows
    if not year_first and reading != read(reading, day_first=True):
        raise InputError(
            f"Ambiguous {what} {value!r}: day or month first? Write it as YYYY-MM-DD.", what
        )
    return reading


def _known_zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError("a zone's abbreviation can stand for several offsets")
    return offset


def expiry(start: datetime, ttl: timedelta | float | None) -> datetime | None:
    """When something ends that lives for `ttl`, which is a timedelta or a number of seconds."""
    if ttl is None:
        return None
    with suppress(TypeError, ValueError, OverflowError):
        lifetime = ttl if isinstance(ttl, timedelta) else timedelta(seconds=ttl)
        if lifetime > timedelta():
            return start + lifetime
    raise InputError(
        f"ttl must be a positive timedelta or number of seconds, not {ttl!r:.60}.", "ttl"
    )


def record_filter(value: Mapping[str, Any] | None, zone: tzinfo) -> Filter:
    if not isinstance(value, Mapping | None):
        raise InputError(f"filter must be a dict, not {type(value).__name__}.")
    given = {key: item for key, item in (value or {}).items() if item is not None}
    given["since"] = optional_moment(given.get("since"), zone, "since")
    given["until"] = up_to(given.get("until"), zone, "until")
    with validating(f"filter (it takes {', '.join(Filter.model_fields)})"):
        return Filter.model_validate(given)
