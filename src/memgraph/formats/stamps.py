"""Times as files spell them, brought into a form that has one reading."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date
from functools import cache
from itertools import groupby

from memgraph.core.errors import InputError
from memgraph.core.language import KNOWN
from memgraph.core.records import now
from memgraph.core.text.dates import DAY, find_dates

EARLIEST_YEAR = 1970  # an earlier date is what a note is about, and not when it was written
MONTHS = 12
SHORT_DATE = r"\d{1,4}[./-]\d\d?[./-]\d{1,4}"
DAY_IN_NAME = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<by>[-_./]?)(?P<month>\d\d)(?P=by)(?P<day>\d\d)(?!\d)"
)

# A date and a time that start a line, or stand in brackets after a name.
_LOGGED = re.compile(rf"(?:\W{{0,4}}|[^\[(]{{1,40}}[\[(])({SHORT_DATE})(?:,?\s|T)\d\d?:\d\d")
_NUMERIC = re.compile(r"\s*(\d\d?)[/.-](\d\d?)[/.-](\d{4})\b,?")
_MILLISECONDS = re.compile(r"\d{13}")


def proves_day_first(times: Iterable[object]) -> bool | None:
    """What a file's own dates prove. With 03/04/2026 alone, or proof of both orders, nothing."""
    proofs = set()
    for time in times:
        if match := _NUMERIC.match(str(time)):
            first, second, _ = map(int, match.groups())
            if first > MONTHS:
                proofs.add(True)
            if second > MONTHS:
                proofs.add(False)
    return proofs.pop() if len(proofs) == 1 else None


def unambiguous(time: object, day_first: Callable[[], bool | None]) -> object:
    """The time as `intake.moment` reads it. `day_first` is called only if a date needs it."""
    text = str(time)
    if _MILLISECONDS.fullmatch(text):
        return int(text) / 1000
    if iso := _from_words(text):
        return iso
    if not (match := _NUMERIC.match(text)):
        return time

    first, second, year = map(int, match.groups())
    is_day_first = day_first()
    if is_day_first is None:
        if first != second and max(first, second) <= MONTHS:
            raise InputError(f"Ambiguous date {time!r}. Say which: --day-first or --month-first.")
        is_day_first = second <= MONTHS
    day, month = (first, second) if is_day_first else (second, first)
    return f"{year}-{month:02}-{day:02}{text[match.end() :]}"


def _from_words(text: str) -> str | None:
    """With a date such as "10 de março de 2026" put into ISO's form."""
    for language in KNOWN:
        if stamp := language.written_stamp.search(text):
            for found in find_dates(stamp["day"] + stamp["year"], now().date()):
                if found.period.first == found.period.last:
                    return f"{found.period.first}{text[stamp.end() :]}"
    return None


def day_named(text: str) -> date | None:
    """The whole date in a heading or a file's name. One that is still to come dates no writing."""
    day = None
    if numbers := DAY_IN_NAME.search(text):
        with suppress(ValueError):
            day = date(int(numbers["year"]), int(numbers["month"]), int(numbers["day"]))
    else:
        found = find_dates(text.replace("_", " "), now().date())
        days = {
            own.period.first
            for own in found
            if own.period.first == own.period.last and not (own.relative or own.yearless)
        }
        day = days.pop() if len(days) == 1 else None
    return _unless_ahead(day)


def _unless_ahead(day: date | None) -> date | None:
    latest = now().date() + DAY  # somewhere, it is tomorrow already
    return day if day and day.year >= EARLIEST_YEAR and day <= latest else None


class Log:
    """Follows the day through a text whose lines may carry times, as a chat's do."""

    def __init__(self, lines: list[str], day: date | None) -> None:
        self.day = day
        self._day_first = cache(lambda: proves_day_first(filter(None, map(_logged, lines))))

    def by_day(self, paragraph: str) -> Iterator[tuple[int, str, date | None]]:
        """Its runs of lines that share a day, each with how many lines come before it."""
        offset = 0
        for day, run in groupby(paragraph.split("\n"), self._follow):
            lines = list(run)
            yield offset, "\n".join(lines), day
            offset += len(lines)

    def _follow(self, line: str) -> date | None:
        if logged := _logged(line):
            try:
                day = date.fromisoformat(str(unambiguous(logged, self._day_first)))
            except (InputError, ValueError):  # which day it means cannot be told
                self.day = None
            else:
                self.day = _unless_ahead(day) or self.day
        return self.day


def _logged(line: str) -> str | None:
    found = _LOGGED.match(line)
    return with_century(found[1]) if found else None


def with_century(short_date: str) -> str:
    """Whether the day or the month comes first is left open, for the whole file to prove."""
    first, middle, last = re.split(r"\D", short_date)
    if len(first) == 4:
        return f"{first}-{middle:0>2}-{last:0>2}"
    year = last if len(last) == 4 else f"20{last}"
    return f"{first}/{middle}/{year}"
