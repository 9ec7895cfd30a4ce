"""Gives a memory its dates. The model only points at the words; the arithmetic is done here."""

import re
from datetime import date, datetime, time
from typing import Any

from memgraph.kinds import KINDS
from memgraph.text.dates import DAY, Period, find_dates
from memgraph.text.terms import words

_PREPOSITION = re.compile(r"(?i)^(on|by|until|since|na|no|at[eé]|desde) ")


def times(kind: str, when: str | None, quote: str, message: str, said: datetime) -> dict[str, Any]:
    """The record's `timestamp`, `expires_at` and `details`."""
    today, lasts = said.date(), KINDS[kind].lasts
    period = _period(
        when or "", quote, message, today, ahead=kind == "foresight", dated=kind != "fact"
    )

    def at(day: date) -> datetime:
        return said if day == today else datetime.combine(day, time(), said.tzinfo)

    if kind == "event":
        period = period or Period(today, today)
        return {"timestamp": at(min(period.first, today)), "details": {"when": str(period)}}
    if lasts and period and period.last >= today + DAY * (kind == "state"):
        window = {"when": str(period), "from": str(period.first), "until": str(period.last)}
        return {"timestamp": said, "expires_at": at(period.last + DAY), "details": window}
    if lasts:
        return {"timestamp": said, "expires_at": said + lasts, "details": {}}
    # The last day on which it may have begun, so that a vague date cannot lose to older news.
    return {"timestamp": at(min(period.last, today)) if period else said, "details": {}}


def lies_ahead(when: str | None, quote: str, message: str, said: datetime) -> bool:
    period = _period(when or "", quote, message, said.date(), ahead=False, dated=True)
    return period is not None and period.first > said.date()


def absolute(text: str, today: date) -> str:
    """A memory outlives its "yesterday". Names (USA Today) and durations are left alone."""
    for mention in find_dates(text, today):
        phrase = mention.phrase
        in_name = phrase[0].isupper() and not text.startswith(phrase)
        if mention.relative and not in_name and not phrase.lower().startswith("in "):
            text = text.replace(phrase, f"({mention.period})", 1)
    return text


def _period(
    when: str, quote: str, message: str, today: date, ahead: bool, dated: bool
) -> Period | None:
    """Only dates that the message has count. A fact's date may be its content: a birthday."""
    phrases = [quote] if dated else []
    if when and f" {' '.join(words(when))} " in f" {' '.join(words(message))} ":
        bare = _PREPOSITION.sub("", when)
        phrases = [when, f"in {bare}", f"{'next' if ahead else 'last'} {bare}", *phrases]
    elif when and len(find_dates(message, today)) == 1:  # it reworded or miscalculated that one
        phrases.append(message)
    for mention in (mention for phrase in phrases for mention in find_dates(phrase, today)):
        if mention.period.first.year < 1000 or (
            mention.yearless and not dated and mention.period.first == mention.period.last
        ):
            continue
        passed = ahead and mention.yearless and mention.period.last < today
        return mention.period.years_earlier(-1) if passed else mention.period
    return None
