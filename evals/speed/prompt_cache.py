"""How much of an agent's prompts comes from Anthropic's cache? python -m evals.speed.prompt_cache

The real client makes each request, and a model of the cache counts it. Nothing is sent.
"""

import json
from itertools import cycle, islice, pairwise
from typing import Any

from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver

from evals import EXAMPLE_CHAT
from evals.quality import histories
from evals.support import caching
from evals.support.recording import Recorded
from evals.support.report import table
from memgraph import Memory
from memgraph.langchain import MemoryMiddleware

TURNS = 30
REPLY_WORDS = (10, 60, 150, 300)
SHORTEST = 1024  # tokens, of a prefix that Anthropic caches

Prompts = list[list[caching.Block]]


class Listening(ChatAnthropic):
    replies: list[str]
    prompts: Prompts = []  # noqa: RUF012 - Pydantic copies it

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> ChatResult:
        reply = AIMessage(self.replies[len(self.prompts)])
        self.prompts.append(caching.blocks(self._get_request_payload(messages, **options)))
        return ChatResult(generations=[ChatGeneration(message=reply)])


def converse(history: histories.History, reply_words: int, middleware: list[Any]) -> Prompts:
    """A user with months of memory asks about it, so that nearly every turn recalls something."""
    chat = [json.loads(line) for line in EXAMPLE_CHAT.read_text(encoding="utf-8").splitlines()]
    filler = cycle(" ".join(own["content"] for own in chat if own["role"] == "assistant").split())
    replies = [" ".join(islice(filler, reply_words)) for _ in range(TURNS)]
    model = Listening.model_validate(
        {"model": "claude-haiku-4-5", "api_key": "unused", "replies": replies}
    )
    agent = create_agent(
        model,
        system_prompt="You are a helpful assistant.",
        middleware=[*middleware, AnthropicPromptCachingMiddleware()],
        checkpointer=InMemorySaver(),
    )
    asks = [change.question for change in history.changes]
    asks += [own["content"] for own in chat if own["role"] == "user"]
    for ask in asks[:TURNS]:
        agent.invoke({"messages": [ask]}, {"configurable": {"thread_id": "long"}})
    return model.prompts


def remembering(history: histories.History, reply_words: int) -> Prompts:
    recorded = Recorded(folder=histories.FOLDER / "replies")
    with Memory(":memory:", model=recorded, background=False) as memory:
        if not history.live(memory):
            raise SystemExit("\n".join(memory.status().reasons))
        ours = MemoryMiddleware(memory, user_id=history.name, strict=True)
        return converse(history, reply_words, [ours])


def cached_share(prompts: Prompts, shortest: int) -> float:
    cache = caching.Cache(shortest)
    read = sum(caching.tokens(prompt[: cache.read(prompt)]) for prompt in prompts)
    return read / sum(map(caching.tokens, prompts))


def figures(ours: Prompts, plain: Prompts) -> dict[str, str]:
    hashes = map(caching.prefixes, ours)
    grown = sum(new[: len(old)] == old for old, new in pairwise(hashes))
    added = [caching.tokens(a) - caching.tokens(b) for a, b in zip(ours, plain, strict=True)]

    def shares(shortest: int) -> str:
        return " / ".join(f"{cached_share(own, shortest):.1%}" for own in (ours, plain))

    return {
        "Requests that begin with the one before": f"{grown} of {len(ours) - 1}",
        "Read from the cache, with memory / without": shares(SHORTEST),
        "The same, if prompts of any length were cached": shares(0),
        "Tokens that memory adds to the first turn": str(added[0]),
        "To each later turn, on average": f"{(added[-1] - added[0]) / (len(ours) - 1):.0f}",
    }


def main() -> None:
    history = next(own for own in histories.load("tuning") if own.language == "en")
    columns = [figures(remembering(history, n), converse(history, n, [])) for n in REPLY_WORDS]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    print(table(["Replies of", *(f"{words} words" for words in REPLY_WORDS)], rows))


if __name__ == "__main__":
    main()
