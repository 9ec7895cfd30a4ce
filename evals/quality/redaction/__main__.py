"""What redaction misses, and what it spoils: python -m evals.quality.redaction"""

import argparse

from evals.quality.redaction import PARTS, measure
from evals.support.report import table
from memgraph.core.text.redaction import redact


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", choices=PARTS, help="list the mistakes on this part")
    args = parser.parse_args()
    outcomes = {part: measure(part, lambda text: redact(text, {"secrets"})) for part in PARTS}
    rows = [
        [
            part,
            f"{outcome.secrets - len(outcome.missed)} of {outcome.secrets}",
            f"{outcome.lookalikes - len(outcome.altered)} of {outcome.lookalikes}",
        ]
        for part, outcome in outcomes.items()
    ]
    print(table(["Part", "Secrets removed", "Lookalikes unchanged"], rows))
    if args.show:
        for case in outcomes[args.show].missed:
            print(f"missed  {case!r}")
        for case in outcomes[args.show].altered:
            print(f"altered {case!r}")


if __name__ == "__main__":
    main()
