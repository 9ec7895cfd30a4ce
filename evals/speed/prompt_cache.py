"""How much of an agent's prompts can a provider cache? python -m evals.speed.prompt_cache

It counts the text of each request that is a prefix of the request before it.
"""

import json
from itertools import cycle, islice, pairwise
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import BaseMessage
from langgraph.checkpoint.memory import InMemorySaver
from rapidfuzz.distance import Prefix

from evals import EXAMPLE_CHAT
from evals.quality import histories
from evals.support.recording import Recorded
from evals.support.report import table
from memgraph import Memory
from memgraph.langchain import MemoryMiddleware

TURNS = 30
REPLY_WORDS = (60, 150, 300)


class Listening(FakeListChatModel):
    requests: list[str] = []  # noqa: RUF012 - Pydantic copies it

    def _call(self, messages: list[BaseMessage], *arguments: Any, **options: Any) -> str:
        self.requests.append("".join(f"<{own.type}>{own.text}" for own in messages))
        return super()._call(messages, *arguments, **options)


def cached_share(history: histories.History, placement: str, reply_words: int) -> float:
    """A user with months of memory asks about it, so that nearly every turn recalls something."""
    chat = [json.loads(line) for line in EXAMPLE_CHAT.read_text(encoding="utf-8").splitlines()]
    filler = cycle(" ".join(own["content"] for own in chat if own["role"] == "assistant").split())
    model = Listening(responses=[" ".join(islice(filler, reply_words)) for _ in range(TURNS)])
    asks = [change.question for change in history.changes]
    asks += [own["content"] for own in chat if own["role"] == "user"]
    recorded = Recorded(folder=histories.FOLDER / "replies")
    with Memory(":memory:", model=recorded, background=False) as memory:
        if not history.live(memory):
            raise SystemExit("\n".join(memory.status().reasons))
        agent = create_agent(
            model,
            system_prompt="You are a helpful assistant.",
            middleware=[MemoryMiddleware(memory, user_id=history.name, placement=placement)],
            checkpointer=InMemorySaver(),
        )
        for ask in asks[:TURNS]:
            agent.invoke({"messages": [ask]}, {"configurable": {"thread_id": "long"}})
    cached = sum(Prefix.similarity(*pair) for pair in pairwise(model.requests))
    return cached / sum(map(len, model.requests))


def main() -> None:
    history = next(own for own in histories.load("tuning") if own.language == "en")
    rows = [
        [placement, *(f"{cached_share(history, placement, words):.1%}" for words in REPLY_WORDS)]
        for placement in ("user", "system")
    ]
    print(table(["placement", *(f"replies of {words} words" for words in REPLY_WORDS)], rows))


if __name__ == "__main__":
    main()
