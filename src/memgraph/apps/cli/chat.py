"""A chat in the terminal, with memory."""

import sys
from typing import Annotated

from typer import Option

from memgraph.apps.cli.common import Setup, complain
from memgraph.apps.cli.flags import Scope, User
from memgraph.core.errors import ModelError, describe

REPLY_SECONDS = 300


def chat(
    setup: Setup,
    user: User,
    max_tokens: Annotated[int | None, Option(help="The budget for memory in a prompt.")] = None,
    max_thread_tokens: Annotated[
        int | None, Option(help="Past this, the oldest turns give way to memory's account of them.")
    ] = None,
    scope: Scope = None,
) -> None:
    """Talk to the chat model, which remembers across runs. Ctrl+D ends it."""
    if not setup.model:
        raise ModelError("A chat needs a chat model. Name one with --model or MEMGRAPH_MODEL.")
    from langchain.agents import create_agent
    from langchain_core.messages import AnyMessage, HumanMessage

    from memgraph.core import intake
    from memgraph.core.records import new_id
    from memgraph.langchain import MemoryMiddleware
    from memgraph.models.providers import connect
    from memgraph.recall.turn.state import SHORTEST_THREAD

    if max_thread_tokens is not None:  # the middleware would only log this, and chat without memory
        intake.count(max_thread_tokens, "max_thread_tokens", least=SHORTEST_THREAD)
    with setup.open(create=True, background=None) as memory:
        try:
            model = connect(setup.model, timeout=REPLY_SECONDS)
        except Exception as error:  # every provider has its own errors
            raise ModelError(f"The chat model failed: {describe(error)}") from error
        middleware = MemoryMiddleware(
            memory,
            user_id=user,
            max_tokens=max_tokens,
            max_thread_tokens=max_thread_tokens,
            scope=scope,
        )
        agent = create_agent(
            model,
            system_prompt="You are a helpful assistant. Use what you remember of the user.",
            middleware=[middleware],
        )
        messages: list[AnyMessage] = []
        thread = new_id()
        while (line := _read()) is not None:
            asked = [*messages, HumanMessage(line)]
            try:
                messages = agent.invoke(
                    {"messages": [*asked]}, {"configurable": {"thread_id": thread}}
                )["messages"]
            except Exception as error:  # noqa: BLE001 - the chat outlives a failed reply
                complain(f"The chat model failed: {describe(error)}")
            else:
                setup.show({"reply": messages[-1].text}, [messages[-1].text])


def _read() -> str | None:
    """The next line that is not blank, or `None` at the end."""
    prompt = "> " if sys.stdin.isatty() else ""
    line = ""
    try:
        while not line:
            line = input(prompt).strip()
    except (EOFError, KeyboardInterrupt):
        return None
    return line
