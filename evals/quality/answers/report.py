"""The marks as tables, with a column for each system."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean

from evals.quality.answers.cost import Reading
from evals.quality.answers.sheets import Trial
from evals.quality.retrieval.metric import interval
from evals.support.report import table
from memgraph.core.settings import estimate_tokens


def write(folder: Path, trials: Sequence[Trial], readings: Mapping[str, Reading]) -> str:
    parts = [_marks(trials)]
    if readings:
        rows = [
            [name, *(f"{value:.2f}" for value in (own.input, own.new, own.output, own.cost))]
            for name, own in readings.items()
        ]
        parts.append(table(["Reading, per token of talk", "input", "new", "output", "cost"], rows))
    records = [
        {
            "conversation": trial.conversation,
            "system": trial.system,
            "kind": trial.question.category,
            "question": trial.question.text,
            "gold": trial.question.rubric or trial.question.answer,
            "answer": trial.answer,
            "mark": trial.mark,
        }
        for trial in trials
    ]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_text(json.dumps(records, indent=1))
    (folder / "report.md").write_text(text := "\n".join(parts), encoding="utf-8")
    return text


def _marks(trials: Sequence[Trial]) -> str:
    """A question is marked for all systems or for none, so the columns can be compared."""
    systems = list(dict.fromkeys(trial.system for trial in trials))
    marked = [trial for trial in trials if trial.mark is not None]
    groups = {"all": marked} if marked else {}
    for trial in sorted(marked, key=lambda trial: trial.question.category):
        groups.setdefault(trial.question.category, []).append(trial)
    for trial in marked:
        groups.setdefault(trial.conversation, []).append(trial)
    rows = [["tokens: stable + new", "", *(_tokens(trials, system) for system in systems)]]
    for name, group in groups.items():
        scores = [interval([t.mark for t in group if t.system == system]) for system in systems]
        cells = [f"{score} ± {width}" if name == "all" else score for score, width in scores]
        rows.append([name, len(group) // len(systems), *cells])
    return table(["Questions", "n", *systems], rows)


def _tokens(trials: Sequence[Trial], system: str) -> str:
    given = [trial.given for trial in trials if trial.system == system]
    stable = mean(estimate_tokens(own.stable) for own in given)
    return f"{stable:,.0f} + {mean(estimate_tokens(own.new) for own in given):,.0f}"
