"""Dates in English and Portuguese text, resolved against the day on which they were said."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from memgraph.text.terms import fold, portuguese_lead, words

DAY = timedelta(days=1)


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
    relative: bool  # its meaning depends on when it was said: "yesterday"
    yearless: bool  # "in March": any year could be meant


def _numbered(*lists: str, start: int = 1) -> dict[str, int]:
    return {
        name: number
        for names in lists
        for number, group in enumerate(names.split(), start)
        for name in group.split("/")
    }


_MONTHS = _numbered(
    "january february march april may june july august september october november december",
    "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
)
_ANY_MONTHS = _MONTHS | _numbered("jan feb/fev mar apr/abr mai jun jul aug sep/sept oct nov dec")
_WEEKDAYS = _numbered(
    "monday tuesday/tues wednesday thursday/thurs friday/fri saturday sunday",
    "segunda terca quarta quinta sexta sabado domingo",
    start=0,
)
_COUNTS = _numbered(
    "a/an/one two/couple three/few four five six seven eight nine ten eleven twelve",
    "um/uma dois/duas tres/uns/alguns/algumas quatro cinco seis sete oito nove dez onze doze",
)
_UNITS = {
    name: names.split()[0]
    for names in (
        "day days dia dias",
        "week weeks semana semanas",
        "weekend weekends",
        "month months mes meses",
        "year years ano anos",
    )
    for name in names.split()
} | {"fim de semana": "weekend", "final de semana": "weekend"}
_DAYS = {
    "day before yesterday": -2, "anteontem": -2, "yesterday": -1, "last night": -1, "ontem": -1,
    "today": 0, "tonight": 0, "this morning": 0, "this afternoon": 0, "this evening": 0, "hoje": 0,
    "tomorrow": 1, "amanha": 1, "day after tomorrow": 2, "depois de amanha": 2,
}  # fmt: skip
_STEPS = _numbered(
    "retrasado/retrasada last/past/passado/passada/ultimo/ultima "
    "this/este/esta/esse/essa/neste/nesta/nesse/nessa next/coming/proximo/proxima",
    start=-2,
) | {"que vem": 1, "this past": -1, "this coming": 1}


def _any(name: str, choices: dict[str, int] | dict[str, str], other: str = "") -> str:
    return f"(?P<{name}>{other}{'|'.join(sorted(choices, key=len, reverse=True))})"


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
    if unit in ("month", "year"):
        return day + relativedelta(months=steps * (12 if unit == "year" else 1))
    return day + steps * (1 if unit == "day" else 7) * DAY


Parts = dict[str, str]


def _calendar(parts: Parts, today: date) -> Period:
    """A day, month or year by name or number. With no year, the latest that has begun."""
    if "month" not in parts:
        return _containing("year", date(int(parts["year"]), 1, 1))
    month = _ANY_MONTHS.get(parts["month"]) or int(parts["month"])
    day = int(parts.get("day", 1))
    year = int(parts.get("year", today.year - ((month, day) > (today.month, today.day))))
    first = date(year + 2000 if year < 100 else year, month, day)
    return _containing("day" if "day" in parts else "month", first)


def _named_day(parts: Parts, today: date) -> Period:
    return _containing("day", today + _DAYS[parts["name"]] * DAY)


def _counted(parts: Parts, today: date) -> Period:
    unit, count = _UNITS[parts["unit"]], _COUNTS.get(parts["count"]) or int(parts["count"])
    day = _moved(today, unit, count if "ahead" in parts else -count)
    return Period(day, today) if "span" in parts else _containing(unit, day)


def _stepped(parts: Parts, today: date) -> Period:
    unit = _UNITS[parts["unit"]]
    return _containing(unit, _moved(today, unit, _STEPS[parts["step"]]))


def _weekday(parts: Parts, today: date) -> Period:
    step, ahead = _STEPS[parts["step"]], _WEEKDAYS[parts["weekday"]] - today.weekday()
    if step < 0:
        return _containing("day", today - ((-ahead % 7 or 7) - 7 * (step + 1)) * DAY)
    return _containing("day", today + (ahead % 7 or 7 * step) * DAY)


_MONTH, _YEAR = _any("month", _ANY_MONTHS) + r"\b\.?", r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|o)?"
_THEN_YEAR = rf"(?:,? ?(?:de |of )?{_YEAR})"
_STEP, _UNIT = _any("step", _STEPS), _any("unit", _UNITS)
_AMOUNT = _any("count", _COUNTS, r"\d{1,3}|") + f"(?: of)? {_UNIT}"
_WEEKDAY = _any("weekday", _WEEKDAYS) + "(?:[- ]feira)?"
_AFTER = r"(?P<step>passad[oa]|retrasad[oa]|que vem)"
_IN = "(?:in|during|of|since|early|late|mid|last|this|em|de|desde|durante)[- ]"

_NUMERIC, _NAMED_MONTH = frozenset("0123456789"), frozenset(_ANY_MONTHS)
_A_DAY, _A_WEEKDAY, _A_UNIT = (
    frozenset(name.split()[-1] for name in names) for names in (_DAYS, _WEEKDAYS, _UNITS)
)

# Earlier rules claim their words first. A rule runs only if the text has one of its trigger
# words (or digits), since most text holds no date at all.
_RULES: list[tuple[frozenset[str], re.Pattern[str], Callable[[Parts, date], Period]]] = [
    (triggers, re.compile(rf"(?<![\w/.-]){pattern}(?![\w/]|[.-]\d)"), resolve)
    for triggers, pattern, resolve in (
        (_NUMERIC, rf"{_YEAR}[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?)(?:t[\d:]+)?)?", _calendar),
        (_NUMERIC, rf"(?P<day>\d\d?)(?P<swap>[-/.])(?P<month>\d\d?)(?P=swap){_YEAR}", _calendar),
        (_NUMERIC, r"(?P<day>\d\d?)(?P<swap>/)(?P<month>\d\d?)/(?P<year>\d\d)", _calendar),
        (_NUMERIC, r"(?:on|em|dia) (?P<day>\d\d?)(?P<swap>/)(?P<month>\d\d?)", _calendar),
        (_NUMERIC, rf"(?P<month>\d\d?)/{_YEAR}", _calendar),
        (_NAMED_MONTH, rf"{_DAY} (?:of |de )?{_MONTH}{_THEN_YEAR}?", _calendar),
        (_NAMED_MONTH, rf"{_MONTH} (?:the )?{_DAY}{_THEN_YEAR}?", _calendar),
        (_NAMED_MONTH, rf"{_MONTH}{_THEN_YEAR}", _calendar),
        (_NAMED_MONTH, _IN + _any("month", _MONTHS), _calendar),
        (_NUMERIC, rf"(?:{_IN}|summer |winter |spring |fall |autumn ){_YEAR}", _calendar),
        (_A_DAY, _any("name", _DAYS), _named_day),
        (_A_UNIT, rf"(?:a )?{_AMOUNT} (?:ago|back|atras)", _counted),
        (_A_UNIT, rf"ha {_AMOUNT}", _counted),
        # "Faz 90 anos em junho" is a birthday. An earlier rule has blanked its date with NULs.
        (_A_UNIT, rf"faz {_AMOUNT}(?! \x00| (?:em|n[oa]|nest[ea])\b)", _counted),
        (_A_UNIT, rf"(?P<ahead>in|daqui a) {_AMOUNT}", _counted),
        (_A_UNIT, rf"(?P<span>last|past|ultim[oa]s) {_AMOUNT}", _counted),
        (_A_WEEKDAY, rf"{_STEP} {_WEEKDAY}", _weekday),
        (_A_WEEKDAY, rf"{_WEEKDAY} {_AFTER}", _weekday),
        (_A_UNIT, rf"{_UNIT} {_AFTER}", _stepped),
        (_A_UNIT, rf"{_STEP} (?!(?:days?|dias?|weeks|months|years)\b){_UNIT}(?! of)", _stepped),
    )
]
_TRIGGERS = frozenset[str]().union(*(triggers for triggers, _, _ in _RULES))
_DIGIT = re.compile("[0-9]")


def find_dates(text: str, today: date) -> list[Mention]:
    """Every date in the text. 03/04/2026 is day first in Portuguese; elsewhere it yields both."""
    found, folded = words(text), fold(text)
    if not (present := _TRIGGERS.intersection(found + _DIGIT.findall(folded))):
        return []
    day_first = portuguese_lead(found) > 0
    source = text if len(text) == len(folded) else folded
    mentions: list[tuple[int, Mention]] = []
    for triggers, pattern, resolve in _RULES:
        for match in pattern.finditer(folded) if triggers & present else ():
            start, end = match.span()
            parts = {name: value for name, value in match.groupdict().items() if value}
            relative = resolve is not _calendar
            for reading in _readings(parts, day_first):
                try:
                    period = resolve(reading, today)
                except (ValueError, OverflowError):  # 31/02, or beyond the calendar
                    continue
                yearless = not relative and "year" not in parts
                mentions.append((start, Mention(source[start:end], period, relative, yearless)))
            folded = folded[:start] + "\0" * (end - start) + folded[end:]
    return [mention for _, mention in sorted(mentions, key=lambda pair: pair[0])]


def _readings(parts: Parts, day_first: bool) -> Iterator[Parts]:
    yield parts
    if "swap" in parts and not day_first and int(parts["day"]) != int(parts["month"]):
        yield parts | {"day": parts["month"], "month": parts["day"]}
