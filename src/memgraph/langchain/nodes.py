"""Nodes for a hand-built `StateGraph` whose state has `messages`."""

from collections.abc import Callable, Mapping
from typing import Any

from langchain_core.messages import BaseMessage, convert_to_messages
from langgraph.runtime import get_runtime

from memgraph.core.kinds import Mode
from memgraph.langchain import host
from memgraph.memory import Memory

Node = Callable[[Any], dict[str, Any]]


def recall_node(
    memory: Memory,
    *,
    key: str = "memory",
    user_id: host.UserId = None,
    max_tokens: int = 1000,
    mode: Mode = "hybrid",
    also: host.Also = (),
    scope: host.Scope = None,
) -> Node:
    """Make a node that puts the turn's briefing and context in the state, as one text.

    Args:
        memory: The memory to read.
        key: Where in the state the text goes. Declare that as `Annotated[str, UntrackedValue]` to
            keep it out of checkpoints, which `forget` cannot reach.
        user_id: Whose memory: a string, or a function of the runtime. By default, `user_id` in
            the run's context or config.
        max_tokens: The budget for the briefing and the context together.
        mode: How to search, as in `Memory.recall`.
        also: The ids of other users to read as well, or a function of the runtime that gives them.
        scope: The project that the thread belongs to, or a function of the runtime that gives it.

    Returns:
        The node. It raises if memory fails, or if the run has no user.

    Example:
        >>> builder.add_sequence(
        ...     [("recall", recall_node(memory)), ("reply", reply), ("store", store_node(memory))]
        ... )
    """

    def recall(state: Any) -> dict[str, Any]:
        runtime = get_runtime()
        turn = host.for_turn(
            memory,
            _messages(state),
            user_id=host.find_user(user_id, runtime),
            max_tokens=max_tokens,
            mode=mode,
            also=host.find_also(also, runtime),
            scope=host.find_scope(scope, runtime),
        )
        return {key: "\n".join(filter(None, [turn.briefing, turn.context]))}

    return recall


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

    def store(state: Any) -> dict[str, Any]:
        runtime = get_runtime()
        user, where = host.find_user(user_id, runtime), host.find_scope(scope, runtime)
        memory.for_agent(user_id=user, scope=where).add(
            host.storable(host.spoken(_messages(state))),
            session_id=host.session_id(),
            agent_id=agent_id,
            by_words=True,
            listen=True,
        )
        return {}

    return store


def _messages(state: Any) -> list[BaseMessage]:
    return convert_to_messages(state["messages"] if isinstance(state, Mapping) else state.messages)
