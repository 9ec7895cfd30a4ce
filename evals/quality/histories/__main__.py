"""Does memory stay true over months? python -m evals.quality.histories [--model provider:name]

Without a model, it replays the recorded replies of a capable one, which must be to today's prompts.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from evals.quality import histories
from evals.quality.histories.scoring import MEASURES, Outcome, Scorer
from evals.support.models import RESULTS, chat_model
from evals.support.recording import Recorded
from evals.support.report import table
from memgraph import Memory

Results = dict[str, list[Outcome]]  # by half, by language, and for all


def main(arguments: list[str] | None = None) -> Results:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="score this model instead of the recording")
    parser.add_argument("--half", choices=histories.HALVES)
    parser.add_argument("--guards", default="auto")
    parser.add_argument("--prompts", type=Path, help="a folder of prompts to try instead")
    parser.add_argument("--recording", type=Path, default=histories.FOLDER / "replies")
    parser.add_argument("--record", action="store_true", help="--model adds what it lacks")
    parser.add_argument("--requests", type=Path, help="write here those that need a new reply")
    parser.add_argument("--store", default=":memory:", help="keep the memories in this new store")
    parser.add_argument("--faults", action="store_true", help="list all that went wrong")
    args = parser.parse_args(arguments)
    if args.record and not args.model:
        parser.error("--record needs --model")
    live = chat_model(args.model, RESULTS / "replies", 8000) if args.model else None
    recorded = Recorded(folder=args.recording, same_prompts=True, fallback=live)
    model = live if live and not args.record else recorded

    results: Results = defaultdict(list)
    options = {"model": model, "guards": args.guards, "prompts": args.prompts}
    # The recording was made with this embedder, which picks the memories that a request shows.
    with Memory(args.store, embeddings="local", background=False, **options) as memory:
        chosen = histories.load(args.half)
        if unread := [history.name for history in chosen if not history.live(memory)]:
            if args.requests:
                recorded.write_unanswered(args.requests)
            reasons = "\n".join(memory.status().reasons)
            raise SystemExit(f"Not read to the end: {', '.join(unread)}.\n{reasons}")
        for history in chosen:
            scorer = Scorer(memory, history)
            outcomes = [
                *scorer.outcomes(),
                *(Outcome("refused", False, r) for r in scorer.refusals()),
            ]
            for group in (history.half, history.language, "all"):
                results[group] += outcomes
            for outcome in outcomes if args.faults else ():
                if not outcome.right and outcome.measure != "implied":
                    print(f"{history.name} {outcome.measure}: {outcome.about}")
        status = memory.status()
    _report(results, status.totals)
    print(f"Guards: {status.guards}, since {status.guards_reason}.")
    if recorded.inexact:
        print(
            f"These figures are approximate. {len(recorded.inexact)} of {len(recorded.used)} "
            "replies were recorded with other memories, or other data, beside their messages: "
            + ", ".join(sorted(recorded.inexact))
        )
    return results


def _report(results: Results, totals: dict[str, int]) -> None:
    rows = []
    for group, outcomes in sorted(results.items(), key=lambda pair: (len(pair[0]) == 2, pair[0])):
        asked = Counter(outcome.measure for outcome in outcomes)
        right = Counter(outcome.measure for outcome in outcomes if outcome.right)
        rows.append([group, *(f"{right[m]} of {asked[m]}" for m in MEASURES), asked["refused"]])
    print(table(["Histories", *MEASURES, "refused"], rows))
    segments = totals.get("extracted", 0) + totals.get("nothing_worth_keeping", 0)
    costs = ("calls", "input_tokens", "output_tokens")
    print(table(["Segments", *costs], [[segments, *(totals.get(name, 0) for name in costs)]]))


if __name__ == "__main__":
    main()
