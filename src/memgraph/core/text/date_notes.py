"""What a message's relative dates meant when it was said. A note is right, vague or absent."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Literal

from memgraph.core.language import ANY, NEUTRAL, fold, language_of
from memgraph.core.text.dates import WEEK, Mention, Period, counted_from, find_dates
from memgraph.core.text.passages import sentence_spans

Tense = Literal["past", "future"] | None


def date_notes(text: str, said_on: date) -> list[str]:
    """Such as `yesterday = 2026-03-11`, in the order of the text and without repeats."""
    mentions = find_dates(text, said_on)
    folded = fold(text)
    if not (mentions or ANY.bare_weekday.search(folded)) or language_of(text) is NEUTRAL:
        return []
    notes: list[str] = []
    for start, stop in sentence_spans(folded):
        sentence = folded[start:stop]
        within = [mention for mention in mentions if start <= mention.start < stop]
        for mention in within:
            before = folded[start : mention.start]
            if mention.relative and not ANY.before_figure_of_speech.search(before):
                notes += _note(mention, before, _tense(sentence), said_on)
        if not within:  # or else "on Friday" may belong to that other date
            notes += _bare_weekdays(sentence, said_on)
    return list(dict.fromkeys(notes))


def _note(mention: Mention, before: str, tense: Tense, today: date) -> Iterator[str]:
    phrase, parts, period = mention.phrase.lower(), mention.parts, mention.period
    if "ahead" in parts and (tense == "past" or ANY.before_duration.search(before)):
        return  # "I read it in two days" tells how long it took
    if bounds := ANY.vague_counts.get(parts.get("count", "")):
        yield f"{phrase} (roughly) = {_between(mention, bounds, today)}"
    elif mention.form == "counted" and ANY.before_estimate.search(before):
        yield f"{phrase} (roughly) = {period}"
    elif meant := _meant(mention, tense, today):
        yield f"{phrase} = {meant}"


def _between(mention: Mention, bounds: tuple[int, int], today: date) -> Period:
    fewest, most = (counted_from(mention, count, today) for count in bounds)
    if mention.unit != "day" and bounds[1] - bounds[0] == 1:
        return mention.period  # a week or a month is wide enough for "a couple"
    return Period(min(fewest.first, most.first), max(fewest.last, most.last))


def _meant(mention: Mention, tense: Tense, today: date) -> str | None:
    period = mention.period
    if period == Period(today, today):
        return None
    step = mention.step
    within_a_week = mention.form == "weekday" or mention.unit == "weekend"
    falls_this_week = period.first.isocalendar()[:2] == today.isocalendar()[:2]
    if within_a_week and step == 0 and period.first > today:
        if tense == "past":  # "this Tuesday I saw her"
            return str(Period(period.first - WEEK, period.last - WEEK))
        if tense is None and not falls_this_week:
            return None
    if mention.form == "weekday" and mention.parts["step"] in ANY.either_week and falls_this_week:
        return f"{period} or {period.first + WEEK}"  # people use "next Friday" for both
    return str(period)


def _bare_weekdays(sentence: str, today: date) -> Iterator[str]:
    """ "On Friday" is the last one or the next one, if the sentence tells which."""
    weekdays = {name: n for calendar in ANY.calendars for name, n in calendar.weekdays.items()}
    for match in ANY.bare_weekday.finditer(sentence):
        name = next(filter(None, match.groups()))
        ahead = (weekdays[name] - today.weekday()) % 7
        if ahead and (tense := _tense(sentence)):
            day = today + timedelta(days=ahead if tense == "future" else ahead - 7)
            yield f"{match[0]} = {day}"


def _tense(sentence: str) -> Tense:
    language = language_of(sentence)
    past, future = language.tells_past.search(sentence), language.tells_future.search(sentence)
    if bool(past) == bool(future):
        return None
    return "past" if past else "future"
