"""What a turn costs in a long thread, against a short one: python -m evals.speed.threads

Each thread has been through memory turn by turn, so all that it was told is sent again.
"""

import argparse
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver

from evals.quality.retrieval.subject import Memgraph
from evals.support.corpora import locomo
from evals.support.corpora.talk import Conversation
from evals.support.report import table
from memgraph import Memory
from memgraph.langchain import MemoryMiddleware

LENGTHS = (200, 2000)  # messages
WINDOW = 150_000  # tokens for the thread: three quarters of Claude's window, as by default
WARM_UP = 2  # turns

Thread = list[dict[str, str]]


class Chat:
    """An agent in a thread. With ids a checkpointer keeps that; without, the client sends it."""

    def __init__(
        self, thread: Thread, replies: list[str], ids: bool, user: str, memory: Memory | None
    ) -> None:
        self._thread = [{"role": own["role"], "content": own["content"]} for own in thread]
        self._ids = ids
        self._config: Any = {"configurable": {"thread_id": "long", "user_id": user}}
        self._agent = create_agent(
            FakeListChatModel(responses=replies),
            middleware=[MemoryMiddleware(memory, max_thread_tokens=WINDOW, strict=True)]
            if memory
            else [],
            checkpointer=InMemorySaver() if ids else None,
        )
        if ids:
            kinds = {"user": HumanMessage, "assistant": AIMessage}
            messages = [kinds[own["role"]](own["content"], id=own["id"]) for own in thread]
            self._agent.update_state(self._config, {"messages": messages}, as_node="model")

    def say(self, text: str) -> None:
        self._thread.append({"role": "user", "content": text})
        sent: Any = {"messages": self._thread[-1:] if self._ids else self._thread}
        reply = self._agent.invoke(sent, self._config)["messages"][-1]
        self._thread.append({"role": "assistant", "content": reply.text})


def live_through(path: Path, past: Conversation, words: Iterator[str], length: int) -> Thread:
    """Make a store whose user has one conversation behind them, and is in a thread that long."""
    thread: Thread = []
    with Memory(path, background=False) as memory:
        Memgraph(memory).ingest(past)
        for number in range(length):
            role = ("user", "assistant")[number % 2]
            thread.append({"role": role, "content": next(words), "id": f"m{number}"})
            memory.add(thread[-1], user_id=past.id, session_id="long")
            if role == "user":
                memory.for_turn(
                    thread, user_id=past.id, session_id="long", max_thread_tokens=WINDOW
                )
        memory.flush()
    return thread


def clocked(work: Callable[[], object]) -> tuple[float, float]:
    """Milliseconds on the wall, and of the processor."""
    wall, processor = time.perf_counter(), time.process_time()
    work()
    return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - processor)


def measure(
    threads: dict[Path, Thread], past: Conversation, replies: list[str], ids: bool
) -> list[list[object]]:
    chats, memories, times = {}, [], defaultdict(list)
    with ExitStack() as stack:
        for path, thread in threads.items():
            copy = shutil.copy(path, path.with_stem(f"{path.stem}-{ids}"))
            memories.append(memory := stack.enter_context(Memory(copy, background=False)))
            chats[len(thread), True] = Chat(thread, replies, ids, past.id, memory)
            chats[len(thread), False] = Chat(thread, replies, ids, past.id, None)
        # They take turns, so that a noisy spell hits all of them.
        for question in past.scored[: len(replies)]:
            for name, chat in chats.items():
                times[name].append(clocked(partial(chat.say, question.text)))
            for memory in memories:
                memory.flush()

    rows: list[list[object]] = []
    for clock, name in enumerate(["wall", "processor"]):
        p50 = {own: median(pair[clock] for pair in times[own][WARM_UP:]) for own in times}
        whole, bare = ([p50[length, has] for length in LENGTHS] for has in (True, False))
        ours = [one - other for one, other in zip(whole, bare, strict=True)]
        for part, (short, long) in {"whole turn": whole, "no memory": bare, "memory": ours}.items():
            label = "with ids" if ids else "without"
            rows.append([label, name, part, round(short), round(long), f"{long / short:.2f}"])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="locomo10.json; downloaded if not given")
    parser.add_argument("--turns", type=int, default=9)
    args = parser.parse_args()
    past, *others = locomo.load(args.data)
    words = [turn.text for talk in others for turn in talk.turns]
    replies = words[-WARM_UP - args.turns :]
    with TemporaryDirectory() as folder:
        paths = {Path(folder, f"{length}.db"): length for length in LENGTHS}
        threads = {path: live_through(path, past, iter(words), n) for path, n in paths.items()}
        rows = [row for ids in (True, False) for row in measure(threads, past, replies, ids)]
    lengths = [f"{length:,} messages" for length in LENGTHS]
    print(table(["Thread", "Clock", "p50 ms", *lengths, "Ratio"], rows))


if __name__ == "__main__":
    main()
