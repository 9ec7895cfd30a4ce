"""Chooses what the model is shown of memory, within a budget that does not grow with it."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from itertools import chain, zip_longest

import numpy as np

from memgraph.core import commitments
from memgraph.core.errors import ModelError
from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Details, Statement
from memgraph.core.records import OVERTURNED, Record
from memgraph.core.text.similarity import topic
from memgraph.models.closeness import Vectors
from memgraph.models.embedder import unit
from memgraph.store.index.importance import importance
from memgraph.store.index.user_index import UserIndex
from memgraph.store.user import UserStore
from memgraph.write.proposals.turns import Turn

KNOWN_TOKENS = 1800  # about 90 memories; while all fit in this, all are shown
LASTING_TOKENS = 1100  # of that, once they do not, for the same ones in every request
NEAR_SHARE = 0.15  # of the segment's own size, for more of its neighbours
ENTRY_TOKENS = 6  # an entry's number and brackets
NEIGHBOURS = 20  # of each sentence
LAPSED = timedelta(days=30)  # a plan may be reported done, or moved, this long after its day


def recollect(user: UserStore, segment: list[Turn]) -> list[Record]:
    """The memories that the segment may bear on.

    What lasts comes first, in order of arrival, so that a request starts as the last one did, and a
    provider reads that from its cache.
    """
    said, scope, count = segment[0].timestamp, segment[0].scope, user.settings.token_counter
    with user.index() as index:
        shown = index.shown().items()
        known = {n: own for n, own in shown if _can_change(own, scope) and _bears_on(own, said)}
    costs = {n: count(record.text) + ENTRY_TOKENS for n, record in known.items()}
    lasting = [n for n, record in known.items() if _lasts(record)]
    if sum(costs.values()) <= KNOWN_TOKENS:
        return [known[n] for n in dict.fromkeys([*lasting, *known])]

    lasting.sort(key=lambda n: importance(known[n])[:2], reverse=True)
    stable = sorted(_fitting(lasting, costs, LASTING_TOKENS))
    others = sorted(known.keys() - set(stable))
    spoken = [turn for turn in segment if turn.readable and turn.role == "user"] or segment[:1]
    vectors = _vectors(user, spoken)
    with user.index() as index:
        near = _neighbours(index, others, spoken, vectors)
    # A task is often reported done in words that have nothing in common with it.
    owed = [n for n in reversed(others) if KINDS[known[n].kind].owed]
    size = sum(count(turn.text) for turn in segment if turn.readable)
    room = KNOWN_TOKENS - LASTING_TOKENS + NEAR_SHARE * size
    first = _fitting(owed, costs, room / 2)
    return [known[n] for n in stable + sorted(_fitting([*first, *near], costs, room))]


def for_prompt(user: UserStore, known: list[Record], segment: list[Turn]) -> dict[str, object]:
    with user.index() as index:
        doubted = {
            own.id for own in known if any(rival.is_current() for rival in index.rivals(own))
        }
    said = segment[0].timestamp
    entries = (_entry(record, said, record.id in doubted) for record in known)
    return {"known": [{"id": n, **entry} for n, entry in enumerate(entries, 1)]}


def _entry(record: Record, said: datetime, doubted: bool) -> dict[str, object]:
    """A fact that was known before the talk needs neither its kind nor its date."""
    is_plain = record.kind == "fact" and record.timestamp <= said
    noted = Statement(record)
    day, when = str(record.timestamp.date()), noted.when
    if noted.repeats:
        when = str(commitments.due(record, said.date()) or "")
    entry = {
        "kind": None if is_plain else record.kind,
        "date": None if is_plain else day,
        "text": record.text,
        "days": when if when != day else None,
        "repeats": noted.repeats,
        "owed_by": noted.owed_by,
        "doubted": doubted,
        "claimed_by": record.claimed_by,
        "scope": record.scope,
    }
    return {name: value for name, value in entry.items() if value}


def _lasts(record: Record) -> bool:
    kind = KINDS[record.kind]
    return kind.merge == "claim" and not (kind.plan or kind.lasts)


def _can_change(record: Record, scope: str | None) -> bool:
    """Talk in a scope may tell of the person too."""
    if Details(record).outdated_reading:  # the model would take the talk for a repeat of it
        return False
    return record.scope in (scope, None)


def _bears_on(record: Record, said: datetime) -> bool:
    """A statement that is true now or was then, since talk may be read long after it was said."""
    if not KINDS[record.kind].is_statement:
        return False
    if record.valid_until and not (record.reason in OVERTURNED and record.is_current(said)):
        return False
    return not record.expires_at or said < record.expires_at + LAPSED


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
