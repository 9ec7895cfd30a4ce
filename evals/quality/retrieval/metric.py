"""Evidence recall: the share of a question's evidence that a system returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from evals.support.corpora.talk import Conversation, Question

# Among the best ten turns; within a budget of tokens; any, or all, sessions in the best five.
TOKENS = {"300": 300, "1k": 1000, "2k": 2000}
MEASURES = ("@10", *TOKENS)
BY_SESSION = ("any@5", "all@5")
DEEP = 200  # turns, which come from more than five sessions


class System(Protocol):
    def ingest(self, conversation: Conversation) -> None: ...

    def top(self, conversation: Conversation, question: Question, k: int) -> list[str]:
        """The ids of the best turns."""

    def context(self, conversation: Conversation, question: Question, tokens: int) -> str: ...


@dataclass(frozen=True)
class Result:
    held_out: bool
    category: str
    recall: dict[str, float]  # by measure


def shown(question: Question, context: str, tokens: int) -> float:
    """Evidence counts only word for word, and within four characters a token."""
    return float(np.mean([part.text in context[: 4 * tokens] for part in question.evidence]))


def recall(system: System, conversation: Conversation, question: Question, measure: str) -> float:
    if measure == "@10":
        top = system.top(conversation, question, 10)
        return float(np.mean([part.id in top for part in question.evidence]))
    if measure in BY_SESSION:
        session_of = {turn.id: turn.session for turn in conversation.turns}
        sessions = dict.fromkeys(session_of[id] for id in system.top(conversation, question, DEEP))
        wanted = question.sessions or [part.turn.session for part in question.evidence]
        found = [session in list(sessions)[:5] for session in wanted]
        return float(any(found) if measure == "any@5" else all(found))
    tokens = TOKENS[measure]
    return shown(question, system.context(conversation, question, tokens), tokens)


def score(
    system: System,
    conversations: Sequence[Conversation],
    category: str | None = None,
    measures: Sequence[str] = MEASURES,
) -> list[Result]:
    return [
        Result(
            talk.held_out,
            question.category,
            {m: recall(system, talk, question, m) for m in measures},
        )
        for talk in conversations
        for question in talk.scored
        if category in (None, question.category)
    ]


def interval(values: Sequence[float]) -> tuple[float, float]:
    """The mean in percent, and half the width of its 95% bootstrap interval."""
    samples = np.random.default_rng(0).choice(values, (2000, len(values))).mean(axis=1)
    low, high = np.percentile(samples, [2.5, 97.5])
    return round(100 * float(np.mean(values)), 1), round(50 * float(high - low), 1)


def summarise(results: Sequence[Result]) -> dict[str, dict[str, tuple[float, float]]]:
    categories = sorted({result.category for result in results})
    groups = {
        "all": list(results),
        "fitted half": [r for r in results if not r.held_out],
        "held-out half": [r for r in results if r.held_out],
    } | {name: [r for r in results if r.category == name] for name in categories}
    return {
        f"{name} ({len(group)})": {
            measure: interval([r.recall[measure] for r in group]) for measure in group[0].recall
        }
        for name, group in groups.items()
        if group
    }
