"""The signals that rank a passage. Its score is their sum, weighted by `weights.json`."""

import json
from collections.abc import Callable, Mapping
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memgraph.core.errors import InputError
from memgraph.core.text.cues import Cue
from memgraph.core.text.dates import Mention
from memgraph.recall.search.layers import Layers, Scores
from memgraph.store.index.timeline import MESSAGE, Timeline
from memgraph.store.protocol import Numbers

WEIGHTS: dict[str, float] = json.loads(files(__package__).joinpath("weights.json").read_text())

LAYER_SIGNALS = {
    "keyword": ("keyword", "exact", "thread", "topic"),
    "vector": ("meaning", "answers", "nearby", "sitting"),
    "graph": ("graph",),
    "facts": ("cited",),
}

REACH = 5  # passages on each side that count as the same topic
BESIDE_AN_ASSISTANT = 0.5  # its replies touch on so much that a neighbour's match says less
USUAL_LENGTH, FULL_LENGTH = 100, 300  # characters; a longer text holds more, up to a point
SECONDS_A_DAY = 86400
# News is told afterwards, so a passage's fit to a date fades more slowly after it than before.
FADE_AFTER, FADE_BEFORE = 7, 2  # days in which the fit falls to about a third
JUST_OUTSIDE = 0.6  # the fit of a passage that barely misses the date
FADED = 10  # after this many such falls, the fit is taken as none
YEARS_BACK = 10  # that a date without a year may lie
MERELY_MENTIONED = 0.4  # a message that names the person counts for less than one that they wrote

Signals = dict[str, NDArray[Any]]


class Match(NamedTuple):
    """A user's keyword and vector scores, from 0 to 1 across all owners that were searched."""

    keyword: Scores
    meaning: Scores
    scale: Callable[[NDArray[Any]], NDArray[Any]]  # turns cosines into `meaning`


def weights_with(overrides: Mapping[str, float]) -> dict[str, float]:
    if unknown := overrides.keys() - WEIGHTS.keys():
        raise InputError(f"Unknown signal {min(unknown)!r}. Choose from: {', '.join(WEIGHTS)}.")
    return WEIGHTS | dict(overrides)


def direct(layers: Layers, match: Match, rows: Numbers, now: float) -> Signals:
    """Does the passage itself fit the query: its words, its speaker, its time?"""
    line = layers.index.timeline
    age = (now - line["at"][rows]).clip(0) / SECONDS_A_DAY
    return {
        "keyword": match.keyword[rows],
        "exact": layers.exact[rows],
        "meaning": match.meaning[rows],
        "graph": layers.graph[rows],
        "cited": layers.cited[rows],
        "speaker": _speaker(layers, rows),
        "date": in_dates(line, layers.query.dates, rows),
        "outdated": _outdated(layers, rows, now),
        "recent": 0.5 ** (age / line["half_life"][rows]),
    }


def conversational(layers: Layers, match: Match, rows: Numbers) -> Signals:
    """Does the talk around it fit? An answer seldom repeats the words of its question."""
    line, meaning = layers.index.timeline, match.meaning
    around = window(line, rows, REACH)
    thread, topic = np.zeros((2, len(rows)))
    for share, holds in layers.coverage:
        near = holds[around]
        thread += share * near[REACH - 2 : REACH + 1].any(axis=0)
        topic += share * near.any(axis=0)
    close = around[REACH - 2 : REACH + 3]
    prompt = line["prompt"][rows]
    answered = np.where(line["cues"][prompt] & Cue.QUESTION, meaning[prompt], 0)
    best_of_sitting = np.zeros(line.size, np.float32)
    matched = np.flatnonzero(meaning)
    np.maximum.at(best_of_sitting, line["sitting"][matched], meaning[matched])
    trust = np.where(line["assisted"][line["sitting"][rows]], BESIDE_AN_ASSISTANT, 1)
    return {
        "thread": trust * thread,
        "topic": trust * topic,
        "answers": trust * answered,
        "nearby": trust * meaning[close].sum(axis=0) / np.count_nonzero(close, axis=0),
        "sitting": best_of_sitting[line["sitting"][rows]],
    }


def priors(layers: Layers, rows: Numbers, cues: Numbers, chars: Numbers) -> Signals:
    """Is it the sort of text that holds news, and the sort that the query asks for?

    `cues` and `chars` are those of each passage, or of one sentence of it.
    """
    line, query = layers.index.timeline, layers.query
    has = {cue: cues & cue.value > 0 for cue in Cue}
    said = line["kind"][rows] == MESSAGE
    # In an imported chat, the other people have the assistant's role. One may be asked about.
    unasked = [
        role == "assistant" and not (query.people and (role, name) in query.speakers)
        for role, name in line.speakers
    ]
    reply = said & np.array(unasked)[line["speaker"][rows]]
    lasting = line.lasting(rows, cues)
    return {
        "asked_for": has[Cue.DATED] & query.asks_when | has[Cue.NAMED] & query.asks_name,
        "specific": np.mean([has[Cue.DATED], has[Cue.NAMED]], axis=0),
        "personal": has[Cue.PERSONAL] & said,
        "question": has[Cue.QUESTION] & said,
        "opening": np.where(said, 1 / (1 + line["position"][rows] / 2), 0),
        "length": np.where(said, np.log(chars.clip(1, FULL_LENGTH) / USUAL_LENGTH), 0),
        "distilled": ~said,
        "reply": reply & (not query.wants_replies),
        # Friends trade tastes as small talk. Told to an assistant, one is meant to be kept.
        "lasting": lasting & line["assisted"][line["sitting"][rows]],
        "for_request": lasting & query.request,
        "wish": lasting & has[Cue.WISH],
    }


def crowded(sittings: Numbers, scores: NDArray[Any]) -> NDArray[Any]:
    """Grows with the number of better passages from the same sitting, so that others get a turn."""
    return np.log1p(ahead(sittings, scores))


def ahead(groups: Numbers, scores: NDArray[Any]) -> NDArray[np.float64]:
    """For each, how many of its group score higher."""
    order, counts = np.lexsort((-scores, groups)), np.empty(len(groups))
    counts[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return counts


def window(line: Timeline, rows: Numbers, reach: int) -> Numbers:
    """Each passage's neighbours in its sitting, earliest first, with itself in the middle row."""
    steps = [rows]
    for _ in range(reach):
        steps = [line["before"][steps[0]], *steps, line["after"][steps[-1]]]
    return np.stack(steps)


def in_dates(line: Timeline, dates: list[Mention], rows: Numbers | slice) -> NDArray[np.float64]:
    """1 within a named date, and fading on both sides of it."""
    days = line["day"][rows]
    fit = np.zeros(len(days))
    # A fact or a state that has ended fits every day on which it held.
    held = (line["ends"][rows] - line["at"][rows]) / SECONDS_A_DAY
    held[held == np.inf] = 0
    for mention in dates:
        first, last = _latest_with_memories(line, mention)
        distance = np.maximum((days - last) / FADE_AFTER, (first - days - held) / FADE_BEFORE)
        near = np.flatnonzero(distance < FADED)
        fading = np.where(distance[near] <= 0, 1, JUST_OUTSIDE * np.exp(-distance[near].clip(0)))
        fit[near] = np.maximum(fit[near], fading)
    return fit


def _latest_with_memories(line: Timeline, mention: Mention) -> tuple[int, int]:
    """ "In March" means the last March that memory knows of."""
    days = line["day"]
    for years in range(YEARS_BACK if mention.yearless else 0):
        period = mention.period.years_earlier(years)
        first, last = period.first.toordinal(), period.last.toordinal()
        if ((days >= first) & (days <= last + FADE_AFTER)).any():
            return first, last
    return mention.period.first.toordinal(), mention.period.last.toordinal()


def _outdated(layers: Layers, rows: Numbers, now: float) -> NDArray[np.bool_]:
    """A message behind a memory that has since been overturned."""
    if not (overturned := layers.index.overturned):
        return np.zeros(len(rows), bool)
    return np.array(
        [any(at <= now for at in overturned.get(row, {}).values()) for row in rows.tolist()], bool
    )


def _speaker(layers: Layers, rows: Numbers) -> NDArray[np.float64]:
    """Said by the person whom the query is about, or said about them."""
    line, query = layers.index.timeline, layers.query
    # What was remembered outright has no speaker, and counts as the user's.
    user = max((share for (role, _), share in query.speakers.items() if role == "user"), default=0)
    shares = [
        query.speakers.get(speaker, 0.0) if speaker[0] or query.people else user
        for speaker in line.speakers
    ]
    mentioned = layers.mentions(query.people[0] if query.people else "")[rows]
    in_message = np.where(line["cues"][rows] & Cue.NAMED, MERELY_MENTIONED, 0)
    about = np.where(line["kind"][rows] == MESSAGE, in_message, 1)
    by_them = np.array(shares)[line["speaker"][rows]]
    best: NDArray[np.float64] = np.maximum(by_them, np.where(mentioned, about, 0))
    return best
