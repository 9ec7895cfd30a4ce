"""Dates in text, resolved against the day on which they were said."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from memgraph.core.language import ANY, NEUTRAL, fold, language_of, words
from memgraph.core.language.interface import Calendar, DateForm
from memgraph.core.language.neutral import DIGITS

DAY, WEEK = timedelta(days=1), timedelta(days=7)


# Not `strftime`, which follows the program's locale.
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()


def with_weekday(day: date) -> str:
    return f"{day} {_WEEKDAYS[day.weekday()]}"


@dataclass(frozen=True)
class Period:
    """Whole days, from `first` to `last` inclusive."""

    first: date
    last: date

    def __str__(self) -> str:
        if self.first == self.last:
            return self.first.isoformat()
        for unit, length in (("month", 7), ("year", 4)):
            if self == _containing(unit, self.first):
                return self.first.isoformat()[:length]
        same_year = self.first.year == self.last.year
        return f"{self.first}..{self.last.isoformat()[5 if same_year else 0 :]}"

    def years_earlier(self, years: int) -> "Period":
        back = relativedelta(years=years)
        return Period(self.first - back, self.last - back)


@dataclass(frozen=True)
class Mention:
    phrase: str
    period: Period
    form: DateForm
    yearless: bool  # "in March": any year could be meant
    start: int  # in the folded text
    parts: "Parts"  # the words that filled the rule's slots
    names: Calendar

    @property
    def unit(self) -> str | None:
        return self.names.units.get(self.parts.get("unit", ""))

    @property
    def step(self) -> int | None:
        """-1 for "last", 0 for "this" and 1 for "next"."""
        return self.names.steps.get(self.parts.get("step", ""))

    @property
    def relative(self) -> bool:
        """Its meaning depends on when it was said: "yesterday"."""
        return self.form != "calendar"


def _containing(unit: str, day: date) -> Period:
    monday = day - day.weekday() * DAY
    if unit == "week":
        return Period(monday, monday + 6 * DAY)
    if unit == "weekend":
        return Period(monday + 5 * DAY, monday + 6 * DAY)
    if unit == "month":
        return Period(day.replace(day=1), day + relativedelta(day=31))
    if unit == "year":
        return Period(date(day.year, 1, 1), date(day.year, 12, 31))
    return Period(day, day)


def _moved(day: date, unit: str, steps: int) -> date:
    if unit == "month":
        return day + steps * relativedelta(months=1)
    if unit == "year":
        return day + steps * relativedelta(years=1)
    return day + steps * (DAY if unit == "day" else WEEK)


Parts = dict[str, str]


def _calendar(parts: Parts, names: Calendar, today: date) -> Period:
    """A day, month or year by name or number. With no year, the latest that has begun."""
    if "month" not in parts:
        return _containing("year", date(int(parts["year"]), 1, 1))
    written = parts["month"]
    month = names.months.get(written) or names.short_months.get(written) or int(written)
    day = int(parts.get("day", 1))
    latest = today.year if (month, day) <= (today.month, today.day) else today.year - 1
    year = int(parts.get("year", latest))
    first = date(year + 2000 if year < 100 else year, month, day)
    return _containing("day" if "day" in parts else "month", first)


def _named_day(parts: Parts, names: Calendar, today: date) -> Period:
    return _containing("day", today + names.named_days[parts["name"]] * DAY)


def _counted(parts: Parts, names: Calendar, today: date) -> Period:
    unit = names.units[parts["unit"]]
    written = parts.get("count", "1")  # "the past month"
    count = names.counts.get(written) or int(written)
    day = _moved(today, unit, count if "ahead" in parts else -count)
    return Period(day, today) if "span" in parts else _containing(unit, day)


def counted_from(mention: Mention, count: int, today: date) -> Period:
    """What the mention would mean with that count in place of its own."""
    return _counted(mention.parts | {"count": str(count)}, mention.names, today)


def _stepped(parts: Parts, names: Calendar, today: date) -> Period:
    unit = names.units[parts["unit"]]
    return _containing(unit, _moved(today, unit, names.steps[parts["step"]]))


def _weekday(parts: Parts, names: Calendar, today: date) -> Period:
    """ "Last Friday" is never today, nor is "next Friday"; "this Friday" may be."""
    step = names.steps[parts["step"]]
    coming = today + (names.weekdays[parts["weekday"]] - today.weekday()) % 7 * DAY
    if step < 0 or coming == today:
        return _containing("day", coming + step * WEEK)
    return _containing("day", coming)


_RESOLVERS: dict[DateForm, Callable[[Parts, Calendar, date], Period]] = {
    "calendar": _calendar,
    "named_day": _named_day,
    "counted": _counted,
    "weekday": _weekday,
    "stepped": _stepped,
}
_DIGIT = re.compile("[0-9]")


class _Rule(NamedTuple):
    form: DateForm
    pattern: re.Pattern[str]
    names: Calendar
    triggers: frozenset[str]  # it runs only on a text with one of these; most text has no date


def _compile(form: DateForm, template: str, names: Calendar) -> _Rule:
    def any_of(group: str, choices: Iterable[str], other: str = "") -> str:
        return f"(?P<{group}>{other}{'|'.join(sorted(choices, key=len, reverse=True))})"

    months = [*names.months, *names.short_months]
    slots: dict[str, tuple[str, Iterable[str]]] = {  # the rarest trigger first
        "<month>": (any_of("month", months) + r"\b\.?", months),
        "<full_month>": (any_of("month", names.months), names.months),
        "<named_day>": (any_of("name", names.named_days), names.named_days),
        "<weekday>": (any_of("weekday", names.weekdays), names.weekdays),
        "<unit>": (any_of("unit", names.units), names.units),
        "<count>": (any_of("count", names.counts, r"\d{1,3}|"), ()),
        "<step>": (any_of("step", names.steps), ()),
        "<day>": (r"(?P<day>\d\d?)", ()),
        "<year>": (r"(?P<year>(?:19|20)\d\d)", ()),
    }
    slot = re.compile(rf"(?<!\?P)(?:{'|'.join(slots)})")
    used = slot.findall(template)
    needed = next((own for name, (_, own) in slots.items() if name in used and own), "0123456789")
    pattern = slot.sub(lambda match: slots[match[0]][0], template)
    return _Rule(
        form,
        re.compile(rf"(?<![\w/.-]){pattern}(?![\w/]|[.-]\d)"),
        names,
        frozenset(name.split()[-1] for name in needed),
    )


@cache
def _rules() -> list[_Rule]:
    rules = [_compile(*rule, names) for names in (DIGITS, *ANY.calendars) for rule in names.rules]
    # Earlier rules claim their words first, so those that need a day come before those that do not.
    return sorted(
        rules, key=lambda rule: (list(_RESOLVERS).index(rule.form), _lacks_a_day(rule.pattern))
    )


@cache
def _triggers() -> frozenset[str]:
    return frozenset(word for rule in _rules() for word in rule.triggers)


def _lacks_a_day(pattern: re.Pattern[str]) -> bool:
    return "day" not in pattern.groupindex


def find_dates(text: str, today: date) -> list[Mention]:
    """Every date in the text. In an unknown language, only those in digits.

    03/04/2026 yields both readings, unless the language is known to put the day first.
    """
    folded = fold(text)
    present = {*words(text), *_DIGIT.findall(folded)}
    if not (present := present & _triggers()):
        return []
    language = language_of(text)
    source = text if len(text) == len(folded) else folded
    mentions = []
    for form, pattern, names, triggers in _rules():
        if triggers.isdisjoint(present) or (language is NEUTRAL and names is not DIGITS):
            continue
        for match in pattern.finditer(folded):
            start, end = match.span()
            if form == "named_day" and _in_a_name(source, start):
                continue
            parts = {name: value for name, value in match.groupdict().items() if value}
            for reading in _readings(parts, language.day_first):
                try:
                    period = _RESOLVERS[form](reading, names, today)
                except (ValueError, OverflowError):  # 31/02, or beyond the calendar
                    continue
                yearless = form == "calendar" and "year" not in parts
                phrase = source[start:end]
                mentions.append(Mention(phrase, period, form, yearless, start, parts, names))
            folded = folded[:start] + "\0" * (end - start) + folded[end:]
    return sorted(mentions, key=lambda mention: mention.start)


def _in_a_name(text: str, start: int) -> bool:
    """A capital within a sentence: "USA Today"."""
    follows_a_word = text[max(0, start - 2) : start].rstrip(" ")[-1:].isalpha()
    return follows_a_word and text[start : start + 2].istitle()


def _readings(parts: Parts, day_first: bool) -> Iterator[Parts]:
    yield parts
    if "swap" in parts and not day_first and int(parts["day"]) != int(parts["month"]):
        yield parts | {"day": parts["month"], "month": parts["day"]}
