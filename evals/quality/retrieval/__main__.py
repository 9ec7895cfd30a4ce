"""Evidence recall, with no chat model: python -m evals.quality.retrieval --corpus NAME"""

import argparse
import json
import random
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from evals.quality.retrieval import metric
from evals.quality.retrieval.baselines import BASELINES
from evals.quality.retrieval.subject import Memgraph
from evals.quality.retrieval.vectors import CachedEmbeddings
from evals.support import corpora
from evals.support.corpora.talk import Conversation
from evals.support.report import table
from memgraph import Memory


def _without(*signals: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Without the floors too, which are set for the full score."""
    return {"weights": dict.fromkeys(signals, 0)}, {"min_relevance": 0}


# A name, then the options of `Memory` and of `recall`.
VARIANTS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "hybrid": ({}, {}),
    "keyword": ({}, {"mode": "keyword"}),
    "vector": ({}, {"mode": "vector"}),
    "graph": ({}, {"mode": "graph"}),
    "no-keywords": _without("keyword", "exact", "thread", "topic"),
    "no-vectors": _without("meaning", "answers", "nearby", "sitting"),
    "no-graph": _without("graph"),
    "no-facts": _without("cited"),
    "no-context": _without("thread", "topic", "answers", "nearby", "sitting"),
    "no-speaker": _without("speaker"),
    "no-dates": _without("date"),
}


def _sampled(talk: Conversation, size: int) -> Conversation:
    return replace(
        talk, questions=random.Random(0).sample(talk.scored, min(size, len(talk.scored)))
    )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    choices = [*VARIANTS, *BASELINES]
    parser.add_argument(
        "systems", nargs="*", help=f"hybrid (the default), all, or any of {choices}"
    )
    parser.add_argument("--corpus", choices=corpora.CORPORA, default="locomo")
    corpora.add_data_option(parser)
    parser.add_argument("--store", help="keep the ingested store here, for the next run")
    parser.add_argument("--conversations", type=int, help="use only the first N")
    parser.add_argument("--held-out", action="store_true", help="use none that were fitted on")
    parser.add_argument("--sample", type=int, help="ask N questions of each, drawn with a seed")
    parser.add_argument("--category", help="score only these questions")
    measures = [*metric.MEASURES, *metric.BY_SESSION]
    parser.add_argument("--measures", nargs="+", choices=measures, default=metric.MEASURES)
    parser.add_argument("--embeddings", help="unset, or a name; by default local, with a cache")
    parser.add_argument("--reranker")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    args = parser.parse_args(arguments)
    names = args.systems or ["hybrid"]
    if names == ["all"]:
        names = [name for name in choices if name != "hindsight"]  # it needs a server
    if unknown := set(names) - set(choices):
        parser.error(f"unknown system {unknown.pop()!r}")
    loaded = corpora.load(args.corpus, args.data)
    conversations = [talk for talk in loaded if talk.held_out or not args.held_out]
    conversations = conversations[: args.conversations]
    if args.sample:
        conversations = [_sampled(talk, args.sample) for talk in conversations]

    embeddings = None if args.embeddings == "unset" else args.embeddings or CachedEmbeddings()
    figures = {}
    with ExitStack() as stack:
        store = args.store or Path(stack.enter_context(tempfile.TemporaryDirectory())) / "corpus.db"
        for name in names:
            system: metric.System
            if name in BASELINES:
                system = BASELINES[name]()
            else:
                settings, options = VARIANTS[name]
                memory = Memory(
                    store,
                    embeddings=embeddings,
                    reranker=args.reranker,
                    background=False,
                    **settings,
                )
                system = Memgraph(stack.enter_context(memory), options)
            for conversation in conversations:
                system.ingest(conversation)
            figures[name] = metric.summarise(
                metric.score(system, conversations, args.category, args.measures)
            )
            rows = [
                [group, *(f"{mean} ± {error}" for mean, error in by_measure.values())]
                for group, by_measure in figures[name].items()
            ]
            print(table([name, *args.measures], rows), flush=True)
    if args.json:
        args.json.write_text(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
