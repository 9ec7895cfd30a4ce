"""What a new wording plainly says of a memory's dates. In doubt, it says nothing."""

import re
from datetime import date

from memgraph.core.kinds import KINDS
from memgraph.core.language import ANY, KNOWN, fold, language_of, words
from memgraph.core.payloads import Dates
from memgraph.core.records import Record
from memgraph.core.text.dates import Period, find_dates

_NUMBER = re.compile(r"\d+")


def dates_differ(old_text: str, new_text: str, today: date) -> bool:
    """Whether the two name other days. In an unknown language, other numbers may be other days."""
    return _date_signs(old_text, today) != _date_signs(new_text, today)


def new_days(old: Record, new_text: str, today: date) -> Period | None:
    """The one date that the new wording has and the old has not."""
    known = {fold(mention.phrase) for mention in find_dates(old.text, today)}
    mentions = find_dates(new_text, today)
    fresh = [mention for mention in mentions if fold(mention.phrase) not in known]
    if len(fresh) != 1:
        return None
    rest = new_text
    for mention in mentions:
        rest = rest.replace(mention.phrase, " ")
    if _date_words(rest) - _date_words(old.text):  # "17 August" is a part of "3 to 17 August"
        return None
    (mention,) = fresh
    return _in_the_nearest_year(mention.period, old) if mention.yearless else mention.period


def _in_the_nearest_year(period: Period, old: Record) -> Period | None:
    """Days that name no year are those nearest to the date that they correct."""
    around = date.fromisoformat(Dates(old).from_ or str(old.timestamp.date()))
    years = (around.year - 1, around.year, around.year + 1)
    candidates = [period.years_earlier(period.first.year - year) for year in years]
    if KINDS[old.kind].plan:  # a plan lies after the day on which it was made
        candidates = [own for own in candidates if own.last >= old.timestamp.date()]
    return min(candidates, key=lambda own: abs(own.first - around), default=None)


def _date_signs(text: str, today: date) -> set[str]:
    """Whatever may tell a date. Numbers count only beside one, or in an unknown language."""
    phrases = {fold(mention.phrase) for mention in find_dates(text, today)}
    if phrases or language_of(text) not in KNOWN:
        return phrases | _date_words(text)
    return {word for word in _date_words(text) if not word.isdigit()}


def _date_words(text: str) -> set[str]:
    names: set[str] = set()
    for calendar in ANY.calendars:
        names.update(calendar.weekdays, calendar.months)
    return names.intersection(words(text)) | set(_NUMBER.findall(text))
