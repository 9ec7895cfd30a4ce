"""Chooses what the model is shown of memory, within a budget that does not grow with it."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from itertools import chain, zip_longest

import numpy as np

from memgraph.core.errors import ModelError
from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Dates, Details
from memgraph.core.records import OVERTURNED, Record
from memgraph.core.text.similarity import topic
from memgraph.models.closeness import Vectors
from memgraph.models.embedder import unit
from memgraph.store.index.importance import importance
from memgraph.store.index.user_index import UserIndex
from memgraph.store.user import UserStore
from memgraph.write.proposals.turns import Turn

KNOWN_TOKENS = 2500  # about 80 memories
PROFILE_SHARE = 0.4  # of that, once they do not all fit; neighbours take the rest
ENTRY_TOKENS = 14  # an entry's number, kind and date
NEIGHBOURS = 20  # of each sentence
MOST_THEMES = 6  # scenes are long, and an episode continues only one
MOST_EPISODES = 40  # then a theme goes on in a new scene
LAPSED = timedelta(days=30)  # a plan may be reported done, or moved, this long after its day


def recollect(user: UserStore, segment: list[Turn]) -> tuple[list[Record], list[Record]]:
    """The memories and the scenes that the segment may bear on, each oldest first."""
    said, scope = segment[0].timestamp, segment[0].scope
    with user.index() as index:
        records = {n: record for n, record in index.shown().items() if _can_change(record, scope)}
    known = {n: record for n, record in records.items() if _bears_on(record, said)}
    scenes = [n for n, record in records.items() if record.kind == "scene" and has_room(record)]
    count = user.settings.token_counter
    costs = {n: count(record.text) + ENTRY_TOKENS for n, record in known.items()}
    if sum(costs.values()) <= KNOWN_TOKENS and len(scenes) <= MOST_THEMES:
        return _oldest_first(records, known), _oldest_first(records, scenes)

    spoken = [turn for turn in segment if turn.readable and turn.role == "user"] or segment[:1]
    vectors = _vectors(user, spoken)
    with user.index() as index:
        near = _neighbours(index, list(known), spoken, vectors)
        near_scenes = _neighbours(index, scenes, spoken, vectors)
    # The most important come first, then the closest, and the newest take any room that is left.
    profile = _fitting(_by_importance(known), costs, PROFILE_SHARE * KNOWN_TOKENS)
    chosen = _fitting([*profile, *near, *reversed(known)], costs, KNOWN_TOKENS)
    themes = list(dict.fromkeys([*near_scenes, *reversed(scenes)]))[:MOST_THEMES]
    return _oldest_first(records, chosen), _oldest_first(records, themes)


def has_room(scene: Record) -> bool:
    return not scene.valid_until and len(scene.sources) < MOST_EPISODES


def for_prompt(known: list[Record], themes: list[Record]) -> dict[str, object]:
    return {
        "known": [{"id": n, **_entry(record)} for n, record in enumerate(known, 1)],
        "themes": [{"id": n, "text": scene.text} for n, scene in enumerate(themes, 1)],
    }


def _entry(record: Record) -> dict[str, object]:
    entry = {
        "kind": record.kind,
        "date": str(record.timestamp.date()),
        "text": record.text,
        "days": Dates(record).when,
        "claimed_by": record.claimed_by,
        "scope": record.scope,
    }
    return {name: value for name, value in entry.items() if value}


def _can_change(record: Record, scope: str | None) -> bool:
    """Talk in a scope may tell of the person too, but it carries on only that scope's themes."""
    if Details(record).outdated_reading:  # the model would take the talk for a repeat of it
        return False
    return record.scope == scope or (record.scope is None and record.kind != "scene")


def _bears_on(record: Record, said: datetime) -> bool:
    """A statement that is true now or was then, since talk may be read long after it was said."""
    if not KINDS[record.kind].is_statement:
        return False
    if record.valid_until and not (record.reason in OVERTURNED and record.is_current(said)):
        return False
    return not record.expires_at or said < record.expires_at + LAPSED


def _by_importance(known: Mapping[int, Record]) -> list[int]:
    """The numbers of those that a message could overturn."""
    claims = [number for number, record in known.items() if KINDS[record.kind].merge == "claim"]
    return sorted(claims, key=lambda number: importance(known[number]), reverse=True)


def _fitting(numbers: list[int], costs: Mapping[int, int], budget: float) -> list[int]:
    """Each in turn, and once, if there is still room for it."""
    chosen = []
    for number in dict.fromkeys(numbers):
        if costs[number] <= budget:
            budget -= costs[number]
            chosen.append(number)
    return chosen


def _vectors(user: UserStore, turns: list[Turn]) -> list[Vectors]:
    """A vector for each sentence. In an outage, words alone have to do."""
    try:
        stored = user.vectors([turn.number for turn in turns])
    except ModelError:
        return []
    return [row for number in sorted(stored) for row in unit(stored[number])]


def _neighbours(
    index: UserIndex, among: list[int], turns: list[Turn], vectors: list[Vectors]
) -> list[int]:
    """The closest to each sentence and to each turn's words, then the second closest, and so on."""
    allowed = np.zeros(index.timeline.size, bool)
    allowed[[number for number in among if number < len(allowed)]] = True
    rankings = []
    for vector in vectors:
        numbers, _ = index.vectors.nearest(vector[np.newaxis], allowed, NEIGHBOURS)
        rankings.append(numbers.tolist())
    rankings += [index.sharing_words(topic(turn.text), allowed, NEIGHBOURS) for turn in turns]
    interleaved = chain.from_iterable(zip_longest(*rankings))
    return [number for number in interleaved if number]


def _oldest_first(records: Mapping[int, Record], numbers: Iterable[int]) -> list[Record]:
    in_order = sorted(numbers, key=lambda number: (records[number].timestamp, number))
    return [records[number] for number in in_order]
