"""What each system puts before the model that answers."""

from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import Any, Literal, NamedTuple

from evals.quality.retrieval.subject import Memgraph
from evals.support.corpora.talk import Conversation, Question
from memgraph import Memory


class Given(NamedTuple):
    stable: str  # the same for every question, so a provider caches it
    new: str
    messages: list[dict[str, str]]  # both, with the question, as a model gets them


class System(NamedTuple):
    store: Literal["extracted", "plain"] | None
    give: Callable[[Any, Conversation, Question], Given]


def _turn(memory: Memory, talk: Conversation, question: Question, **options: Any) -> Given:
    turn = memory.for_turn([{"role": "user", "content": question.text}], user_id=talk.id, **options)
    (message,) = turn.messages
    new = message["content"].replace(question.text, "", 1).replace(turn.briefing, "", 1)
    return Given(turn.briefing, new.strip(), turn.messages)


def _recall(memory: Memory, talk: Conversation, question: Question, tokens: int) -> Given:
    found = Memgraph(memory, {"kinds": ["message"]}).context(talk, question, tokens)
    return _plainly("", found, question)


def _whole(_: None, talk: Conversation, question: Question) -> Given:
    lines = []
    for day, turns in groupby(talk.turns, lambda turn: turn.timestamp.date()):
        lines += [f"# {day}", *(f"{turn.speaker or turn.role}: {turn.text}" for turn in turns)]
    return _plainly("\n".join(lines), "", question)


def _plainly(stable: str, new: str, question: Question) -> Given:
    content = "\n\n".join(filter(None, [stable, new, question.text]))
    return Given(stable, new, [{"role": "user", "content": content}])


USUAL = {
    "turn": System("extracted", _turn),
    "no-extraction": System("plain", _turn),
    "recall-6000": System("plain", partial(_recall, tokens=6000)),
    "recall-1000": System("plain", partial(_recall, tokens=1000)),
    "whole": System(None, _whole),
}
WITH_A_MODEL = {
    mode: System("extracted", partial(_turn, mode=mode)) for mode in ("auto", "agentic")
}
SYSTEMS = USUAL | WITH_A_MODEL
