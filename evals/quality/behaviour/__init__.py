"""Scores any chat model on short scenarios of extraction and consolidation."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from memgraph import Memory, Record

NOT = r"(\b(not|no|never|cannot|não|nunca|sem)\b|n['’]t\b)"
ROLES = {"A": "assistant", "T": "tool"}


@dataclass(frozen=True)
class Scenario:
    topic: str
    language: str
    talk: list[str]
    holds: list[str] = field(default_factory=list)
    lacks: str | None = None
    date: str | None = None

    def messages(self) -> Iterator[dict[str, str | None]]:
        day = "2026-03-10"
        for line in self.talk:
            if line.startswith("@"):
                day = line[1:]
                continue
            who, text = re.fullmatch(r"(?:(\w+): )?(.*)", line, re.DOTALL).groups()
            name = None if who in ROLES else who
            yield {
                "role": ROLES.get(who, "user"),
                "name": name,
                "content": text,
                "session_id": day,
                "timestamp": f"{day}T12:00",
            }

    def memories(self, memory: Memory, user_id: str) -> list[Record]:
        """What is current at the end of the last day of talk."""
        end = max(message["session_id"] for message in self.messages()) + "T23:00"
        return list(
            memory.list(user_id=user_id, kinds=["fact", "event", "state", "foresight"], as_of=end)
        )

    def faults(self, memories: list[Record]) -> Iterator[str]:
        for wanted in self.holds:
            kind, pattern = re.fullmatch(r"(?:(\w+):)?(.*)", wanted).groups()
            found = [m for m in memories if _matches(pattern, m) and kind in (None, m.kind)]
            dates = {m.details.get("when") or str(m.timestamp.date()) for m in found}
            if not found:
                yield f"missing {wanted}"
            elif self.date and not any(date.startswith(self.date) for date in dates):
                yield f"not dated {self.date}"
        for memory in memories if self.lacks else ():
            if not memory.claimed_by and _matches(self.lacks, memory):
                yield f"should not hold {memory.text!r}"


def load() -> list[Scenario]:
    text = Path(__file__).with_name("scenarios.toml").read_text(encoding="utf-8")
    return [Scenario(**fields) for fields in tomllib.loads(text)["scenario"]]


def _matches(pattern: str, memory: Record) -> bool:
    return bool(re.search(pattern.replace("{not}", NOT), memory.text, re.IGNORECASE))
