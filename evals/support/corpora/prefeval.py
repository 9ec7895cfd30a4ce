"""PrefEval (Zhao and others, ICLR 2025): a preference said in passing, and a later request."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from evals.support.corpora.talk import Conversation, Question, Turn, closest_sentence, rows

START = datetime(2024, 1, 1, 12, tzinfo=UTC)
BETWEEN_SESSIONS = timedelta(days=3)


def load(path: Path) -> list[Conversation]:
    """Item n of each topic makes one user."""
    users: dict[int, list[dict[str, Any]]] = {}
    for item in _files(path) if path.is_dir() else rows(path):
        users.setdefault(item["index"], []).append(item)
    return [_conversation(index, items) for index, items in sorted(users.items())]


def _files(path: Path) -> list[dict[str, Any]]:
    """Upstream has a file for each topic."""
    return [
        item | {"topic": file.stem, "index": index}
        for file in sorted(path.glob("*.json"))
        for index, item in enumerate(rows(file))
    ]


def _conversation(index: int, items: list[dict[str, Any]]) -> Conversation:
    turns, questions = [], []
    for n, item in enumerate(items):
        said = [
            (role, exchange[role])
            for exchange in item["conversation"].values()
            for role in ("user", "assistant")
            if exchange.get(role)
        ]
        session = [
            Turn(f"{n}-{place}", str(n), None, text, START + n * BETWEEN_SESSIONS, role)
            for place, (role, text) in enumerate(said)
        ]
        turns += session
        stated = closest_sentence([t for t in session if t.role == "user"], item["preference"])
        category = item["topic"].partition("_")[0]
        questions.append(Question(item["question"], item["preference"], category, (stated,)))
    return Conversation(f"prefeval-{index}", turns, questions, held_out=index % 2 == 1)
