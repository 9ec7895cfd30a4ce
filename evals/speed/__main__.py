"""Recall and ingest speed beside mem0 and the bare embedder, in one run: python -m evals.speed"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from evals.quality.retrieval.baselines import Mem0, embeddings
from evals.quality.retrieval.subject import Memgraph
from evals.speed.measuring import seconds
from evals.support.corpora import locomo
from evals.support.corpora.talk import Conversation, Question
from evals.support.report import table
from memgraph import Memory

BLOCK = 25  # systems take turns by blocks of queries, so that a noisy spell hits both


def _search(mem0: Mem0, talk: Conversation, question: Question) -> list[str]:
    return mem0.search(talk.id, question.text, k=10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="locomo10.json; downloaded if not given")
    parser.add_argument("--conversations", type=int, default=10)
    args = parser.parse_args()
    conversations = locomo.load(args.data)[: args.conversations]
    bare, mem0 = embeddings(), Mem0()
    bare.embed_documents(["load the model"])

    ingest = dict.fromkeys(["bare embedder", "memgraph", "mem0"], 0.0)
    recall: dict[str, list[float]] = {
        "memgraph, 1,000 tokens": [],
        "memgraph, k=10": [],
        "mem0, k=10": [],
    }
    with Memory(":memory:") as memory:
        ours = Memgraph(memory)
        memory.add("load the model", user_id="warm-up")
        memory.flush()
        for talk in conversations:
            ingest["bare embedder"] += seconds(
                partial(bare.embed_documents, [t.text for t in talk.turns])
            )
            ingest["memgraph"] += seconds(partial(ours.ingest, talk))
            ingest["mem0"] += seconds(partial(mem0.ingest, talk))
            searches = [
                partial(ours.context, talk, tokens=1000),
                partial(ours.top, talk, k=10),
                partial(_search, mem0, talk),
            ]
            for start in range(0, len(talk.scored), BLOCK):
                for times, search in zip(recall.values(), searches, strict=True):
                    block = talk.scored[start : start + BLOCK]
                    times += [seconds(partial(search, question)) for question in block]

    turns = sum(len(talk.turns) for talk in conversations)
    rows = [
        [name, round(turns / spent), f"{ingest['bare embedder'] / spent:.2f}"]
        for name, spent in ingest.items()
    ]
    print(table(["Ingest", "turns/s", "of the bare embedder's rate"], rows))
    theirs = np.median(recall["mem0, k=10"])
    rows = [
        [
            name,
            *(1000 * np.percentile(times, [50, 95])).round(1),
            f"{np.median(times) / theirs:.2f}",
        ]
        for name, times in recall.items()
    ]
    print(table(["Recall", "p50 ms", "p95 ms", "of mem0's p50"], rows))


if __name__ == "__main__":
    main()
