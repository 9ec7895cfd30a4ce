"""A node that stores the talk of a `StateGraph` whose state has `messages`, and recalls nothing."""

from collections.abc import Callable, Mapping
from typing import Any

from langchain_core.messages import BaseMessage, convert_to_messages
from langgraph.runtime import get_runtime

from memgraph.langchain import host
from memgraph.langchain.keeper import Caller, Keeper
from memgraph.memory import Memory

Node = Callable[[Any], dict[str, Any]]


def store_node(
    memory: Memory,
    *,
    user_id: host.UserId = None,
    agent_id: str | None = None,
    scope: host.Scope = None,
) -> Node:
    """Make a node that stores the state's new messages. It knows them by id, or else by words.

    Args:
        memory: The memory to write to.
        user_id: Whose memory: a string, or a function of the runtime. By default, `user_id` in
            the run's context or config.
        agent_id: Stored with each message.
        scope: The project that the thread belongs to, or a function of the runtime that gives it.

    Returns:
        The node, which changes nothing in the state. It raises if memory fails, or if the run has
        no user.
    """

    keeper = Keeper(memory, agent_id=agent_id, strict=True)

    def store(state: Any) -> dict[str, Any]:
        runtime = get_runtime()
        user, where = host.find_user(user_id, runtime), host.find_scope(scope, runtime)
        keeper.hear(
            Caller(user, where, "|".join(host.nodes())), _messages(state), awaits_reply=False
        )
        return {}

    return store


def _messages(state: Any) -> list[BaseMessage]:
    return convert_to_messages(state["messages"] if isinstance(state, Mapping) else state.messages)
