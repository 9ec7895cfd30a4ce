"""Public corpora of long conversations. None is shipped, and each keeps its authors' labels."""

import argparse
from collections.abc import Callable
from pathlib import Path

from evals.support.corpora import beam, locomo, longmemeval, prefeval
from evals.support.corpora.talk import Conversation

# Each with the names under which a data folder may hold it: ours, then upstream's.
CORPORA: dict[str, tuple[Callable[[Path], list[Conversation]], tuple[str, ...]]] = {
    "locomo": (locomo.load, ("locomo10.json",)),
    "longmemeval": (longmemeval.pooled, ("longmemeval-oracle.jsonl.gz", "longmemeval_oracle.json")),
    "longmemeval-s": (
        longmemeval.load,
        ("longmemeval-s.jsonl.gz", "longmemeval_s.json", "longmemeval_s_cleaned.json"),
    ),
    "beam": (beam.load, ("beam-100k.jsonl.gz", "100K")),
    "beam-500k": (beam.load, ("beam-500k.jsonl.gz", "500K")),
    "prefeval": (prefeval.load, ("prefeval-persona.jsonl.gz", "persona-driven")),
}
FITTED = ("locomo", "longmemeval", "beam", "prefeval")


def add_data_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data", type=Path, help="the corpus, or a folder that holds it; LoCoMo can be downloaded"
    )


def load(corpus: str, path: Path | None) -> list[Conversation]:
    reader, names = CORPORA[corpus]
    if path is None and corpus != "locomo":
        raise SystemExit(f"{corpus} is not downloaded for you. Pass --data with {names[-1]}.")
    path = path or locomo.download()
    held = next((path / name for name in names if (path / name).exists()), path)
    try:
        conversations = reader(held)
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise SystemExit(f"{held} cannot be read as {corpus}: {error!r}") from None
    if not conversations:
        raise SystemExit(f"{held} does not hold {' or '.join(names)}.")
    return conversations
