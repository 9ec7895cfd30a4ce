"""Which part of the story is to be condensed next, and how far. It calls no model."""

from collections import defaultdict
from itertools import accumulate, takewhile
from typing import NamedTuple

from pydantic import BaseModel

from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Scene
from memgraph.core.records import Record
from memgraph.recall import briefing
from memgraph.recall.briefing import digest
from memgraph.store.index.importance import is_defining
from memgraph.store.user import UserStore

FRAME_TOKENS = 120  # for the briefing's fences and headings
DAY_TOKENS = 4  # for a day's heading
LEAST_ROOM = 1500  # for the history, however many instructions there are
SLACK = 0.92  # of its room that the history has just after a step, so that the next is some way off
NEWEST_TOKENS = 400  # stay as they are, since they are the likeliest to change
SMALLEST_PART = 1200  # tokens; a smaller one is not worth a call
MARGIN = 0.1  # by which a later period must be fuller than an earlier one
GENTLEST, HARSHEST = 0.5, 0.15  # of its size, to which a part shrinks in one step


class Item(BaseModel):
    """A memory, or a line that is to be condensed further."""

    record: Record
    text: str  # as the digest has it
    tokens: int
    weight: int  # the tokens of the memories behind it
    closed: bool


class Part(NamedTuple):
    items: list[Item]  # by date, and all of one scope
    tokens: int  # that they are to take


def is_due(user: UserStore) -> bool:
    return next_part(user, SMALLEST_PART) is not None


def next_part(user: UserStore, largest: int) -> Part | None:
    """The period that has most more than its share of the room, or `None` while everything fits."""
    items, total, room = _measured(user)
    if total <= room or not items:
        return None
    fixed = total - sum(item.tokens for item in items)
    share = max(SLACK * room - fixed, SMALLEST_PART / 2) / sum(item.weight for item in items)
    size = min(largest, max(SMALLEST_PART, int((total - SLACK * room) / (1 - GENTLEST))))
    by_scope = defaultdict(list)
    for item in items:
        by_scope[item.record.scope].append(item)
    chosen = max(
        (_fullest(own, size, share) for own in by_scope.values()),
        key=lambda own: sum(item.tokens - share * item.weight for item in own),
    )
    tokens, weight = sum(item.tokens for item in chosen), sum(item.weight for item in chosen)
    if tokens < SMALLEST_PART / 2:
        return None
    return Part(chosen, int(min(GENTLEST * tokens, max(HARSHEST * tokens, share * weight))))


def _measured(user: UserStore) -> tuple[list[Item], int, int]:
    """What may be condensed, oldest first; the tokens of the whole story; and the room for that."""
    count = user.settings.token_counter
    with user.index() as index:
        story, told = index.story, index.story.told()
        first = takewhile(lambda own: own.pinned or KINDS[own.kind].order, index.by_importance())
        orders = [record for record in first if KINDS[record.kind].order]
        rough = sum(len(record.text) for record in orders + told)
        if rough < LEAST_ROOM:  # most users, for most of the time
            return [], 0, LEAST_ROOM
        always = sum(count(own.text) + 1 for own in orders)
        items, total, profile = [], 0, briefing.PROFILE_SHARE * briefing.BRIEFING_TOKENS
        for record in told:
            text = digest.wording(index, record)
            total += (tokens := count(f"- {text}\n"))
            if is_defining(record) and not story.is_closed(record) and profile > 0:
                profile -= tokens + DAY_TOKENS
                total += DAY_TOKENS
            elif story.standing(record) != "apart":
                weight, closed = Scene(record).weight or tokens, story.is_closed(record)
                items.append(
                    Item(record=record, text=text, tokens=tokens, weight=weight, closed=closed)
                )
    total += DAY_TOKENS * len({record.timestamp.date() for record in told})
    items.sort(key=lambda item: item.record.timestamp)
    newest = sum(
        size <= NEWEST_TOKENS for size in accumulate(own.tokens for own in reversed(items))
    )
    room = max(LEAST_ROOM, briefing.BRIEFING_TOKENS - FRAME_TOKENS - always)
    return items[: len(items) - newest], total, room


def _fullest(items: list[Item], size: int, share: float) -> list[Item]:
    """The run of at most that size that is furthest over its share; of equals, the oldest."""
    best, most, start, tokens, excess = (0, 1), -float(size), 0, 0, 0.0
    for stop, item in enumerate(items, 1):
        tokens, excess = tokens + item.tokens, excess + item.tokens - share * item.weight
        while tokens > size and stop - start > 1:
            first, start = items[start], start + 1
            tokens, excess = tokens - first.tokens, excess - first.tokens + share * first.weight
        if excess > most + (MARGIN * abs(most) if start > best[0] else 0):
            best, most = (start, stop), excess
    return items[slice(*best)]
