"""One user's records in order of time, a page at a time."""

import sys
from collections import Counter
from datetime import date

from pydantic import BaseModel

from memgraph.core.records import Record
from memgraph.store.overview import Day, Place, Slice
from memgraph.store.user import UserStore

PAGE = 50


class Timeline(BaseModel):
    records: list[Record]
    """Latest first."""
    hidden: list[str]
    """The ids of those that a request to forget hides."""
    months: dict[str, int]
    """How many records each month has, by names such as "2026-03", latest first."""
    earlier: Place | None
    later: Place | None
    """Where the neighbouring pages start, if there are any."""


def timeline(user: UserStore, of: Slice, start: Place | None, month: str | None) -> Timeline:
    """The page that starts at that place, or else at the end of that month, or else at the end."""
    overview = user.storage.overview
    days = overview.days(of)
    if month and not start:
        start = _end_of(month, days)
    found = overview.back_from(of, start, PAGE + 1)  # the one more starts the earlier page
    records = [record for _, record in found[:PAGE]]
    earlier_places = [place for place, _ in found[PAGE:]]
    later_places = overview.places_after(of, start, PAGE) if start else []

    months = Counter[str]()
    for day in days:
        months[_month(day)] += day.records
    return Timeline(
        records=records,
        hidden=_hidden(user, records),
        months=months,
        earlier=earlier_places[0] if earlier_places else None,
        later=later_places[-1] if later_places else None,
    )


def _month(day: Day) -> str:
    return date.fromordinal(day.ordinal).isoformat()[: len("YYYY-MM")]


def _end_of(month: str, days: list[Day]) -> Place:
    """By the calendar where things were said, which may differ from one record to the next."""
    before_everything, after_every_arrival = -sys.float_info.max, sys.maxsize
    times = (day.last for day in days if _month(day) <= month)
    return Place(max(times, default=before_everything), after_every_arrival)


def _hidden(user: UserStore, records: list[Record]) -> list[str]:
    if not user.has_open_requests():  # which spares loading the index
        return []
    subjects = [record for record in records if record.kind != "forget_request"]
    with user.index() as index:
        return [record.id for record in subjects if index.is_hidden(record)]
