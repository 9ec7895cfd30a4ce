"""What the middleware adds to a turn, beside one hybrid recall: python -m evals.speed.middleware"""

import argparse
import time
from functools import partial
from pathlib import Path
from statistics import median

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langgraph.checkpoint.memory import InMemorySaver

from evals.quality.retrieval.subject import Memgraph
from evals.speed.measuring import seconds
from evals.support.corpora import locomo
from evals.support.report import table
from memgraph import Memory
from memgraph.langchain import MemoryMiddleware

THINKING = 0.1  # seconds that the stand-in model takes, and that the user takes between turns
THREAD = 10  # turns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="locomo10.json; downloaded if not given")
    parser.add_argument("--turns", type=int, default=60)
    args = parser.parse_args()
    talk = locomo.load(args.data)[2]
    model = FakeListChatModel(responses=[turn.text for turn in talk.turns[::7]], sleep=THINKING)
    times: dict[str, list[float]] = {
        "hybrid recall": [],
        "turn without memory": [],
        "turn with memory": [],
    }

    with Memory(":memory:") as memory:
        Memgraph(memory).ingest(talk)
        agents = [
            create_agent(model, middleware=m, checkpointer=InMemorySaver())
            for m in ([], [MemoryMiddleware(memory)])
        ]
        # Different questions for the two, so that neither finds the other's vector cached.
        for n, (first, second) in enumerate(zip(talk.scored[::2], talk.scored[1::2], strict=False)):
            if n == args.turns:
                break
            config = {"configurable": {"thread_id": n // THREAD, "user_id": talk.id}}
            turns = (partial(agent.invoke, {"messages": [second.text]}, config) for agent in agents)
            for spent, work in zip(
                times.values(),
                [partial(memory.recall, first.text, user_id=talk.id), *turns],
                strict=True,
            ):
                time.sleep(THINKING)
                spent.append(seconds(work))

    recall, plain, ours = (1000 * median(spent) for spent in times.values())
    print(
        table(
            ["p50", "ms"], [[name, round(1000 * median(spent), 1)] for name, spent in times.items()]
        )
    )
    print(f"The middleware adds {ours - plain:.1f} ms: {(ours - plain) / recall:.2f} recalls.")


if __name__ == "__main__":
    main()
