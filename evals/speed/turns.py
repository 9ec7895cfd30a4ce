"""A turn that follows a write, for a large user and for a tenth: python -m evals.speed.turns"""

import argparse
import json
import random
import statistics
import tempfile
import time
import zlib
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import SimpleChatModel
from langchain_core.messages import BaseMessage

from evals.support.report import table
from memgraph import Memory
from memgraph.core.records import Record, close, new_id
from memgraph.store.protocol import Changes
from memgraph.write.readers.probe import QUESTIONS

START = datetime(2020, 1, 1, tzinfo=UTC)
USER = "ana"
SESSION = 60  # messages
MESSAGES_A_FACT = 6
CLOSED, HIDDEN = 10, 100  # one fact in so many
SECRET = "plover"  # a word of the hidden ones
ROUNDS = 25
SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
VERBS = ["keeps", "likes", "repairs", "collects", "studies", "paints", "sells", "grows"]


class Hashed(Embeddings):
    """The sum of its words' vectors. A real embedder would add the same time at either size."""

    _table = np.random.default_rng(0).normal(size=(4096, 384)).astype(np.float32)

    def embed_query(self, text: str) -> list[float]:
        rows = [zlib.crc32(word.encode()) % len(self._table) for word in text.lower().split()]
        return list(self._table[rows or [0]].sum(axis=0).tolist())

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return list(map(self.embed_query, texts))


class Clerk(SimpleChatModel):
    """It passes the probe, finds nothing to extract, and condenses by dropping words."""

    @property
    def _llm_type(self) -> str:
        return "clerk"

    def _call(self, messages: list[BaseMessage], *_: Any, **__: Any) -> str:
        data = json.loads(messages[-1].text)
        if "questions" in data:
            answers = [{"n": q["n"], "answer": QUESTIONS[q["question"]]} for q in data["questions"]]
            return json.dumps({"answers": answers})
        if "items" in data:
            return json.dumps({"lines": _lines(data["items"], data["words"])})
        return json.dumps({"memories": [], "verdicts": []})


def _lines(items: list[dict[str, Any]], words: int) -> list[dict[str, Any]]:
    step = max(2, 40 * len(items) // words)
    groups = [items[start : start + step] for start in range(0, len(items), step)]
    said = [" ".join(own["text"].partition(" [")[0] for own in group).split() for group in groups]
    return [
        {"text": " ".join(text[1 :: max(2, len(text) // 30)]), "of": [own["n"] for own in group]}
        for group, text in zip(groups, said, strict=True)
    ]


class Talker:
    """One user's store, and their next words. A few words are common, and most are rare."""

    def __init__(self, folder: Path, messages: int) -> None:
        self._draw = random.Random(0)
        self._words = ["".join(self._draw.choices(SYLLABLES, k=3)) for _ in range(5000)]
        self._path, self._session = folder / f"{messages}.db", ""
        self._thread: list[dict[str, str]] = []
        self.memory = self._opened(None)
        self._fill(messages)

    def _opened(self, model: Clerk | None) -> Memory:
        return Memory(self._path, model=model, embeddings=Hashed(), background=False)

    def condense(self) -> None:
        self.memory.close()
        self.memory = self._opened(Clerk())
        assert not self.memory.flush().failed
        assert "is condensed" in self.memory.briefing(user_id=USER)

    def words(self, length: int) -> str:
        ranks = (int(len(self._words) ** self._draw.random()) - 1 for _ in range(length))
        return " ".join(self._words[rank] for rank in ranks)

    def fact(self) -> str:
        return f"Ana {self._draw.choice(VERBS)} {' '.join(self._draw.sample(self._words, 4))}."

    def _fill(self, messages: int) -> None:
        """As extraction would leave it, which would take many times as long."""
        records = []
        for number in range(messages):
            session, place = divmod(number, SESSION)
            facts, rest = divmod(number, MESSAGES_A_FACT)
            fact = self.fact() if facts % HIDDEN != 1 else f"{self.fact()[:-1]} {SECRET}."
            said = Record(
                kind="message",
                text=f"I have {self.words(12)}." if rest else fact,
                user_id=USER,
                role="assistant" if place % 2 else "user",
                session_id=f"s{session}",
                timestamp=START + timedelta(days=session, minutes=place),
            )
            records += [said] if rest else [said, _drawn_from(said, not facts % CLOSED)]
        self.memory._store.user(USER).commit(Changes(added=records, queued={}))
        self.memory.add(f"Forget what I said about {SECRET}", user_id=USER)
        assert not self.memory.flush().failed
        assert SECRET not in self.memory.recall(SECRET, user_id=USER, mode="keyword").context

    def write(self, what: str) -> None:
        if what == "a fact":
            self.memory.remember(self.fact(), user_id=USER)
        else:
            self.memory.add(f"I have {self.words(12)}.", user_id=USER, session_id="elsewhere")

    def turn(self, is_first: bool) -> float:
        """In milliseconds of the processor, which other work on the machine hardly moves."""
        if is_first:
            self._thread, self._session = [], new_id()
        self._thread.append({"role": "user", "content": f"What about {self.words(5)}?"})
        started = time.process_time()
        self.memory.for_turn(self._thread, user_id=USER, session_id=self._session)
        spent = time.process_time() - started
        self._thread.append({"role": "assistant", "content": f"It is {self.words(12)}."})
        return 1000 * spent


def _drawn_from(message: Record, is_closed: bool) -> Record:
    fact = Record(
        kind="fact",
        text=message.text,
        user_id=USER,
        timestamp=message.timestamp,
        sources=[message.id],
        quotes={message.id: message.text},
        made_by="clerk",
    )
    return close(fact, fact.timestamp + timedelta(days=9), None, "ended") if is_closed else fact


def measure(talkers: list[Talker]) -> dict[tuple[str, str], list[float]]:
    """The median milliseconds of each. They take turns, so that a noisy spell hits all."""
    times = defaultdict[tuple[str, str], list[list[float]]](lambda: [[] for _ in talkers])
    for _ in range(ROUNDS):
        for what in ("a message", "a fact"):
            for which in ("first", "next"):
                for talker, own in zip(talkers, times[what, which], strict=True):
                    talker.write(what)
                    own.append(talker.turn(which == "first"))
    return {case: list(map(statistics.median, own)) for case, own in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=30_000)
    args, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        sizes = args.messages // 10, args.messages
        talkers = [Talker(Path(scratch), size) for size in sizes]
        for digest in ("cut", "condensed"):
            for talker in talkers if digest == "condensed" else ():
                talker.condense()
            for (what, which), (small, large) in measure(talkers).items():
                figures = (f"{figure:.1f}" for figure in (small, large, large / small))
                rows.append([digest, what, which, *figures])
        for talker in talkers:
            talker.memory.close()
    print(table(["Digest", "After", "Turn", "Small, ms", "Large, ms", "Ratio"], rows))


if __name__ == "__main__":
    main()
