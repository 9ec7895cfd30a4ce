"""What redaction misses, and what it spoils: python -m evals.quality.redaction [FILE]"""

import argparse
from pathlib import Path

from evals.quality import redaction
from evals.support.recording import Recorded
from evals.support.report import table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="JSON cases; by default, the tuning set")
    parser.add_argument("--recording", type=Path, help="a chat model's replies to those cases")
    parser.add_argument("--faults", action="store_true", help="list the mistakes")
    args = parser.parse_args()
    cases = redaction.cases_in(args.file) if args.file else redaction.tuning_cases()
    runs = {"Rules alone": redaction.by_rules(cases)}
    if args.recording:
        model = Recorded(folder=args.recording, same_prompts=True)
        runs["With the model, after a flush"] = redaction.after_a_flush(cases, model)

    secrets = {case.name for case in cases if case.is_secret}
    lookalikes = {case.name for case in cases} - secrets
    faults = {run: redaction.faults(cases, stored) for run, stored in runs.items()}
    rows = [
        [
            run,
            f"{len(secrets - wrong.keys())} of {len(secrets)}",
            f"{len(lookalikes & wrong.keys())} of {len(lookalikes)}",
        ]
        for run, wrong in faults.items()
    ]
    print(table(["", "Secrets removed", "Lookalikes changed"], rows))
    for run, wrong in faults.items() if args.faults else ():
        for case, stored in wrong.values():
            print(f"{run}: {'missed' if case.is_secret else 'changed'} {case.text!r} -> {stored!r}")


if __name__ == "__main__":
    main()
