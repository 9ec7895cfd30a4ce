"""Evidence recall: the share of a question's cited turns that a system returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from evals.locomo.data import CATEGORIES, FITTED, Conversation, Question

MEASURES = ("@10", "1k", "2k")


class System(Protocol):
    def ingest(self, conversation: Conversation) -> None: ...

    def top(self, conversation: Conversation, query: str, k: int) -> list[str]:
        """The ids of the best turns."""

    def context(self, conversation: Conversation, query: str, tokens: int) -> str: ...


@dataclass(frozen=True)
class Result:
    held_out: bool
    category: str
    recall: dict[str, float]  # by measure


def shown(question: Question, context: str, tokens: int) -> float:
    """A turn counts only word for word, and within four characters a token."""
    return float(np.mean([turn.text in context[: 4 * tokens] for turn in question.evidence]))


def recall(system: System, conversation: Conversation, question: Question, measure: str) -> float:
    if measure == "@10":
        top = system.top(conversation, question.text, 10)
        return float(np.mean([turn.id in top for turn in question.evidence]))
    tokens = 1000 * int(measure.removesuffix("k"))
    return shown(question, system.context(conversation, question.text, tokens), tokens)


def score(
    system: System,
    conversations: Sequence[Conversation],
    category: str | None = None,
    measures: Sequence[str] = MEASURES,
) -> list[Result]:
    return [
        Result(
            position >= FITTED,
            question.category,
            {m: recall(system, talk, question, m) for m in measures},
        )
        for position, talk in enumerate(conversations)
        for question in talk.scored
        if category in (None, question.category)
    ]


def interval(values: Sequence[float]) -> tuple[float, float]:
    """The mean in percent, and half the width of its 95% bootstrap interval."""
    samples = np.random.default_rng(0).choice(values, (2000, len(values))).mean(axis=1)
    low, high = np.percentile(samples, [2.5, 97.5])
    return round(100 * float(np.mean(values)), 1), round(50 * float(high - low), 1)


def summarise(results: Sequence[Result]) -> dict[str, dict[str, tuple[float, float]]]:
    groups = {
        "all": list(results),
        "fitted half": [r for r in results if not r.held_out],
        "held-out half": [r for r in results if r.held_out],
    } | {name: [r for r in results if r.category == name] for name in CATEGORIES.values()}
    return {
        f"{name} ({len(group)})": {
            measure: interval([r.recall[measure] for r in group]) for measure in group[0].recall
        }
        for name, group in groups.items()
        if group
    }
