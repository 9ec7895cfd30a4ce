"""The model's part in retrieval: planning searches and judging what they found.

A question *gathers* if its answer is spread over many talks, as that of "how many?" is.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime, timedelta, tzinfo
from typing import Annotated, Any

from pydantic import BaseModel, Field

from memgraph.core.kinds import KINDS
from memgraph.core.language import fold
from memgraph.core.records import Filter
from memgraph.core.results import Round, Trace
from memgraph.core.settings import Settings
from memgraph.core.text.dates import find_dates
from memgraph.models.replies import Lenient
from memgraph.recall import packing
from memgraph.recall.retrieval import merging
from memgraph.recall.retrieval.retriever import Retriever
from memgraph.recall.retrieval.state import Found, State, SubQuery, Task
from memgraph.recall.search.ranking import Depth

MOST_SEARCHES = 4  # in a round
LONGEST = 300  # characters of anything that the model writes here
WIDE = Depth(150)  # for each search of a question that gathers
HITS = Depth(8)  # and of any other
TOLD_WITHIN = timedelta(days=8)  # news is told some days after it happens
LATEST_YEAR = 9000  # leaves room to add days to any date that the model may give


class Plan(BaseModel):
    """The reply that prompts/plan.md asks for."""

    gathers: Annotated[bool | None, Lenient] = None
    searches: list[SubQuery] = Field(json_schema_extra={"maxItems": MOST_SEARCHES})


class Verdict(BaseModel):
    """The reply that prompts/check.md asks for."""

    gathers: Annotated[bool | None, Lenient] = None
    enough: bool
    known: Annotated[str | None, Lenient] = None
    missing: Annotated[str | None, Lenient] = None


def plan(retriever: Retriever, state: State) -> tuple[list[Task], bool]:
    """The sub-queries that have not been tried yet, and whether the question gathers."""
    request, rounds = state["request"], state["trace"].rounds
    data: dict[str, Any] = {"question": request.query}
    tried: list[str] = []
    if len(rounds) > 1:
        for done in rounds:
            tried += [search.query for search in done.searches]
        data |= last_verdict(state) | {"tried": tried}
    with timed(rounds[-1]):
        reply = retriever.model.ask("plan", data, Plan, rounds[-1].usage)

    by_text = {fold(_text(sub)): sub for sub in reply.searches[:MOST_SEARCHES] if sub.query.strip()}
    subs = [sub for text, sub in by_text.items() if text not in map(fold, tried)]
    gathers = bool(reply.gathers or state.get("gathers"))
    if gathers and "swept" not in state:  # the question itself has yet to be searched widely
        subs.insert(0, SubQuery(query=request.query))
    tasks = [Task(request=request, sub_query=sub, round=len(rounds), wide=gathers) for sub in subs]
    return tasks, gathers


def follow(retriever: Retriever, task: Task) -> Found:
    """Run a sub-query. Its route may narrow what the caller allowed, and never widen it."""
    sub, allowed = task["sub_query"], task["request"].reach
    allowed_kinds = KINDS if allowed.kinds is None else allowed.kinds
    today = (allowed.as_of or allowed.asked_at).date()
    routed = replace(
        allowed,
        kinds=[kind for kind in sub.kinds or () if kind in allowed_kinds] or allowed.kinds,
        where=_within(allowed.where, sub.when or "", today, allowed.asked_at.tzinfo),
    )
    query, trace = _text(sub), Trace(mode="hybrid")
    depth = WIDE if task["wide"] else HITS
    hits, search = retriever.searcher.search(query, routed, sub.layer or "hybrid", depth, trace)
    if not hits and (routed != allowed or sub.layer):  # a wrong route must not waste a right query
        hits, search = retriever.searcher.search(query, allowed, "hybrid", depth, trace)
    return Found(round=task["round"], search=search, hits=hits, warnings=trace.warnings)


def found_this_round(state: State) -> list[Found]:
    current = len(state["trace"].rounds)
    return [result for result in state.get("found", []) if result.round == current]


def enter_searches(state: State) -> None:
    """Enter this round's searches in the trace. They ran at once, so the slowest is their time."""
    trace, latest = state["trace"], found_this_round(state)
    trace.rounds[-1].ms += max((result.search.ms for result in latest), default=0)
    for result in latest:
        trace.rounds[-1].searches.append(result.search)
        trace.warnings += result.warnings
    trace.warnings = list(dict.fromkeys(trace.warnings))


def found_anything_new(state: State) -> bool:
    """Whether this round's searches turned up a passage that no earlier one had among its best."""
    seen = set(map(packing.key, state["hits"][: HITS.passages]))
    latest: set[packing.Key] = set()
    for result in state.get("found", []):
        keys = latest if result.round == len(state["trace"].rounds) else seen
        keys.update(map(packing.key, result.hits))
    return bool(latest - seen)


def check(retriever: Retriever, state: State) -> Verdict:
    """The model sees just what the caller would get, and what it last found missing."""
    current = state["trace"].rounds[-1]
    context = merging.pack(state, retriever.settings.token_counter).context
    data = {"question": state["request"].query, **last_verdict(state), "memory": context}
    with timed(current):
        verdict = retriever.model.ask("check", data, Verdict, current.usage)
    # One context cannot show that a list is whole.
    note_verdict(current, verdict.enough and not verdict.gathers, verdict.known, verdict.missing)
    return verdict


def note_verdict(current: Round, enough: bool, known: str | None, missing: str | None) -> None:
    current.enough = enough
    current.known, current.missing = (known or "")[:LONGEST], (missing or "")[:LONGEST]


def last_verdict(state: State) -> dict[str, Any]:
    """For a prompt: what the model found known and missing in the round before this one."""
    *earlier, _ = state["trace"].rounds
    return {"known": earlier[-1].known, "missing": earlier[-1].missing} if earlier else {}


def limit_reached(settings: Settings, state: State, another_round: bool = False) -> str | None:
    """What forbids one more model call, if anything does."""
    trace = state["trace"]
    if another_round and len(trace.rounds) >= settings.max_rounds:
        return "round limit"
    if trace.usage.calls >= settings.max_calls:
        return "call limit"
    # Only time at work counts, so that a pause in Studio uses none of it.
    spent = sum(done.ms for done in trace.rounds) / 1000
    return "time limit" if spent >= settings.max_seconds else None


def _text(sub: SubQuery) -> str:
    """What is searched for: the query, and those of its entities that it does not name."""
    unnamed = [name for name in sub.entities or () if fold(name) not in fold(sub.query)]
    return " ".join([sub.query.strip(), *unnamed])[:LONGEST]


def _within(where: Filter, when: str, today: date, zone: tzinfo | None) -> Filter:
    """The filter, narrowed to the days that those words name, if they name any."""
    dates = find_dates(when, today) or find_dates(f"in {when}", today)  # a month needs its "in"
    if not dates:
        return where
    since = _midnight(min(mention.period.first for mention in dates), zone)
    until = _midnight(max(mention.period.last for mention in dates), zone) + TOLD_WITHIN
    since, until = max(since, where.since or since), min(until, where.until or until)
    return where.model_copy(update={"since": since, "until": until})


def _midnight(day: date, zone: tzinfo | None) -> datetime:
    return datetime(min(day.year, LATEST_YEAR), day.month, day.day, tzinfo=zone)


@contextmanager
def timed(current: Round) -> Iterator[None]:
    """Add the time of the block to the round's."""
    started = time.perf_counter()
    try:
        yield
    finally:
        current.ms = round(current.ms + 1000 * (time.perf_counter() - started), 1)
