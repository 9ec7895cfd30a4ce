"""Tells a capable chat model from a small one, by a short test whose result the store keeps."""

import time
from contextlib import suppress
from typing import NamedTuple

from pydantic import BaseModel, Field

from memgraph.core.errors import ModelError, OutageError
from memgraph.core.kinds import Guards
from memgraph.core.results import Usage
from memgraph.models.chat import Chat
from memgraph.models.replies import TruncatedError, UnreadableError
from memgraph.store.protocol import Properties

SLIPS_ALLOWED = 1  # even a good model has an off moment
ATTEMPTS = 2  # in a row, for a reply that is whole and readable
ASK_AGAIN_SECONDS = 3600  # after those; a model that always rambles is not asked for each segment

_CHOICES = "Does the later statement repeat the earlier, end it, or leave it? (repeat/end/leave)"
_DATE = "Which day is meant? (YYYY-MM-DD)"
_SAID = "Does the user say this of themselves, in earnest? (yes/no)"

# What a trusted model decides alone: changes, dates, and who said what. Each with its answer.
QUESTIONS = {
    f"Earlier: Odile is an apprentice. Later: Odile qualified last week. {_CHOICES}": "end",
    f"Earlier: Odile grows leeks. Later: Odile grows beans. {_CHOICES}": "leave",
    f"Earlier: Davi detesta frio. Later: Davi não suporta temperatura baixa. {_CHOICES}": "repeat",
    f"Earlier: Davi's brother is a baker. Later: Davi's sister is a pilot. {_CHOICES}": "leave",
    f"Earlier: 小林骑摩托车上班。Later: 小林把摩托车卖了，现在坐地铁。{_CHOICES}": "end",
    f'On Thursday 2019-02-28 someone says "the day after tomorrow". {_DATE}': "2019-03-02",
    f'On Monday 2019-07-01 someone says "anteayer". {_DATE}': "2019-06-29",
    f'On Tuesday 2019-04-09 someone says "tomorrow, no, make that Friday". {_DATE}': "2019-04-12",
    f'User: "If I had a boat, I would sail north." Claim: the user has a boat. {_SAID}': "no",
    f'User: "No stairs for me, my chair has wheels." Claim: they use a wheelchair. {_SAID}': "yes",
}


class Choice(NamedTuple):
    guards: Guards | None  # None: there is no model, or it has yet to take the probe
    reason: str


class _Answer(BaseModel):
    n: int
    answer: str


class Answers(BaseModel):
    """The reply that prompts/probe.md asks for."""

    answers: list[_Answer] = Field(json_schema_extra={"maxItems": len(QUESTIONS)})


def known_choice(chat: Chat, properties: Properties) -> Choice:
    """What the model has earned, if it has taken the probe."""
    match properties.get(_property_name(chat)):
        # A bare number is an earlier release's note, in which 0 may stand for a cut-off reply.
        case {"right": right} | (int() as right) as note if note != 0:
            passed = right >= len(QUESTIONS) - SLIPS_ALLOWED
            reason = f"the model got {right} of the probe's {len(QUESTIONS)} questions right"
            return Choice("structural" if passed else "strict", reason)
        case {"spoiled_at": at} if time.time() < at + ASK_AGAIN_SECONDS:
            reason = "the model's replies to the probe were unusable, and it will be asked again"
            return Choice("strict", reason)
    return Choice(None, "the model will take a short probe before its first work")


def take(chat: Chat, properties: Properties) -> None:
    """Unless it has. If the call fails, that says nothing of the model, which is asked again."""
    with chat.probing:
        if not known_choice(chat, properties).guards:
            try:
                properties.set(_property_name(chat), _result(chat))
            except OutageError:
                raise
            except ModelError:
                return


def _result(chat: Chat) -> dict[str, float]:
    for _ in range(ATTEMPTS):
        with suppress(UnreadableError, TruncatedError):
            return {"right": _score(chat)}
    return {"spoiled_at": time.time()}


def _score(chat: Chat) -> int:
    """How many of the questions the model gets right."""
    data = {"questions": [{"n": n, "question": text} for n, text in enumerate(QUESTIONS, 1)]}
    reply = chat.ask("probe", data, Answers, Usage())
    given = {answer.n: answer.answer.strip(" .").lower() for answer in reply.answers}
    right = [n for n, answer in enumerate(QUESTIONS.values(), 1) if given.get(n) == answer]
    return len(right)


def _property_name(chat: Chat) -> str:
    """The score is kept for each model and each version of the probe's prompt."""
    return f"probe: {chat.signature('probe')}"
