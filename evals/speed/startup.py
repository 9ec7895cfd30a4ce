"""How soon memory is of use: a cold recall, and an import. python -m evals.speed.startup"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from evals import EXAMPLE_CHAT, ROOT
from evals.quality.retrieval.subject import as_messages
from evals.support import corpora
from evals.support.report import table
from memgraph import Memory
from memgraph.core.text.passages import passages, sentences
from memgraph.models.local import LocalEmbeddings

RUNS = 9


def cold_recalls(sources: dict[str, Path], folder: Path) -> dict[str, float]:
    """The median seconds of `memgraph recall` from each `src` folder. They take turns."""

    def run(name: str, *arguments: str) -> float:
        store = ["--store", str(folder / f"{name}.db"), "--user", "ana"]
        started = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "memgraph", *arguments, *store],
            # An installed package has its bytecode, so each copy may write its own.
            env=os.environ | {"PYTHONPATH": str(sources[name]), "PYTHONDONTWRITEBYTECODE": ""},
            check=True,
            capture_output=True,
        )
        return time.perf_counter() - started

    for name in sources:
        run(name, "ingest", str(EXAMPLE_CHAT))
    rounds = [[run(name, "recall", "Who is my vet?") for name in sources] for _ in range(RUNS)]
    return dict(zip(sources, map(median, zip(*rounds, strict=True)), strict=True))


class Timed(LocalEmbeddings):
    """Notes when it has embedded the last of the sentences that it waits for."""

    def __init__(self, awaited: set[str]) -> None:
        super().__init__()
        self.awaited, self.done_at = awaited, 0.0

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        vectors = super().embed_documents(texts)
        if not self.awaited.isdisjoint(texts):
            self.awaited.difference_update(texts)
            self.done_at = time.perf_counter()
        return vectors


def import_times(data: Path, chats: int | None, folder: Path) -> tuple[float, float]:
    """Seconds until the user's words have their vectors, and until everything has."""
    talks = corpora.load("beam", data)[:chats]
    said = [turn.text for talk in talks for turn in talk.turns if turn.role == "user"]
    embedder = Timed({s for text in said for a, b in passages(text) for s in sentences(text[a:b])})
    started = time.perf_counter()
    with Memory(folder / "import.db", embeddings=embedder, background=False) as memory:
        for talk in talks:
            memory.add(as_messages(talk), user_id=talk.id)
        memory.flush()
    return embedder.done_at - started, time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", help="a git revision whose cold recall to compare with")
    parser.add_argument("--data", type=Path, help="BEAM, or a folder that holds it")
    parser.add_argument("--chats", type=int, help="import only the first N")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if args.against:
            archive = folder / "other.zip"
            subprocess.run(["git", "archive", "-o", archive, args.against], cwd=ROOT, check=True)
            shutil.unpack_archive(archive, folder / "other")
            took = cold_recalls({"now": ROOT / "src", "other": folder / "other" / "src"}, folder)
            figures = [took["now"], took["other"], took["now"] / took["other"]]
            print(table(["Cold recall, s", args.against, "Ratio"], [[f"{n:.2f}" for n in figures]]))
        if args.data:
            own, whole = import_times(args.data, args.chats, folder)
            figures = [f"{own:.0f}", f"{whole:.0f}", f"{own / whole:.2f}"]
            print(table(["The user's words, s", "The whole import, s", "Ratio"], [figures]))


if __name__ == "__main__":
    main()
