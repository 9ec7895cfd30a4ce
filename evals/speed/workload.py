"""Any number of realistic messages, and an embedder that has their vectors ready."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from evals.support.corpora import locomo
from memgraph.core.text.passages import sentences
from memgraph.models.local import LocalEmbeddings

SESSION = 25  # messages
START = datetime(2020, 1, 1, tzinfo=UTC)


class Corpus:
    """LoCoMo's turns, each with its last sentence swapped for another's so that few are alike."""

    def __init__(self, path: Path | None) -> None:
        talks = locomo.load(path)
        self._turns = [sentences(turn.text[:400]) for talk in talks for turn in talk.turns]
        self.questions = [question.text for talk in talks for question in talk.scored]
        random.Random(0).shuffle(self.questions)

    def messages(self, count: int, seed: object = 0) -> Iterator[dict[str, Any]]:
        draw = random.Random(str(seed))
        for number in range(count):
            session, position = divmod(number, SESSION)
            if not position:
                first = draw.randrange(len(self._turns) - SESSION)
            turn = self._turns[first + position]
            yield {
                "role": ("user", "assistant")[position % 2],
                "content": "\n".join([*(turn[:-1] or turn), draw.choice(self._turns)[-1]]),
                "timestamp": (START + timedelta(hours=12 * session, minutes=position)).isoformat(),
                "session_id": f"s{session}",
            }


class Precomputed(LocalEmbeddings):
    """The default embedder, which embeds each sentence once. Queries are always embedded."""

    def __init__(self) -> None:
        super().__init__()
        self._known: dict[str, Any] = {}
        self.asked: list[str] = []

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            vectors = np.array(super().embed_documents(new), np.float32)
            self._known |= zip(new, vectors, strict=True)
        self.asked = texts
        return [self._known[text] for text in texts]
