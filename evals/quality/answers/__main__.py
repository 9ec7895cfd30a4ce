"""Answer and judge a corpus: python -m evals.quality.answers --model provider:name"""

import argparse
import hashlib
import sys
from pathlib import Path

from evals.quality.answers import report, run
from evals.quality.retrieval.subject import Memgraph
from evals.support import corpora
from evals.support.models import RESULTS, chat_model
from memgraph import Memory


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--model", required=True)
    add("--judge", help="the model that grades, if not --model")
    add("--corpus", choices=("locomo", "longmemeval", "longmemeval-s"), default="locomo")
    corpora.add_data_option(parser)
    add("--systems", nargs="+", choices=run.SYSTEMS, default=["none", "full", "hybrid", "agentic"])
    add("--sample", type=int, help="this many questions, drawn at random")
    add("--max-tokens", type=int, default=1000, help="the budget of each recall")
    add("--rounds", type=int, default=3, help="of agentic retrieval, at most")
    add("--extract", action="store_true", help="let the model distil the conversations first")
    add("--embeddings")
    add("--concurrency", type=int, default=4, help="calls at a time")
    add("--reply-tokens", type=int, default=4000, help="the longest reply")
    add("--price", type=float, nargs=2, metavar=("IN", "OUT"), help="for a million tokens")
    add("--yes", action="store_true", help="spend without asking")
    add("--out", type=Path, default=RESULTS, help="for the report, the store and the cache")
    return parser.parse_args(arguments)


def confirm(args: argparse.Namespace, trials: list[run.Trial]) -> None:
    calls, read, written = run.estimate(trials, args.max_tokens, args.rounds, args.extract)
    cost = (
        f", costing {(read * args.price[0] + written * args.price[1]) / 1e6:.2f}"
        if args.price
        else ""
    )
    print(f"Up to about {calls:,} calls, {read:,} tokens in and {written:,} out{cost}.", flush=True)
    if not (args.yes or (sys.stdin.isatty() and input("Go on? [y/N] ").lower() in ("y", "yes"))):
        raise SystemExit("Nothing was spent. Pass --yes to run it.")


def main(arguments: list[str] | None = None) -> None:
    args = parse(arguments)
    asked = run.sample(corpora.load(args.corpus, args.data), args.sample)
    trials = [
        run.Trial(system, talk, question) for talk, question in asked for system in args.systems
    ]
    confirm(args, trials)

    model, judge = (
        chat_model(name, args.out / "replies", args.reply_tokens)
        for name in (args.model, args.judge or args.model)
    )
    built_by = hashlib.sha256(
        f"{args.embeddings} {args.extract and args.model}".encode()
    ).hexdigest()
    store = args.out / f"{args.corpus}-{built_by[:8]}.db"
    options = {"embeddings": args.embeddings, "background": False, "concurrency": args.concurrency}
    with Memory(store, model=model if args.extract else None, **options) as memory:
        for talk in {talk.id: talk for talk, _ in asked}.values():
            Memgraph(memory).ingest(talk)
    limits = {"max_rounds": args.rounds, "max_calls": 2 * args.rounds, "max_seconds": 3600}
    with Memory(store, model=model, **options, **limits) as memory:
        run.run(trials, memory, model, judge, args.max_tokens, args.concurrency)
        recall = report.curve(memory, asked[:300])
    shown = ("corpus", "model", "judge", "embeddings", "sample", "max_tokens", "rounds", "extract")
    print(report.write(args.out, {name: getattr(args, name) for name in shown}, trials, recall))
    if errors := [trial.error for trial in trials if trial.error]:
        raise SystemExit(
            f"{len(errors)} failed; run it again to retry them. The first: {errors[0]}"
        )


if __name__ == "__main__":
    main()
