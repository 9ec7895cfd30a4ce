"""Where a segment of talk ends, and whether it deserves a model call. Neither costs one."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import cache
from itertools import pairwise

import numpy as np
from pydantic import BaseModel

from memgraph.errors import ModelError
from memgraph.models.embedder import unit
from memgraph.records import Role
from memgraph.services import Services
from memgraph.storage.protocol import Owner, Passage
from memgraph.text.lexicon import YES_OR_NO
from memgraph.text.passages import PASSAGE
from memgraph.text.similarity import substantial
from memgraph.text.terms import language, words

PAUSE = timedelta(minutes=30)
MOST_TURNS = 24
MOST_CHARS = 6000
WINDOW = 400  # passages read at once; most of a long tool output is passed over
SHORTEST_TOPIC = 6  # turns
NEW_TOPIC = 0.12  # closeness between the turns before and after

# How much of a long message the model reads. The rest stays searchable word for word.
_READ = {"user": np.inf, "assistant": 4 * PASSAGE, "tool": PASSAGE, "system": 0}


class Turn(BaseModel):
    """One passage of a message, with its speaker."""

    number: int
    id: str
    role: Role
    name: str | None
    text: str
    readable: bool
    document: bool  # a passage of a synced file
    expires_at: datetime | None
    quoted: bool  # it starts inside a fenced block
    timestamp: datetime
    recorded_at: datetime
    session_id: str | None
    agent_id: str | None
    metadata: dict[str, object]

    def for_prompt(self) -> dict[str, str]:
        if self.document:
            return {"from": "the user's notes", "text": self.text}
        return {"from": f"{self.name} ({self.role})" if self.name else self.role, "text": self.text}


def turns(passages: Sequence[Passage]) -> list[Turn]:
    return [
        Turn(
            **vars(record) | {"text": record.text[start:stop], "role": record.role or "user"},
            document=record.kind == "note",
            number=number,
            readable=start < _READ[record.role or "user"] and not record.valid_until,
            quoted=record.text.count("```", 0, start) % 2 == 1,
        )
        for number, record, start, stop, _ in passages
    ]


def for_prompt(earlier: list[Turn], segment: list[Turn]) -> tuple[dict[str, object], int]:
    """The prompt's data, and the most memories that so much text could hold."""
    said = words(" ".join(turn.text for turn in segment if turn.readable))
    data = {
        "language": language(said),  # a small model drifts into English unless it is told
        "earlier": [turn.for_prompt() for turn in earlier if turn.readable],
        "messages": [{"n": n, **t.for_prompt()} for n, t in enumerate(segment, 1) if t.readable],
    }
    return {key: value for key, value in data.items() if value}, min(
        60, 1 + sum(map(len, said)) // 14
    )


def paused(before: Turn, after: Turn) -> bool:
    return abs(after.timestamp - before.timestamp) > PAUSE


def find_end(
    waiting: list[Turn], flushed: int, idle: bool, changes_topic: Callable[[int], bool]
) -> int | None:
    """How many of the waiting turns make the next segment, or `None` while it is still open."""
    count = chars = 0
    for position, (turn, following) in enumerate(pairwise(waiting), 1):
        count, chars = count + turn.readable, chars + turn.readable * len(turn.text)
        full = following.readable and (
            count >= MOST_TURNS or chars + len(following.text) > MOST_CHARS
        )
        opens = count >= SHORTEST_TOPIC and following.role == "user" and following.id != turn.id
        ended = turn.number <= flushed < following.number
        if full or ended or paused(turn, following) or (opens and changes_topic(position)):
            return position
    return len(waiting) if idle or waiting[-1].number <= flushed or len(waiting) == WINDOW else None


def topics(services: Services, owner: Owner, waiting: list[Turn]) -> Callable[[int], bool]:
    """Tells whether the topic changes at a position, from the vectors that search needs anyway."""

    @cache
    def vectors() -> dict[int, np.ndarray]:
        services.vectorizer.catch_up(owner)
        return services.storage.index.vectors(
            owner, services.vectorizer.model(), [t.number for t in waiting]
        )

    def changes(position: int) -> bool:
        sides = waiting[position - SHORTEST_TOPIC : position], waiting[position : position + 2]
        if len(sides[1]) < 2 or not substantial(sides[1][0].text):
            return False
        try:
            before, after = (
                np.concatenate([unit(vectors()[t.number]) for t in side]) for side in sides
            )
            centres = unit(np.stack([before.mean(axis=0), after.mean(axis=0)]))
            return bool(services.vectorizer.embedder.scale()(centres[0] @ centres[1]) < NEW_TOPIC)
        except (ModelError, KeyError):  # without vectors, pauses and size still end segments
            return False

    return changes


def worth_reading(earlier: list[Turn], segment: list[Turn]) -> bool:
    """Someone says more than pleasantries, or answers a real question with yes or no."""
    previous = [None, *earlier, *segment][len(earlier) :]
    return any(
        substantial(turn.text) or (before is not None and answers(before, turn))
        for before, turn in zip(previous, segment, strict=False)
        if turn.readable and (turn.role == "user" or (turn.role == "assistant" and turn.name))
    )


def answers(question: Turn, reply: Turn) -> bool:
    asked = "?" in question.text and question.role != reply.role and substantial(question.text)
    return asked and not YES_OR_NO.isdisjoint(words(reply.text)[:3])
