"""Score a model on the behaviour set: python -m evals.quality.behaviour --model provider:name"""

import argparse
from collections import defaultdict
from pathlib import Path

from evals.quality import behaviour
from evals.support.models import RESULTS, chat_model
from evals.support.report import table
from memgraph import Memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--every", type=int, default=1, help="run only every Nth scenario")
    parser.add_argument("--concurrency", type=int, default=4)
    parser.add_argument("--reply-tokens", type=int, default=2000)
    parser.add_argument("--prompts", type=Path, help="a folder of prompts to try instead")
    parser.add_argument("--cache", type=Path, default=RESULTS / "replies")
    args = parser.parse_args()
    scenarios = {
        f"s{n}": scenario for n, scenario in enumerate(behaviour.load()) if n % args.every == 0
    }
    model = chat_model(args.model, args.cache, args.reply_tokens)

    passed = defaultdict(list)
    with Memory(
        ":memory:",
        model=model,
        background=False,
        concurrency=args.concurrency,
        prompts=args.prompts,
    ) as memory:
        for user_id, scenario in scenarios.items():
            memory.add(list(scenario.messages()), user_id=user_id)
        done = memory.flush()
        for user_id, scenario in scenarios.items():
            memories, status = scenario.memories(memory, user_id), memory.status(user_id=user_id)
            faults = [*scenario.faults(memories), *status.reasons]
            for group in (scenario.topic, f"language: {scenario.language}", "all"):
                passed[group].append(not faults)
            if faults:
                refused = [name for name in status.totals if name.startswith("refused")]
                print(
                    scenario.talk,
                    *faults,
                    *refused,
                    *(f"has {m.kind}: {m.text}" for m in memories),
                    sep="\n    ",
                )
    print(
        table(
            ["Scenarios", "Passed"],
            [[g, f"{sum(p)} of {len(p)}"] for g, p in sorted(passed.items())],
        )
    )
    print(table(["Total", "Count"], done.totals.items()))
    print(f"Guards: {done.guards}, since {done.guards_reason}.")


if __name__ == "__main__":
    main()
