"""Recall, use and write back, around any `create_agent` agent."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, NotRequired

from cachetools import LRUCache
from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr, ToolCallRequest
from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.runtime import Runtime

from memgraph import turns
from memgraph.errors import describe
from memgraph.kinds import Mode
from memgraph.langchain import host
from memgraph.memory import Memory
from memgraph.records import new_id

logger = logging.getLogger("memgraph")


class State(AgentState[Any]):
    # Only ids are checkpointed, so that a resumed run knows its user and its turn.
    memory_user: NotRequired[Annotated[str, PrivateStateAttr]]
    memory_turn: NotRequired[Annotated[str, PrivateStateAttr]]


class MemoryMiddleware(AgentMiddleware[State, Any]):
    """Gives an agent memory. It reads the user's and `also`, and writes only the user's."""

    state_schema = State

    def __init__(
        self,
        memory: Memory,
        *,
        user_id: host.UserId = None,
        agent_id: str | None = None,
        max_tokens: int = 1000,
        mode: Mode = "hybrid",
        also: Sequence[str] = (),
        learn: bool = True,
        strict: bool = False,
    ) -> None:
        super().__init__()
        self._memory, self._user_id, self._agent_id = memory, user_id, agent_id
        self._max_tokens, self._mode, self._also = max_tokens, mode, also
        self._learn, self._strict = learn, strict
        # Both only save work: a turn that is missing recalls again, and the store ignores repeats.
        self._turns: LRUCache[tuple[str, str], _Turn] = LRUCache(1024)
        self._stored: LRUCache[tuple[str, str | None, int], bool] = LRUCache(100_000)
        self._lock = threading.Lock()

    def before_agent(self, state: State, runtime: Runtime[Any]) -> dict[str, Any]:
        """This runs before any summarisation can, whatever the order of the middleware."""
        user, turn = host.find_user(self._user_id, runtime), new_id()
        self._turn(user, turn, state["messages"])
        self._store(user, state["messages"])
        return {"memory_user": user, "memory_turn": turn}

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        response = handler(self._inject(request))
        self._capture(request, response.result)
        return response

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]
    ) -> Any:
        result = handler(request)
        self._capture(request, [result])
        return result

    def after_agent(self, state: State, runtime: Runtime[Any]) -> None:
        user, turn = self._locate(state, runtime)
        self._store(user, state["messages"])
        with self._lock:
            seen = self._turns.pop((user, state.get("memory_turn", "")), turn).messages
        used = [message for message in host.spoken(seen) if isinstance(message, ToolMessage)]
        if self._learn and used:
            with self._guarded("record the case"):
                self._memory.add_case(
                    host.spoken(seen),
                    user_id=user,
                    agent_id=self._agent_id,
                    session_id=host.session_id(),
                )

    async def abefore_agent(self, state: State, runtime: Runtime[Any]) -> dict[str, Any]:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        response = await handler(await asyncio.to_thread(self._inject, request))
        await asyncio.to_thread(self._capture, request, response.result)
        return response

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        result = await handler(request)
        await asyncio.to_thread(self._capture, request, [result])
        return result

    async def aafter_agent(self, state: State, runtime: Runtime[Any]) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)

    def _inject(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        user, turn = self._locate(request.state, request.runtime)
        self._store(user, request.state["messages"])
        if not turn.context:
            return request
        own = request.system_message or SystemMessage("")
        content: str | list[Any]
        if isinstance(own.content, str):
            content = "\n\n".join(filter(None, [own.content, turn.context]))
        else:
            content = [*own.content, {"type": "text", "text": turn.context}]
        return request.override(system_message=own.model_copy(update={"content": content}))

    def _capture(
        self, request: ModelRequest[Any] | ToolCallRequest, results: Sequence[Any]
    ) -> None:
        messages = [result for result in results if isinstance(result, BaseMessage)]
        for message in messages:
            message.id = message.id or new_id()
        user, turn = self._locate(request.state, request.runtime)
        turn.note(messages)
        self._store(user, messages)

    def _locate(self, state: Any, runtime: Any) -> tuple[str, "_Turn"]:
        user = host.find_user(self._user_id, runtime, earlier=state.get("memory_user"))
        return user, self._turn(user, state.get("memory_turn", ""), state["messages"])

    def _turn(self, user: str, id: str, messages: Sequence[BaseMessage]) -> "_Turn":
        with self._lock:
            turn = self._turns.get((user, id))
        if turn is None:
            turn = _Turn()
            with self._guarded("recall"):
                thread = host.thread(messages)
                turn.context = turns.context_for(
                    self._memory, thread, user, self._max_tokens, self._mode, self._also
                )
            with self._lock:
                self._turns[user, id] = turn
        asked = [n for n, message in enumerate(messages) if isinstance(message, HumanMessage)]
        turn.note(messages[asked[-1] if asked else 0 :])
        return turn

    def _store(self, user: str, messages: Sequence[BaseMessage]) -> None:
        keyed = {(user, host.stable_id(m), hash(m.text)): m for m in host.spoken(messages)}
        with self._lock:
            fresh = {key: message for key, message in keyed.items() if not self._stored.get(key)}
        if fresh:
            with self._guarded("store the turn"):
                parts = [part for message in fresh.values() for part in host.storable(message)]
                self._memory.add(
                    parts, user_id=user, session_id=host.session_id(), agent_id=self._agent_id
                )
                with self._lock:
                    self._stored.update(dict.fromkeys(fresh, True))

    @contextmanager
    def _guarded(self, doing: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # an agent without memory is better than none
            if self._strict:
                raise
            logger.warning("Memory could not %s, and the agent goes on: %s", doing, describe(error))


class _Turn:
    """What was recalled for a turn, and its messages, some of which summarisation may drop."""

    def __init__(self) -> None:
        self.context = ""
        self._messages: dict[str | None, BaseMessage] = {}

    @property
    def messages(self) -> list[BaseMessage]:
        return list(self._messages.values())

    def note(self, messages: Sequence[BaseMessage]) -> None:
        self._messages.update({host.stable_id(message): message for message in messages})
