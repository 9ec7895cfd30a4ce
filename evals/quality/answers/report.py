"""A run as JSON, as Markdown, and as a plot of evidence recall against the token budget."""

import json
from collections.abc import Sequence
from pathlib import Path
from statistics import mean, median
from typing import Any

from matplotlib.figure import Figure

from evals.quality.answers.run import Trial
from evals.quality.retrieval import metric
from evals.quality.retrieval.subject import Memgraph
from evals.support.corpora.talk import Conversation, Question
from evals.support.report import table
from memgraph import Memory

BUDGETS = (125, 250, 500, 1000, 2000, 4000)
SCORES = ("evidence", "F1", "strict", "lenient", "abstained")


def curve(memory: Memory, asked: Sequence[tuple[Conversation, Question]]) -> dict[str, list[float]]:
    scored = [(talk, q) for talk, q in asked if q.evidence and q.answerable]

    def recall(mode: str, budget: int) -> float:
        return 100 * mean(
            metric.shown(
                q,
                Memgraph(memory, {"mode": mode}).context(talk, q, budget),
                budget,
            )
            for talk, q in scored
        )

    return {
        mode: [recall(mode, b) for b in BUDGETS]
        for mode in ("hybrid", "keyword", "vector")
        if scored
    }


def write(
    folder: Path, setup: dict[str, Any], trials: Sequence[Trial], recall: dict[str, list[float]]
) -> str:
    done = [trial for trial in trials if not trial.error]
    rows = []
    for system in dict.fromkeys(trial.system for trial in done):
        for category in ("all", *sorted({t.question.category for t in done})):
            if group := [
                t for t in done if t.system == system and category in ("all", t.question.category)
            ]:
                rows.append(
                    [
                        system,
                        category,
                        len(group),
                        *(_score(group, name) for name in SCORES),
                        *_cost(group),
                    ]
                )
    unread = sum(score is None for trial in done for score in trial.scores.values())
    text = "\n".join(
        [
            "# Answers\n",
            table(["Setting", "Value"], setup.items()),
            table(["System", "Category", "n", *SCORES, "calls", "tokens", "p50 s"], rows),
            f"Failed and left out: {len(trials) - len(done)}. Degraded recalls: "
            f"{sum(t.degraded for t in done)}. Unreadable verdicts, counted as wrong: {unread}.",
            "Cached replies count in calls and tokens, and take no time.\n",
            "![Evidence recall against the token budget](recall.png)\n",
        ]
    )
    records = [
        vars(trial)
        | {
            "conversation": trial.conversation.id,
            "question": trial.question.text,
            "reference": trial.question.answer,
            "category": trial.question.category,
            "context": None,
        }
        for trial in trials
    ]
    (folder / "report.md").write_text(text, encoding="utf-8")
    (folder / "results.json").write_text(
        json.dumps(
            {"setup": setup, "budgets": BUDGETS, "recall": recall, "trials": records}, indent=1
        )
    )
    _plot(recall, folder / "recall.png")
    return text


def _score(group: Sequence[Trial], name: str) -> str:
    values = [float(trial.scores[name] or 0) for trial in group if name in trial.scores]
    return "{} ± {}".format(*metric.interval(values)) if values else ""


def _cost(group: Sequence[Trial]) -> list[float]:
    return [
        round(mean(t.calls for t in group), 1),
        round(mean(t.tokens for t in group)),
        round(median(t.seconds for t in group), 1),
    ]


def _plot(recall: dict[str, list[float]], path: Path) -> None:
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    for mode, values in recall.items():
        axes.plot(BUDGETS, values, marker="o", label=mode)
    axes.set(xscale="log", xlabel="Token budget", ylabel="Evidence recall (%)", ylim=(0, 102))
    axes.set_xticks(BUDGETS, map(str, BUDGETS))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    if recall:
        axes.legend()
    figure.savefig(path, dpi=130)
