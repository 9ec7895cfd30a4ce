"""Months of talk between a user and an assistant, with labels for what memory should make of it.

The histories and their labels are model-written. A label finds its memories by `words`: each entry
must occur in the memory's text, and may give alternatives with `|`.
"""

import json
from datetime import date, datetime
from pathlib import Path

from pydantic import BaseModel

from memgraph import Memory

FOLDER = Path(__file__).parent
HALVES = ("tuning", "held-out")


class Label(BaseModel):
    message: str
    words: list[str]

    def found_in(self, text: str) -> bool:
        text = text.casefold()
        return all(any(word in text for word in own.casefold().split("|")) for own in self.words)


class Truth(Label):
    id: str
    says: str
    again: list[str] = []  # the messages that say it in other words


class Dated(Label):
    says: str
    first: date | None  # None: its words only look like a date
    last: date | None


class Trap(Label):
    why: str


class Change(BaseModel):
    old: str
    new: str | None
    message: str
    implied: bool
    question: str


class Session(BaseModel):
    at: datetime
    messages: list[dict[str, str]]


class History(BaseModel):
    name: str
    language: str
    half: str
    sessions: list[Session]
    truths: list[Truth]
    changes: list[Change]
    dates: list[Dated]
    traps: list[Trap]

    def session_of(self, message: str) -> Session:
        return next(own for own in self.sessions if any(m["id"] == message for m in own.messages))

    def live(self, memory: Memory) -> bool:
        """Add a session at a time, as it would arrive. Say whether the model read them all."""
        for number, session in enumerate(self.sessions, 1):
            where = {"user_id": self.name, "session_id": f"s{number}", "timestamp": session.at}
            memory.add(session.messages, **where)
            if memory.flush(user_id=self.name).failed:
                return False
        return True


def load(half: str | None = None) -> list[History]:
    found = []
    for path in sorted((FOLDER / "data").glob(f"*-{half or '*'}.json")):
        fields = json.loads(path.read_text(encoding="utf-8"))
        found.append(History(name=path.stem, half=path.stem.partition("-")[2], **fields))
    return found
