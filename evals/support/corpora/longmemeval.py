"""LongMemEval (Wu and others, ICLR 2025): questions about a user's chats with an assistant."""

from datetime import datetime
from pathlib import Path
from typing import Any

from evals.support.corpora.talk import Conversation, Question, Turn, closest_sentence, rows
from memgraph.core.text.hashes import digest

POOL = 25  # questions whose evidence sessions make a history as large as one of the S set


def load(path: Path) -> list[Conversation]:
    """A user for each question."""
    return [_conversation(f"longmemeval-s-{n}", [raw], True) for n, raw in enumerate(rows(path))]


def pooled(path: Path) -> list[Conversation]:
    """In order of id, which is a hash: upstream's own order would pool questions of one type."""
    found = sorted(rows(path), key=lambda raw: raw["question_id"])
    return [
        _conversation(f"longmemeval-{n}", found[start : start + POOL], held_out=n % 2 == 1)
        for n, start in enumerate(range(0, len(found), POOL))
    ]


def _conversation(id: str, items: list[dict[str, Any]], held_out: bool) -> Conversation:
    turns: dict[str, Turn] = {}
    questions = []
    for raw in items:
        about, evidence, times = f"{raw['question']} {raw['answer']}", [], []
        sessions = raw["haystack_session_ids"], raw["haystack_dates"], raw["haystack_sessions"]
        for name, date, messages in zip(*sessions, strict=True):
            times.append(when := _time(date))
            session = _disguised(name)
            for n, said in enumerate(messages):
                if said["content"].strip():
                    turn = Turn(
                        f"{session}-{n}", session, None, said["content"], when, said["role"]
                    )
                    turn = turns.setdefault(turn.id, turn)
                    evidence += [closest_sentence([turn], about)] if said.get("has_answer") else []
        questions.append(
            Question(
                raw["question"],
                str(raw["answer"]),
                raw["question_type"],
                tuple(evidence),
                answerable=not raw["question_id"].endswith("_abs"),
                as_of=max(_time(raw["question_date"]), *times),  # some run past the question
                sessions=tuple(map(_disguised, raw["answer_session_ids"])),
            )
        )
    ordered = sorted(turns.values(), key=lambda turn: turn.timestamp)
    return Conversation(id, ordered, questions, held_out)


def _disguised(session: str) -> str:
    """The ids of the evidence sessions say that they are."""
    return f"{abs(digest(session)):x}"


def _time(written: str) -> datetime:
    return datetime.strptime(f"{written} Z", "%Y/%m/%d (%a) %H:%M %z")
