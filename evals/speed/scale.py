"""How recall, writes and memory scale with the store and the user: python -m evals.speed.scale"""

import argparse
import math
import multiprocessing
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np

from evals.quality.retrieval.baselines import Mem0
from evals.speed.measuring import peak_megabytes, seconds
from evals.speed.workload import Corpus, Precomputed
from evals.support.corpora.talk import Conversation, Turn
from evals.support.report import table
from memgraph import Memory

Row = tuple[str, str, str, str]
Work = Callable[[str], object]


def times(works: Sequence[Work], inputs: Sequence[str]) -> np.ndarray:
    """Milliseconds, a row for each work. They take turns, so that a noisy spell hits all."""
    blocks = [inputs[start : start + 10] for start in range(0, len(inputs), 10)]
    runs = [[[seconds(partial(work, x)) for x in block] for work in works] for block in blocks]
    return 1000 * np.hstack(runs)


def compared(name: str, spent: np.ndarray, target: str) -> Row:
    small, large = ("{:.1f} / {:.1f}".format(*np.percentile(row, [50, 95])) for row in spent)
    return (
        name,
        f"{large} against {small}",
        f"{np.median(spent[1]) / np.median(spent[0]):.2f}",
        target,
    )


class Bench:
    def __init__(self, corpus: Corpus, folder: Path) -> None:
        self.corpus, self.folder, self.embedder = corpus, folder, Precomputed()
        self.questions = corpus.questions[:300]

    def store(self, users: int, each: int) -> Path:
        """Built once in a folder, and kept."""
        if not (path := self.folder / f"{users}x{each}.db").exists():
            with Memory(
                draft := path.with_suffix(".part"), embeddings=self.embedder, background=False
            ) as memory:
                for user in range(users):
                    messages = self.corpus.messages(each, user)
                    while batch := list(islice(messages, 1000)):
                        memory.add([m | {"id": m["timestamp"]} for m in batch], user_id=str(user))
                    memory.flush(user_id=str(user))
            draft.rename(path)
        return path

    def crowd(self, users: int, each: int) -> list[Row]:
        stores = self.store(1, each), self.store(users, each)
        with _open(stores[0]) as alone, _open(stores[1]) as among:
            works = [partial(memory.recall, user_id="0") for memory in (alone, among)]
            spent = times(works, self.questions)
            same = sum(
                len({tuple(hit.id for hit in w(q).hits) for w in works}) == 1
                for q in self.questions
            )
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            cold, peak = pool.submit(_touch_all, stores[1], users, self.questions).result()
        small = self.store(1, 1000)
        opening = [lambda _, path=path: _open(path).close() for path in (small, stores[1])]
        with _open(small) as few, _open(stores[1]) as many:
            adding = [partial(memory.add, user_id="new") for memory in (few, many)]
            added = times(adding, self.questions)
        return [
            compared(f"recall, one user of {users:,}, against alone", spent, "1.5"),
            ("the same ranking", f"{same} of {len(self.questions)} queries", "", "all"),
            ("a cold user's first recall", "{:.1f} / {:.1f}".format(*cold), "", ""),
            ("peak memory, touching every user", f"{peak:.0f} MB", "", "1 GB"),
            compared(f"open, {users * each:,} against 1,000", times(opening, self.questions), "2"),
            compared(f"add, {users * each:,} against 1,000", added, "2"),
            ("bytes a message", f"{stores[1].stat().st_size / users / each:,.0f}", "", ""),
        ]

    def large(self, count: int) -> list[Row]:
        with _open(self.store(1, 1000)) as small, _open(self.store(1, count)) as large:
            works = [partial(memory.recall, user_id="0") for memory in (small, large)]
            cold = [seconds(partial(work, "What is new?")) for work in works][1]
            spent = times(works, self.questions)

            def add_then_recall(question: str) -> float:
                large.add(f"Someone asked: {question}", user_id="0")
                return 1000 * seconds(partial(works[1], question))

            after = np.array(list(map(add_then_recall, self.questions)))
        return [
            compared(f"recall, a user of {count:,} against 1,000", spent, "5"),
            ("that user's first recall, which builds the indexes", f"{1000 * cold:,.0f}", "", ""),
            compared(
                "recall after an add, against none", np.array([spent[1], after]), "no rebuild"
            ),
        ]

    def shortlist(self, count: int) -> list[Row]:
        """What a large user loses by the shortlist, which spares the exact vector search."""
        with _open(self.store(1, count)) as memory:

            def best() -> list[set[str]]:
                found = (memory.recall(q, user_id="0", k=10) for q in self.questions)
                return [{hit.id for hit in recalled.hits} for recalled in found]

            quick = best()
            with patch("memgraph.store.index.vectors.EXACT_UP_TO", math.inf):
                shares = [len(a & b) / len(b) for a, b in zip(quick, best(), strict=True) if b]
        return [("of the exact search's best ten, kept", f"{np.mean(shares):.1%}", "", "")]

    def peer(self, count: int) -> list[Row]:
        turns = [
            Turn(str(n), "", m["role"], m["content"], m["timestamp"])
            for n, m in enumerate(self.corpus.messages(count))
        ]
        (mem0 := Mem0()).ingest(talk := Conversation("0", turns, []))
        with _open(self.store(1, count)) as memory:
            works = [partial(memory.recall, user_id="0", k=10), partial(mem0.search, talk.id, k=10)]
            spent = times(works, self.questions[:100])
        return [compared(f"mem0's recall against ours, {count:,} messages", spent, "20 or more")]


def _open(path: Path) -> Memory:
    return Memory(path, background=False)


def _touch_all(store: Path, users: int, questions: list[str]) -> tuple[np.ndarray, float]:
    with _open(store) as memory:
        first = [
            seconds(partial(memory.recall, questions[user % len(questions)], user_id=str(user)))
            for user in range(users)
        ]
    return 1000 * np.percentile(first, [50, 95]), peak_megabytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="crowd and large (the default), shortlist, peer")
    parser.add_argument("--data", type=Path, help="locomo10.json; downloaded if not given")
    parser.add_argument("--folder", type=Path, help="keep the stores here; they take 3 GB")
    parser.add_argument("--users", type=int, default=2000, help="with 500 messages each")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Corpus(args.data), args.folder or Path(scratch))
        parts = {
            "crowd": partial(bench.crowd, args.users, 500),
            "large": partial(bench.large, 100_000),
            "shortlist": partial(bench.shortlist, 100_000),
            "peer": partial(bench.peer, 10_000),
        }
        rows = [row for part in args.parts or ["crowd", "large"] for row in parts[part]()]
    print(table(["Work", "p50 / p95, ms", "Ratio", "Target"], rows))


if __name__ == "__main__":
    main()
