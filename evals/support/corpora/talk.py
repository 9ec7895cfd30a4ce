"""The one shape that every corpus is read into."""

import gzip
import json
import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

LONGEST_EVIDENCE = 300  # characters of a sentence that must be shown


@dataclass(frozen=True)
class Turn:
    id: str
    session: str
    speaker: str | None
    text: str
    timestamp: datetime
    role: str = "user"


@dataclass(frozen=True)
class Evidence:
    turn: Turn
    text: str  # the words of it that must be shown

    @property
    def id(self) -> str:
        return self.turn.id


@dataclass(frozen=True)
class Question:
    text: str
    answer: str
    category: str
    evidence: tuple[Evidence, ...]
    answerable: bool = True
    as_of: datetime | None = None
    sessions: tuple[str, ...] = ()  # that hold the evidence, where the corpus labels them
    rubric: tuple[str, ...] = ()  # the points that an answer should meet


@dataclass(frozen=True)
class Conversation:
    """All that one user has said, and the questions about it."""

    id: str
    turns: list[Turn]
    questions: list[Question]
    held_out: bool = False  # the ranking is never fitted on it
    observations: list[tuple[str, tuple[Turn, ...]]] = field(default_factory=list)  # labels

    @property
    def scored(self) -> list[Question]:
        return [asked for asked in self.questions if asked.evidence and asked.answerable]


def rows(path: Path) -> list[Any]:
    """The items of a JSON list or of JSON Lines, gzipped or not."""
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    if ".jsonl" in path.suffixes:
        return [json.loads(line) for line in content.splitlines()]
    return json.loads(content)


def closest_sentence(turns: list[Turn], about: str) -> Evidence:
    """A long turn counts by one sentence: the one that shares most words with the label."""
    wanted = _words(about)
    sentences = (
        (turn, sentence.strip())
        for turn in turns
        for sentence in re.split(r"(?<=[.!?])\s+|\n+", turn.text)
    )
    turn, best = max(sentences, key=lambda pair: len(wanted & _words(pair[1])))
    return Evidence(turn, best[:LONGEST_EVIDENCE])


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text.lower()))
