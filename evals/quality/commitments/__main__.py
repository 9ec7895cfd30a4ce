"""Are commitments kept? python -m evals.quality.commitments [--model provider:name]

Without a model, it replays the recorded replies of a capable one, which must be to today's prompts.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from evals.quality import commitments
from evals.quality.commitments import MEASURES, NotReadError, Outcome
from evals.support.models import RESULTS, chat_model
from evals.support.recording import Recorded
from evals.support.report import table
from memgraph import Memory

Results = dict[str, list[Outcome]]  # by half, by language, and for all


def main(arguments: list[str] | None = None) -> Results:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="score this model instead of the recording")
    parser.add_argument("--half", choices=commitments.HALVES)
    parser.add_argument("--recording", type=Path, default=commitments.FOLDER / "replies")
    parser.add_argument("--record", action="store_true", help="--model adds what it lacks")
    parser.add_argument("--faults", action="store_true", help="list all that went wrong")
    args = parser.parse_args(arguments)
    if args.record and not args.model:
        parser.error("--record needs --model")
    live = chat_model(args.model, RESULTS / "replies", 8000) if args.model else None
    recorded = Recorded(folder=args.recording, same_prompts=True, fallback=live)
    model = live if live and not args.record else recorded

    results: Results = defaultdict(list)
    for history in commitments.load(args.half):
        with Memory(":memory:", model=model, background=False) as memory:
            try:
                outcomes = commitments.live(memory, history)
            except NotReadError as error:
                raise SystemExit(f"Not read to the end: {error}") from None
        for group in (*history.name.split("-", 1), "all"):
            results[group] += outcomes
        for outcome in outcomes if args.faults else ():
            if not outcome.right:
                print(f"{history.name} {outcome.measure}: {outcome.about}")
    _report(results)
    if recorded.inexact:
        print(
            f"These figures are approximate. {len(recorded.inexact)} of {len(recorded.used)} "
            "replies were recorded with other memories, or other data, beside their messages."
        )
    return results


def _report(results: Results) -> None:
    rows = []
    for group, outcomes in sorted(results.items(), key=lambda pair: (len(pair[0]) == 2, pair[0])):
        asked = Counter(outcome.measure for outcome in outcomes)
        right = Counter(outcome.measure for outcome in outcomes if outcome.right)
        rows.append([group, *(f"{right[measure]} of {asked[measure]}" for measure in MEASURES)])
    print(table(["Histories", *MEASURES], rows))


if __name__ == "__main__":
    main()
