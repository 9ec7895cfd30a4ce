"""Does a complaint mend the next attempt? python -m evals.quality.lessons [--model provider:name]

Without a model, it replays the recorded replies of a capable one, as the reader and as the agent.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from langchain_core.language_models import BaseChatModel

from evals.quality import lessons
from evals.support.models import RESULTS, chat_model
from evals.support.recording import Recorded
from evals.support.report import table

Results = dict[tuple[str, str], dict[str, bool]]  # by the agent and the task, then by scenario
AGENTS = ("with", "without")  # memory


def main(arguments: list[str] | None = None) -> Results:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="score this model instead of the recording")
    parser.add_argument("--recording", type=Path, default=lessons.FOLDER / "replies")
    parser.add_argument("--record", action="store_true", help="--model adds what it lacks")
    args = parser.parse_args(arguments)
    if args.record and not args.model:
        parser.error("--record needs --model")
    live = chat_model(args.model, RESULTS / "replies", 8000) if args.model else None

    def model(*folder: str) -> BaseChatModel:
        if live and not args.record:
            return live
        return Recorded(folder=args.recording.joinpath(*folder), same_prompts=True, fallback=live)

    results: Results = defaultdict(dict)
    reader = model("read")
    with lessons.fixed_day():
        for scenario in lessons.load():
            aided, alone = (model(agent, scenario.name) for agent in AGENTS)
            for which in lessons.WHICH:
                # A memory for each, so that one task is not told of the other.
                with lessons.taught(scenario, reader) as memory:
                    right = lessons.attempt(scenario, which, aided, memory)
                results["with", which][scenario.name] = right
                right = lessons.attempt(scenario, which, alone, None)
                results["without", which][scenario.name] = right
    _report(results)
    return results


def _report(results: Results) -> None:
    def score(agent: str, which: str) -> str:
        return f"{sum(results[agent, which].values())} of {len(results[agent, which])}"

    rows = [[f"{agent} memory", *(score(agent, own) for own in lessons.WHICH)] for agent in AGENTS]
    print(table(["Agent", "Like tasks", "Unlike tasks"], rows))
    for which in lessons.WHICH:
        if wrong := [name for name, right in results["with", which].items() if not right]:
            print(f"Wrong with memory, {which}: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
