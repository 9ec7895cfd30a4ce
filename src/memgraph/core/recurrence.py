"""The days of an iCalendar rule. A model or a caller wrote it, so the work on it is bounded."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time
from functools import lru_cache
from itertools import islice

from dateutil.rrule import rrulestr

LONGEST_RULE = 200  # characters
MOST_TIMES = 1000  # in a series that ends; a longer one is taken to go on

# dateutil seeks a day that never comes, such as 30 February, until the year 9999. The calendar
# repeats every 400 years, so the work is done this much later, where that end is near.
_LATER = 7600

_PARTS = {
    "FREQ": r"DAILY|WEEKLY|MONTHLY|YEARLY",
    "INTERVAL": r"[1-9]\d{0,2}",
    "COUNT": r"[1-9]\d{0,3}",
    "UNTIL": r"\d{8}",
    "BYDAY": r"(([+-]?[1-5])?(MO|TU|WE|TH|FR|SA|SU)(,(?!$)|$))+",
    "BYMONTH": r"\d\d?(,\d\d?)*",
    "BYMONTHDAY": r"-?[1-9]\d?(,-?[1-9]\d?)*",
    "BYSETPOS": r"-?[1-9]\d?",
    "WKST": r"MO|TU|WE|TH|FR|SA|SU",
}
_TIMES_OF_DAY = ("BYHOUR", "BYMINUTE", "BYSECOND")  # passed over, since memory counts in days


def plain(rule: str) -> str | None:
    """The rule in one spelling, or `None` if it is no rule of days."""
    if len(rule) > LONGEST_RULE:
        return None
    parts = {}
    for part in rule.strip().upper().removeprefix("RRULE:").strip(";").split(";"):
        name, _, value = part.strip().partition("=")
        if name == "UNTIL":
            value = value.replace("-", "").partition("T")[0]
        if name in _PARTS and re.fullmatch(_PARTS[name], value, re.ASCII):
            parts[name] = value
        elif name not in _TIMES_OF_DAY:
            return None
    if "FREQ" not in parts or {"COUNT", "UNTIL"} <= parts.keys():
        return None
    return ";".join(f"{name}={parts[name]}" for name in _PARTS if name in parts)


@lru_cache(maxsize=4096)  # the same is asked on every turn of a day
def around(rule: str, start: date, day: date) -> tuple[date | None, date | None]:
    """Its last time before that day, and its first on or after it."""
    before = None
    for found in _days(rule, start):
        if found >= day:
            return before, found
        before = found
    return before, None


def first(rule: str, start: date) -> date | None:
    return around(rule, start, start)[1]


def last(rule: str, start: date) -> date | None:
    """`None` for a series that goes on."""
    if "COUNT" not in rule and "UNTIL" not in rule:
        return None
    days = list(islice(_days(rule, start), MOST_TIMES + 1))
    return days[-1] if 0 < len(days) <= MOST_TIMES else None


def _days(rule: str, start: date) -> Iterator[date]:
    """An import may bring any text as a rule, and such a one has no days."""
    endless, _, rest = (plain(rule) or "").partition(";UNTIL=")
    try:
        until = date.fromisoformat(rest[:8]) if rest else date.max
        later = datetime.combine(start.replace(year=start.year + _LATER), time())
        for found in rrulestr(endless + rest[8:], dtstart=later):
            if (day := found.date().replace(year=found.year - _LATER)) > until:
                return
            yield day
    except (ValueError, IndexError):
        return
