"""Refit the ranking weights on all the corpora together: python -m evals.quality.retrieval.fit

The conversations that are held out are only scored. Each corpus is also scored with a fit that has
never seen it, which is the better guide to how other people's talk will fare.
"""

import argparse
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

import memgraph
from evals.quality.retrieval import metric
from evals.quality.retrieval.subject import Memgraph
from evals.quality.retrieval.vectors import CachedEmbeddings
from evals.support import corpora
from evals.support.corpora.talk import Conversation, Evidence, Question
from evals.support.report import table
from memgraph.recall.search import signals
from memgraph.recall.search.ranking import Depth
from memgraph.recall.search.searcher import Reach
from memgraph.store.protocol import Owner

WEIGHTS = Path(signals.__file__).with_name("weights.json")

# Messages from years ago, with no facts and no error codes, cannot teach these.
SET_BY_JUDGEMENT = {"exact", "graph", "cited", "outdated", "recent", "distilled", "reranker"}
CANDIDATES = Depth(200)
SHRINKAGE = 3e-4
LEAST_WEIGHT = 0.01  # a signal that weighs nothing could not be read back from `why`


class Example(NamedTuple):
    """One question's candidates."""

    signals: np.ndarray  # a row for each
    fixed: np.ndarray  # what the signals that are not fitted add to each score
    wanted: np.ndarray  # shares of the evidence, which add up to 1


def examples(
    memory: memgraph.Memory, conversations: Sequence[Conversation], weights: dict[str, float]
) -> list[Example]:
    found = []
    for talk in conversations:
        for question in talk.scored:
            hits = _candidates(memory, talk, question)
            cited = np.array([any(_shows(hit, own) for own in question.evidence) for hit in hits])
            if cited.any():
                rows = [[hit.why.get(n, 0) / weights[n] for n in _fitted(weights)] for hit in hits]
                fixed = [sum(hit.why.get(name, 0) for name in SET_BY_JUDGEMENT) for hit in hits]
                found.append(Example(np.array(rows), np.array(fixed), cited / cited.sum()))
    return found


def fit(by_corpus: Sequence[list[Example]], start: dict[str, float]) -> dict[str, float]:
    """Softmax regression: the evidence should be the likeliest of each question's candidates.

    A corpus counts by the square root of its size, so that the largest does not decide alone.
    """
    every = [example for corpus in by_corpus for example in corpus]
    signals, fixed, wanted = map(np.concatenate, zip(*every, strict=True))
    sizes = [len(example.wanted) for example in every]
    starts = np.cumsum([0, *sizes[:-1]])
    say = np.array([len(corpus) ** -0.5 for corpus in by_corpus for _ in corpus])
    say = np.repeat(say / say.sum(), sizes)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = signals @ weights + fixed
        totals = np.repeat(np.logaddexp.reduceat(scores, starts), sizes)
        value = (say * wanted) @ (totals - scores) + SHRINKAGE * weights @ weights
        slope = signals.T @ (say * (np.exp(scores - totals) - wanted))
        return value, slope + 2 * SHRINKAGE * weights

    best = minimize(loss, np.zeros(signals.shape[1]), jac=True, method="L-BFGS-B").x
    pairs = zip(_fitted(start), best.round(2).tolist(), strict=True)
    return start | {name: weight or LEAST_WEIGHT for name, weight in pairs}


def _fitted(weights: dict[str, float]) -> list[str]:
    return [name for name in weights if name not in SET_BY_JUDGEMENT]


def _candidates(
    memory: memgraph.Memory, talk: Conversation, question: Question
) -> list[memgraph.Hit]:
    """From the searcher itself, since `recall` reports only one line of each record."""
    reach = Reach([Owner("default", talk.id)], as_of=question.as_of, min_relevance=0)
    trace = memgraph.Trace(mode="hybrid")
    return memory._recaller.retriever.searcher.search(
        question.text, reach, "hybrid", CANDIDATES, trace
    )[0]


def _shows(hit: memgraph.Hit, evidence: Evidence) -> bool:
    return hit.id == evidence.id and (evidence.text in hit.passage or hit.passage in evidence.text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_data_option(parser)
    parser.add_argument("--corpora", nargs="+", choices=corpora.FITTED, default=corpora.FITTED)
    parser.add_argument("--store", help="keep the ingested store here")
    parser.add_argument("--write", action="store_true", help="replace the package's weights.json")
    args = parser.parse_args()
    one_file = args.data is None or args.data.is_file()
    talks = {
        name: corpora.load(name, args.data) for name in (["locomo"] if one_file else args.corpora)
    }
    start = json.loads(WEIGHTS.read_text())

    with tempfile.TemporaryDirectory() as folder:

        def opened(weights: dict[str, float]) -> memgraph.Memory:
            store = args.store or f"{folder}/fit.db"
            return memgraph.Memory(
                store, embeddings=CachedEmbeddings(), background=False, weights=weights
            )

        def held_out(corpus: str, weights: dict[str, float]) -> str:
            with opened(weights) as memory:
                unseen = [talk for talk in talks[corpus] if talk.held_out]
                results = metric.score(Memgraph(memory), unseen, measures=["300", "1k"])
            means = (metric.interval([r.recall[m] for r in results])[0] for m in ("300", "1k"))
            return " / ".join(map(str, means))

        data = {}
        with opened(start) as memory:
            for corpus, conversations in talks.items():
                for talk in conversations:
                    Memgraph(memory).ingest(talk)
                data[corpus] = examples(memory, [t for t in conversations if not t.held_out], start)
        weights = fit(list(data.values()), start)
        print(text := json.dumps(weights, indent=2), flush=True)
        rows = []
        for corpus in talks:
            others = [own for name, own in data.items() if name != corpus]
            left_out = held_out(corpus, fit(others, start)) if others else ""
            rows.append([corpus, held_out(corpus, weights), left_out])
    print(table(["Held out, 300 / 1k", "Fitted on all", "With this corpus left out"], rows))
    if args.write:
        WEIGHTS.write_text(text + "\n")


if __name__ == "__main__":
    main()
