"""The cost of reading exports, syncing a folder and erasing a user: python -m evals.speed.moving"""

import argparse
import json
import multiprocessing
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from evals.speed.measuring import peak_megabytes, seconds
from evals.speed.workload import SESSION, Corpus, Precomputed
from evals.support.report import table
from memgraph import Memory, formats


def chatgpt_export(corpus: Corpus, count: int, path: Path) -> None:
    with path.open("w") as file:
        for talk in range(count // SESSION):
            mapping = {
                str(n): {
                    "parent": str(n - 1),
                    "message": {
                        "id": f"{talk}-{n}",
                        "author": {"role": said["role"]},
                        "content": {"content_type": "text", "parts": [said["content"]]},
                    },
                }
                for n, said in enumerate(corpus.messages(SESSION, talk))
            }
            whole = {"id": str(talk), "create_time": 1.7e9 + talk, "mapping": mapping}
            file.write(("," if talk else "[") + json.dumps(whole))
        file.write("]")


def _read(reader: Callable[..., object], path: Path, store: Path) -> tuple[float, float]:
    with Memory(store, background=False) as memory:
        spent = seconds(partial(reader, memory, path, user_id="ana"))
        formats.export(memory, store.with_suffix(".jsonl"))
    return spent, peak_megabytes()


def reading(corpus: Corpus, folder: Path, small: int) -> str:
    """Each in a process of its own, for its peak memory. Embedding is a later job, and left out."""
    rows, spawn = [], multiprocessing.get_context("spawn")
    for count in (small, 10 * small):
        chatgpt_export(corpus, count, folder / f"{count}.json")
    for name, reader, suffix in (("ingest", formats.ingest, ""), ("import", formats.import_, "l")):
        runs = []
        for count in (small, 10 * small):
            store = folder / f"{count}{suffix}.db"
            with ProcessPoolExecutor(1, spawn) as pool:
                runs.append(
                    pool.submit(_read, reader, folder / f"{count}.json{suffix}", store).result()
                )
        (short, low), (long, high) = runs
        rows.append(
            [name, f"{short:.1f}", f"{long:.1f}", f"{long / short:.1f}", round(low), round(high)]
        )
    sizes = f"{small:,}", f"{10 * small:,}"
    return table(
        ["Reading", *(f"s, {n}" for n in sizes), "ratio", *(f"MB, {n}" for n in sizes)], rows
    )


def syncing(corpus: Corpus, folder: Path, embedder: Precomputed) -> str:
    (notes := folder / "notes").mkdir()
    for n in range(1000):
        (notes / f"{n}.md").write_text("\n\n".join(m["content"] for m in corpus.messages(5, n)))
    with Memory(folder / "notes.db", embeddings=embedder, background=False) as memory:
        formats.sync(memory, notes, user_id="ana")
        memory.flush()
        formats.sync(memory, notes, user_id="ana")
        kept = (notes / "7.md").read_text().partition("\n\n")[2]
        (notes / "7.md").write_text(f"The kiln cracked in the night.\n\n{kept}")
        spent = seconds(lambda: (formats.sync(memory, notes, user_id="ana"), memory.flush()))
    return table(
        ["Sync of 1,000 files", "s", "texts embedded"],
        [["one paragraph edited", f"{spent:.2f}", len(embedder.asked)]],
    )


def erasing(corpus: Corpus, folder: Path, embedder: Precomputed) -> str:
    with Memory(store := folder / "users.db", embeddings=embedder, background=False) as memory:
        for user in range(1000):
            memory.add(corpus.messages(100, user), user_id=str(user))
        memory.flush()
        spent = seconds(partial(memory.forget, user_id="500", everything=True))
    row = ["one of 1,000, with 100 messages each", f"{spent:.1f}", store.stat().st_size >> 20]
    return table(["Erasing a user", "s", "store, MB"], [row])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="locomo10.json; downloaded if not given")
    parser.add_argument("--messages", type=int, default=10_000, help="in the smaller export")
    args = parser.parse_args()
    corpus, embedder = Corpus(args.data), Precomputed()
    with tempfile.TemporaryDirectory() as folder:
        print(reading(corpus, Path(folder), args.messages), flush=True)
        print(syncing(corpus, Path(folder), embedder), flush=True)
        print(erasing(corpus, Path(folder), embedder))


if __name__ == "__main__":
    main()
