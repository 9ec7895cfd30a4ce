"""Months of talk about things to do, with the state of each commitment at three dates.

The histories and their labels are model-written. A label finds its memories by `words`: of each
list, one entry must occur in the memory's text.
"""

from collections.abc import Iterator
from datetime import date, datetime, time
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import time_machine
from pydantic import BaseModel

from memgraph import Memory, Upcoming
from memgraph.core.kinds import KINDS

FOLDER = Path(__file__).parent
HALVES = ("tuning", "held-out")
CHECKED_AT = time(8)
GREETINGS = {"en": "Good morning", "pt": "Bom dia", "de": "Guten Morgen"}


class State(BaseModel):
    state: str
    due: date | None = None

    def __str__(self) -> str:
        return f"{self.state} {self.due or ''}".strip()


class Commitment(BaseModel):
    about: str
    words: list[list[str]]
    sort: str
    states: list[State]

    def found_in(self, text: str) -> bool:
        text = text.casefold()
        return all(any(word.casefold() in text for word in choices) for choices in self.words)


class Session(BaseModel):
    at: datetime
    messages: list[dict[str, str]]


class History(BaseModel):
    name: str = ""
    timezone: ZoneInfo
    sessions: list[Session]
    checks: list[date]
    commitments: list[Commitment]


class Outcome(NamedTuple):
    measure: str
    right: bool
    about: str


class NotReadError(Exception):
    """The model failed, or the recording lacks a reply."""


MEASURES = ("state", "state and day", "overdue in the prompt")


def load(half: str | None = None) -> list[History]:
    paths = sorted((FOLDER / "data").glob(f"*-{half or '*'}.json"))
    return [
        History.model_validate_json(path.read_bytes()).model_copy(update={"name": path.stem})
        for path in paths
    ]


def live(memory: Memory, history: History) -> list[Outcome]:
    """Add each session at its time, and score each check at its own.

    It sets the clock of the whole process, so only one history can run at a time.
    """
    memory.set_timezone(history.timezone, user_id=history.name)
    steps: list[tuple[datetime, Session | int]] = [(own.at, own) for own in history.sessions]
    steps += [(datetime.combine(day, CHECKED_AT), n) for n, day in enumerate(history.checks)]
    outcomes: list[Outcome] = []
    for at, step in sorted(steps, key=lambda step: step[0]):
        with time_machine.travel(at.replace(tzinfo=history.timezone).timestamp()):
            if isinstance(step, int):
                outcomes += _check(memory, history, step)
                continue
            memory.add(step.messages, user_id=history.name, session_id=at.isoformat())
            if (status := memory.flush(user_id=history.name)).failed:
                raise NotReadError(f"{history.name}, at {at}: {' '.join(status.reasons)}")
    return outcomes


def _check(memory: Memory, history: History, number: int) -> Iterator[Outcome]:
    user, greeting = history.name, GREETINGS[history.name.partition("-")[0]]
    turn = memory.for_turn(greeting, user_id=user)
    prompt = f"{turn.briefing}\n{turn.context}".splitlines()
    ahead = memory.upcoming(user_id=user)
    for commitment in history.commitments:
        wanted, found = commitment.states[number], _state(memory, user, commitment, ahead)
        about = f"{history.checks[number]} {commitment.about}: {found}, and should be {wanted}"
        # A plan that has passed may or may not have been reported done.
        right = found.state == wanted.state or (wanted.state, found.state) == ("passed", "done")
        yield Outcome("state", right, about)
        yield Outcome("state and day", right and found.due == wanted.due, about)
        if wanted.state == "overdue":
            told = any(commitment.found_in(line) and "[overdue" in line for line in prompt)
            yield Outcome("overdue in the prompt", told, about)


def _state(memory: Memory, user: str, commitment: Commitment, ahead: list[Upcoming]) -> State:
    """As an application would see it. Of two open records, the more pressing counts."""
    if first := next((own for own in ahead if commitment.found_in(own.text)), None):
        return State(state="overdue" if first.overdue else "open", due=first.due)
    plans = [name for name, kind in KINDS.items() if kind.plan]
    kinds = [*plans, "fact"] if commitment.sort == "recurring" else plans
    for record in memory.list(user_id=user, kinds=kinds, include_ended=True, latest_first=True):
        is_a_commitment = record.kind != "fact" or record.details.get("repeats")
        if is_a_commitment and commitment.found_in(record.text) and record.reason != "duplicate":
            # `end` and the model both have a word for what was dropped with no more said.
            reason = "cancelled" if record.reason == "ended" else record.reason
            return State(state=reason or "passed")
    return State(state="unknown")
