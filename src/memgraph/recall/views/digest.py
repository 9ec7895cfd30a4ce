"""The briefing with which a conversation starts, with the record behind each of its lines."""

from collections.abc import Sequence
from datetime import date

from pydantic import BaseModel

from memgraph.recall import briefing
from memgraph.recall.briefing.layout import Entry, Filled
from memgraph.recall.turn.state import NO_LIMIT
from memgraph.store.user import UserStore


class Line(BaseModel):
    text: str
    id: str
    """Empty if no record stands behind it, as with today's date."""
    day: date
    stands_for: int = 0
    """How many records it condenses."""


class Part(BaseModel):
    heading: str
    lines: list[Line]
    by_day: bool
    was_cut: bool


class Digest(BaseModel):
    parts: list[Part]
    text: str
    """All of it, as the agent gets it."""
    tokens: int


def digest(user: UserStore, scope: str | None) -> Digest:
    present = briefing.Present([], scope=scope)
    fitted = briefing.briefing([user], None, briefing.BRIEFING_TOKENS, NO_LIMIT, present)
    parts = [
        Part(
            heading=part.heading,
            lines=_lines(user, part.entries),
            by_day=part.by_day,
            was_cut=bool(part.note),
        )
        for part in (Filled("Instructions", fitted.instructions), *fitted.parts)
        if part.entries
    ]
    return Digest(parts=parts, text=fitted.text, tokens=user.settings.token_counter(fitted.text))


def _lines(user: UserStore, entries: Sequence[Entry]) -> list[Line]:
    lines = []
    with user.index(catch_up=False) as index:
        for entry in sorted(entries, key=lambda entry: (entry.at.date(), entry.at)):
            _, id = entry.record
            line = Line(text=entry.line.removeprefix("- "), id=id, day=entry.at.date())
            if (record := index.memory(id)) and record.kind == "scene":
                line.stands_for = len(record.sources)
            lines.append(line)
    return lines
