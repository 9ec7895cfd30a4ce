"""Gives a memory its dates. A date that is not certain is left out."""

from datetime import date, datetime, time, timedelta
from typing import Any

from memgraph.core import intake, recurrence
from memgraph.core.errors import InputError
from memgraph.core.kinds import KINDS
from memgraph.core.language import ANY, fold, words
from memgraph.core.payloads import Statement
from memgraph.core.records import Record
from memgraph.core.text.dates import DAY, Mention, Period, find_dates
from memgraph.core.text.passages import SENTENCE_END, around
from memgraph.core.text.similarity import find_quote
from memgraph.write.extraction.namesakes import is_a_name
from memgraph.write.guards.structural import Quote
from memgraph.write.proposals.replies import Days, Item

# A date beyond these is taken for a slip.
EARLIEST_YEAR = 1900
YEARS_AHEAD = 100


def from_days(days: Days | None, today: date) -> Period | None:
    """The model's own range, if it is well formed. Either end alone stands for one day."""
    if not days:
        return None
    try:
        first = date.fromisoformat(days.first or days.last or "")
        last = date.fromisoformat(days.last or days.first or "")
    except ValueError:
        return None
    if first <= last and first.year >= EARLIEST_YEAR and last.year <= today.year + YEARS_AHEAD:
        return Period(first, last)
    return None


def from_words(item: Item, quote: Quote) -> tuple[Period, str] | None:
    """For a reply with no range to trust: the date that its words certainly mean, and the words."""
    today, is_plan = quote.turn.timestamp.date(), KINDS[item.kind or "fact"].plan
    if item.when and find_quote(item.when, quote.turn.text):
        mention = _whole_date(item.when, today, is_plan)
    elif item.kind in (None, "fact"):  # its date may be its content: a birthday
        return None
    else:
        mention = _only_date(around(quote.words, quote.turn.text, SENTENCE_END), today)
    if not mention or mention.period.first.year < EARLIEST_YEAR:
        return None
    if is_a_name(mention.phrase, quote.turn.text):
        return None
    period = mention.period
    if mention.yearless and period.first == period.last and item.kind == "fact":
        return None  # a birthday again
    if mention.yearless and is_plan and period.last < today:
        period = period.years_earlier(-1)  # a plan for "3 May", made in June, is for next year
    return period, mention.phrase


def with_the_date(text: str, period: Period, phrase: str, today: date) -> str:
    """A memory outlives its "yesterday", so the very words that dated it give way to the date."""
    for mention in find_dates(text, today):
        same = mention.period == period and fold(mention.phrase) == fold(phrase)
        if same and mention.form == "named_day":
            return text.replace(mention.phrase, f"({period})", 1)
    return text


def settled_kind(item: Item, period: Period | None, today: date) -> str:
    """What has yet to begin is a plan, unless the model has dated a fact: then it is agreed."""
    kind = item.kind or "fact"
    if not period or period.first <= today or KINDS[kind].order or KINDS[kind].plan:
        return kind
    is_a_mere_date = item.category == "timeline" and not item.repeats
    return kind if kind == "fact" and item.was_dated and not is_a_mere_date else "foresight"


def schedule(record: Record, due: Period | None, repeats: object) -> None:
    """Give the record of a call to `remember` its days, and its end unless it has a `ttl`."""
    kind, said = KINDS[record.kind], record.timestamp
    if repeats is not None and not _may_recur(record.kind):
        raise InputError("Only a task, a plan or a fact repeats.", "repeats")
    if due and not (kind.plan or repeats):
        raise InputError('Only a task or a plan is due. Give kind="task" or "foresight".', "due")
    rule = intake.rule(repeats, due.first if due else said.date())
    if kind.plan or kind.lasts or rule:
        found = as_given(record.kind, due, said, rule)
        record.details |= found["details"]
        record.expires_at = record.expires_at or found.get("expires_at")


def as_given(kind: str, period: Period | None, said: datetime, rule: str | None) -> dict[str, Any]:
    """`times`, for days that a caller gave. A plan for a day gone by is no slip then, but over."""
    if period and KINDS[kind].plan and period.last < said.date():
        return times(kind, period, _start_of(period.first, said), rule) | {"timestamp": said}
    return times(kind, period, said, rule)


def times(
    kind: str, period: Period | None, said: datetime, rule: str | None = None
) -> dict[str, Any]:
    """A record's `timestamp` and `details`, and for a kind that passes its `expires_at`.

    Args:
        kind: The record's kind.
        period: The days that it tells of, if they are known.
        said: When it was said.
        rule: How it recurs. One that gives no day is passed over.
    """
    traits = KINDS[kind]
    if rule and _may_recur(kind) and (series := _series(rule, period, said)):
        return series
    if traits.lasts:
        return _passing_times(period, said, traits.lasts, traits.plan)
    if traits.owed:
        noted = Statement()
        if period:
            noted.when, noted.from_, noted.until = str(period), str(period.first), str(period.last)
        return {"timestamp": said, "details": vars(noted)}
    if not period or traits.order:  # an order holds from when it is given
        return {"timestamp": said, "details": {"undated": True} if traits.happens_once else {}}

    noted = Statement()
    if traits.happens_once:
        day, noted.when = period.first, str(period)
    elif period.first > said.date() and traits.holds_from_its_date:
        noted.since, noted.agreed = str(period), said.isoformat()
        return {"timestamp": _start_of(period.first, said), "details": vars(noted)}
    else:  # the last day on which it may have begun, so that it is never true too early
        day, noted.since = period.last, str(period)
    start = said if day >= said.date() else _start_of(day, said)
    if start < said:
        noted.affirmed = [said.isoformat()]
    return {"timestamp": start, "details": vars(noted)}


def _may_recur(kind: str) -> bool:
    traits = KINDS[kind]
    return traits.plan or (traits.merge == "claim" and not (traits.order or traits.lasts))


def _series(rule: str, period: Period | None, said: datetime) -> dict[str, Any] | None:
    """It holds from when it is said, and until its last time if it has one."""
    noted = Statement()
    noted.repeats = recurrence.plain(rule) or ""
    if not (first := recurrence.first(noted.repeats, period.first if period else said.date())):
        return None
    noted.from_ = str(first)
    last = recurrence.last(noted.repeats, first)
    end = _start_of(last + DAY, said) if last else None
    return {"timestamp": said, "expires_at": end, "details": vars(noted)}


def _passing_times(
    period: Period | None, said: datetime, lasts: timedelta, is_plan: bool
) -> dict[str, Any]:
    if not period:
        return {"timestamp": said, "expires_at": said + lasts, "details": {}}
    noted = Statement()
    noted.when = str(period)
    # A state's range may only say when it began, so one that ends by today says no more.
    tells_its_end = period.last > said.date() or (is_plan and period.last == said.date())
    if tells_its_end:
        noted.from_, noted.until = str(period.first), str(period.last)
        end = _start_of(period.last + DAY, said)
    else:
        end = said + lasts
    began = said
    if not is_plan and period.last < said.date():
        began, noted.affirmed = _start_of(period.last, said), [said.isoformat()]
    return {"timestamp": began, "expires_at": end, "details": vars(noted)}


def _start_of(day: date, said: datetime) -> datetime:
    """Midnight, in the speaker's time zone."""
    return datetime.combine(day, time(), said.tzinfo)


def _whole_date(when: str, today: date, is_plan: bool) -> Mention | None:
    """The date that all of those words make. "17 August" is only a part of "3 to 17 August"."""
    bare = ANY.date_lead.sub("", fold(when))
    # A month needs its "in". A weekday needs a direction, which the kind of memory gives.
    directions = ANY.coming if is_plan else ANY.gone
    for reading in [when, f"in {bare}", *(pattern.format(bare) for pattern in directions)]:
        found = find_dates(reading, today)
        whole = len(found) == 1 and set(words(bare)) <= set(words(found[0].phrase))
        if whole and (reading == when or found[0].form in ("calendar", "weekday")):
            return found[0]
    return None


def _only_date(sentence: str, today: date) -> Mention | None:
    """Unless the sentence has other words or numbers for a day: "tomorrow, no wait, Thursday"."""
    found = find_dates(sentence, today)
    if len(found) != 1:
        return None
    (mention,) = found
    rest = words(sentence.replace(mention.phrase, " "))
    for calendar in ANY.calendars:
        if any(word in calendar.weekdays or word in calendar.months for word in rest):
            return None
    if mention.form == "calendar" and any(word[0].isdigit() for word in rest):
        return None
    return mention
