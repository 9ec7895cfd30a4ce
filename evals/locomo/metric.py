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
    recall: tuple[float, ...]  # by MEASURES


def shown(question: Question, context: str, tokens: int) -> float:
    """A turn counts only word for word, and within four characters a token."""
    return float(np.mean([turn.text in context[: 4 * tokens] for turn in question.evidence]))


def score(
    system: System, conversations: Sequence[Conversation], category: str | None = None
) -> list[Result]:
    results = []
    for position, conversation in enumerate(conversations):
        for question in (q for q in conversation.scored if category in (None, q.category)):
            top = system.top(conversation, question.text, 10)
            recall = [float(np.mean([turn.id in top for turn in question.evidence]))]
            for tokens in (1000, 2000):
                recall.append(
                    shown(question, system.context(conversation, question.text, tokens), tokens)
                )
            results.append(Result(position >= FITTED, question.category, tuple(recall)))
    return results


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
            measure: interval([r.recall[i] for r in group]) for i, measure in enumerate(MEASURES)
        }
        for name, group in groups.items()
        if group
    }
