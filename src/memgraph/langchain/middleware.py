"""Recall, use and write back, around any `create_agent` agent."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any, NotRequired

from cachetools import LRUCache
from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import BaseMessage, ToolMessage
from langgraph.runtime import Runtime

from memgraph.core import forks, intake
from memgraph.core.errors import describe
from memgraph.core.kinds import Mode, Placement
from memgraph.core.records import new_id
from memgraph.core.results import Turn
from memgraph.langchain import host, injection
from memgraph.memory import Memory

logger = logging.getLogger("memgraph")

# Both caches only save work: a turn that is missing recalls again, and the store ignores repeats.
CACHED_TURNS = 1024
CACHED_MESSAGES = 100_000

MessageKey = tuple[str, str | None, int]  # the user, the message's id, and a hash of its text


class State(AgentState[Any]):
    # Only ids are checkpointed, so that a resumed run knows its user, scope and turn.
    memory_user: NotRequired[Annotated[str, PrivateStateAttr]]
    memory_scope: NotRequired[Annotated[str, PrivateStateAttr]]  # empty for none
    memory_turn: NotRequired[Annotated[str, PrivateStateAttr]]


@dataclass
class _Run:
    """What one turn keeps between its hooks."""

    scope: str | None = None
    recalled: Turn | None = None
    asked: bool = False  # memory has been asked, even if it failed
    can_erase: bool = False  # the agent has the tool for that
    history: Sequence[BaseMessage] = ()  # as the run began, before any of it was summarised
    # From the user's message on, by id. Summarisation may drop some of these too.
    messages: dict[str | None, BaseMessage] = field(default_factory=dict)


class MemoryMiddleware(AgentMiddleware[State, Any]):
    """Gives an agent memory: it recalls once a turn, and stores what is said.

    What is recalled goes into the requests to the model, and into no checkpoint or stream.
    Messages are stored as the model is about to see them, and so after any other middleware has
    redacted them, in whatever order the two are listed.

    Args:
        memory: The memory to read and write.
        user_id: Whose memory: a string, or a function of the runtime. By default, `user_id` in
            the run's context or config.
        agent_id: Stored with each message.
        max_tokens: The budget for the briefing and this turn's context together.
        mode: How to search, as in `Memory.recall`.
        also: The ids of other users to read as well, or a function of the runtime that gives them.
            Nothing is written to their memory.
        scope: The project that the thread belongs to, or a function of the runtime that gives it.
        placement: Where this turn's context goes. Beside the `"user"` message it leaves a
            provider's prompt cache whole; `"system"` puts it after the briefing.
        learn: Record a turn that used tools as a case.
        strict: Raise when memory fails, instead of logging a warning.

    Raises:
        InputError: From the agent's run, if that has no user, whatever `strict` says.

    Example:
        >>> agent = create_agent("openai:gpt-4.1-mini", middleware=[MemoryMiddleware(memory)])
        >>> agent.invoke({"messages": ["My cat is called Miso."]}, context={"user_id": "ana"})
    """

    state_schema = State

    def __init__(
        self,
        memory: Memory,
        *,
        user_id: host.UserId = None,
        agent_id: str | None = None,
        max_tokens: int = 1000,
        mode: Mode = "hybrid",
        also: host.Also = (),
        scope: host.Scope = None,
        placement: Placement = "user",
        learn: bool = True,
        strict: bool = False,
    ) -> None:
        super().__init__()
        self._memory = memory
        self._user_id = user_id
        self._agent_id = agent_id
        self._max_tokens = max_tokens
        self._mode = mode
        self._also = also
        self._scope = scope
        self._placement = intake.choice(placement, Placement, "placement")
        self._learn = learn
        self._strict = strict
        self._runs: LRUCache[tuple[str, str], _Run] = LRUCache(CACHED_TURNS)  # by user and turn
        self._stored: LRUCache[MessageKey, bool] = LRUCache(CACHED_MESSAGES)
        self._lock = forks.Lock()

    def before_agent(self, state: State, runtime: Runtime[Any]) -> dict[str, Any]:
        """This runs before any summarisation can, whatever the order of the middleware."""
        user = host.find_user(self._user_id, runtime)
        scope = host.find_scope(self._scope, runtime)
        turn = new_id()
        with self._lock:
            self._runs[user, turn] = _Run(history=state["messages"])
        return {"memory_user": user, "memory_scope": scope or "", "memory_turn": turn}

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._prepare(request))

    def after_agent(self, state: State, runtime: Runtime[Any]) -> None:
        user, run = self._locate(state, runtime)
        self._store(user, run, state, listen=False)
        self._hear_afterwards(user, run)
        with self._lock:
            self._runs.pop((user, state.get("memory_turn", "")), None)
        if self._learn:
            self._record_case(user, run)

    async def abefore_agent(self, state: State, runtime: Runtime[Any]) -> dict[str, Any]:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        return await handler(await asyncio.to_thread(self._prepare, request))

    async def aafter_agent(self, state: State, runtime: Runtime[Any]) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)

    def _prepare(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        """Recall, once a turn; store what is new; and put what was recalled into the request."""
        user, run = self._locate(request.state, request.runtime)
        if not run.asked:
            run.asked = True
            with self._guarded("recall"):
                run.recalled = host.for_turn(
                    self._memory,
                    request.state["messages"],
                    user_id=user,
                    max_tokens=self._max_tokens,
                    mode=self._mode,
                    also=host.find_also(self._also, request.runtime),
                    scope=run.scope,
                )
        # An agent that can erase has to find what it is asked to, so that is not hidden from it.
        run.can_erase = any(getattr(tool, "name", None) == host.FORGET for tool in request.tools)
        self._store(user, run, request.state, listen=not run.can_erase)
        if run.recalled is None:
            return request
        return injection.inject(request, run.recalled, self._placement)

    def _locate(self, state: Any, runtime: Any) -> tuple[str, _Run]:
        """The user and this turn's notes, brought up to date. A resumed run starts new ones."""
        user = host.find_user(self._user_id, runtime, earlier=state.get("memory_user"))
        with self._lock:
            run = self._runs.setdefault((user, state.get("memory_turn", "")), _Run())
        run.scope = host.find_scope(self._scope, runtime, state)
        turn_start = host.newest_request(state["messages"]) or 0
        for message in state["messages"][turn_start:]:
            run.messages[host.stable_id(message)] = message
        return user, run

    def _store(self, user: str, run: _Run, state: Any, listen: bool) -> None:
        """Store whatever in the thread this process has not stored yet."""
        messages = [*host.summarised_away(run.history, state), *state["messages"]]
        thread: dict[MessageKey, BaseMessage] = {
            (user, host.stable_id(message), hash(message.text)): message
            for message in host.spoken(messages)
        }
        with self._lock:
            fresh = {key: message for key, message in thread.items() if not self._stored.get(key)}
        if not fresh:
            return

        # Without a checkpointer, a history that is sent again gets new ids on every turn. The ids
        # are known to last once one of the user's messages comes back with an id that was stored.
        ids_last = any(thread[key].type == "human" for key in thread.keys() - fresh.keys())
        first_store_of_the_run = bool(run.history)
        by_words = first_store_of_the_run and not ids_last
        if by_words:  # comparing words takes the whole thread
            fresh = thread
        with self._guarded("store the turn"):
            self._memory.for_agent(user_id=user, scope=run.scope).add(
                host.storable(list(fresh.values())),
                session_id=host.session_id(),
                agent_id=self._agent_id,
                by_words=by_words,
                listen=listen,
            )
            run.history = ()
            with self._lock:
                self._stored.update(dict.fromkeys(fresh, True))

    def _hear_afterwards(self, user: str, run: _Run) -> None:
        """A request to forget that the agent has not acted on is hidden after all."""
        seen = list(run.messages.values())
        if run.can_erase and not any(message.name == host.FORGET for message in seen):
            with self._guarded("hide what was to be forgotten"):
                self._memory.for_agent(user_id=user).hear(list(filter(None, run.messages)))

    def _record_case(self, user: str, run: _Run) -> None:
        """A turn that used tools is a task to learn from."""
        seen = list(run.messages.values())
        if host.erased_something(seen):  # its case would bring the erased words back
            return
        spoken = host.spoken(seen)
        if not any(isinstance(message, ToolMessage) for message in spoken):
            return
        with self._guarded("record the case"):
            # With the ids under which they were stored, so that the case cites them.
            task = [
                message.model_copy(update={"id": host.stable_id(message)}) for message in spoken
            ]
            self._memory.add_case(
                task,
                user_id=user,
                agent_id=self._agent_id,
                session_id=host.session_id(),
                scope=run.scope,
            )

    @contextmanager
    def _guarded(self, doing: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # an agent without memory is better than none
            if self._strict:
                raise
            logger.warning("Memory could not %s, and the agent goes on: %s", doing, describe(error))
