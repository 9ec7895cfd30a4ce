"""Nodes for a hand-built `StateGraph` whose state has `messages`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from langchain_core.messages import BaseMessage, convert_to_messages
from langgraph.runtime import get_runtime

from memgraph import turns
from memgraph.kinds import Mode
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
    also: Sequence[str] = (),
) -> Node:
    """Writes the turn's context to `state[key]`. As an `UntrackedValue` it is not checkpointed."""

    def recall(state: Any) -> dict[str, Any]:
        user = host.find_user(user_id, get_runtime())
        return {
            key: turns.context_for(
                memory, host.thread(_messages(state)), user, max_tokens, mode, also
            )
        }

    return recall


def store_node(memory: Memory, *, user_id: host.UserId = None, agent_id: str | None = None) -> Node:
    """Stores the messages that are new. It knows them by their ids, which `add_messages` gives."""

    def store(state: Any) -> dict[str, Any]:
        parts = [
            part for message in host.spoken(_messages(state)) for part in host.storable(message)
        ]
        user = host.find_user(user_id, get_runtime())
        memory.add(parts, user_id=user, session_id=host.session_id(), agent_id=agent_id)
        return {}

    return store


def _messages(state: Any) -> list[BaseMessage]:
    return convert_to_messages(state["messages"] if isinstance(state, Mapping) else state.messages)
