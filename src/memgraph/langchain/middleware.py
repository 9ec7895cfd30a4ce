"""Recall, use and write back, around any `create_agent` agent."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, NotRequired, Self, cast

from cachetools import LRUCache
from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import BaseMessage, SystemMessage
from langgraph.runtime import Runtime

from memgraph.core import forks, intake
from memgraph.core.intake.talk import without_memory
from memgraph.core.kinds import Mode
from memgraph.core.records import new_id
from memgraph.core.threads.editing import extended
from memgraph.langchain import host, talk
from memgraph.langchain.keeper import Caller, Keeper, Prompt
from memgraph.memory import Memory

TURNS_UNDER_WAY = 1024

Fill = Callable[[ModelRequest[Any]], Prompt]


class State(AgentState[Any]):
    # Only ids are checkpointed, so that a resumed run knows its user, scope and turn.
    memory_user: NotRequired[Annotated[str, PrivateStateAttr]]
    memory_scope: NotRequired[Annotated[str, PrivateStateAttr]]  # empty for none
    memory_also: NotRequired[Annotated[list[str], PrivateStateAttr]]
    memory_turn: NotRequired[Annotated[str, PrivateStateAttr]]


@dataclass
class _Run:
    """What one turn keeps between its hooks."""

    can_erase: bool = False  # the agent has the tool for that
    history: Sequence[BaseMessage] = ()  # as the run began, before any of it was summarised
    # From the user's message on, by id. Summarisation may drop some of these too.
    messages: dict[str | None, BaseMessage] = field(default_factory=dict)


class _Request(ModelRequest[Any]):
    """A request with memory in it, which stays right if a later middleware trims or rewords it."""

    _fill: Fill
    _briefing: str
    _prompts: list[Prompt]  # that it and its copies have had; the model gets the last

    @classmethod
    def filled(cls, request: ModelRequest[Any], fill: Fill, prompts: list[Prompt]) -> Self:
        prompts.append(fill(request))
        messages = list(prompts[-1].messages)
        system = messages.pop(0) if messages and isinstance(messages[0], SystemMessage) else None
        given: dict[str, Any] = {own.name: getattr(request, own.name) for own in fields(request)}
        given |= {"messages": messages, "system_message": system}
        made = cls(**given)
        briefing = (made.system_prompt or "").removeprefix(without_memory(made.system_prompt or ""))
        vars(made).update(_fill=fill, _briefing=briefing.strip(), _prompts=prompts)
        return made

    def override(self, **overrides: Any) -> ModelRequest[Any]:
        other = super().override(**overrides)
        if other.messages is not self.messages and _words(other.messages) != _words(self.messages):
            return self.filled(other, self._fill, self._prompts)
        if self._briefing not in (other.system_prompt or ""):
            system = extended(other.system_message or SystemMessage(""), self._briefing)
            vars(other).update(system_message=system)
        vars(other).update(_fill=self._fill, _briefing=self._briefing, _prompts=self._prompts)
        return other

    def answered_by(self, response: ModelResponse[Any]) -> ModelResponse[Any]:
        for message in response.result:
            self._prompts[-1].answered_by(message)
        return response


class MemoryMiddleware(AgentMiddleware[State, Any]):
    """Gives an agent memory: it recalls once a turn, and stores what is said.

    What is recalled stays in the thread's requests, and enters no checkpoint or stream.
    Messages are stored as the model is about to see them, and so after any other middleware has
    redacted them, in whatever order the two are listed.

    Args:
        memory: The memory to read and write.
        user_id: Whose memory: a string, or a function of the runtime. By default, `user_id` in
            the run's context or config.
        agent_id: Stored with each message.
        max_tokens: The budget for the briefing and this turn's context together. By default
            6,000, or less for a model with a small window.
        max_thread_tokens: Past this, the oldest turns give way to memory's account of them. By
            default, three quarters of the model's window, if its profile gives that.
        mode: How to search, as in `Memory.recall`.
        also: The ids of other users to read as well, or a function of the runtime that gives them.
            Nothing is written to their memory.
        scope: The project that the thread belongs to, or a function of the runtime that gives it.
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
        max_tokens: int | None = None,
        max_thread_tokens: int | None = None,
        mode: Mode = "hybrid",
        also: host.Also = (),
        scope: host.Scope = None,
        learn: bool = True,
        strict: bool = False,
    ) -> None:
        super().__init__()
        self._keeper = Keeper(
            memory,
            user_id,
            agent_id,
            max_tokens,
            max_thread_tokens,
            mode,
            also,
            scope,
            learn,
            strict,
        )
        self._runs: LRUCache[tuple[str, str], _Run] = LRUCache(TURNS_UNDER_WAY)  # by user and turn
        self._lock = forks.Lock()

    def before_agent(self, state: State, runtime: Runtime[Any]) -> dict[str, Any]:
        """This runs before any summarisation can, whatever the order of the middleware."""
        user = host.find_user(self._keeper.user_id, runtime)
        scope = host.find_scope(self._keeper.scope, runtime)
        also, turn = intake.several(host.find_also(self._keeper.also, runtime)), new_id()
        with self._lock:
            self._runs[user, turn] = _Run(history=state["messages"])
        return {
            "memory_user": user,
            "memory_scope": scope or "",
            "memory_also": also,
            "memory_turn": turn,
        }

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        prepared = self._prepare(request)
        return prepared.answered_by(handler(prepared))

    def after_agent(self, state: State, runtime: Runtime[Any]) -> None:
        caller, run = self._locate(state, runtime)
        self._hear(caller._replace(can_erase=True), run, state, awaits_reply=False)
        with self._lock:
            self._runs.pop((caller.user, state.get("memory_turn", "")), None)
        self._keeper.finish(caller, list(run.messages.values()))

    async def abefore_agent(self, state: State, runtime: Runtime[Any]) -> dict[str, Any]:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        prepared = await asyncio.to_thread(self._prepare, request)
        return prepared.answered_by(await handler(prepared))

    async def aafter_agent(self, state: State, runtime: Runtime[Any]) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)

    def _prepare(self, request: ModelRequest[Any]) -> _Request:
        caller, run = self._locate(request.state, request.runtime)
        run.can_erase = any(getattr(tool, "name", None) == talk.FORGET for tool in request.tools)
        caller = caller._replace(can_erase=run.can_erase)
        self._hear(caller, run, request.state, awaits_reply=True)
        also = cast(State, request.state).get("memory_also", [])

        def fill(own: ModelRequest[Any]) -> Prompt:
            seen = [own.system_message or SystemMessage(""), *own.messages]
            return self._keeper.prompt(caller, seen, also, own.model)

        return _Request.filled(request, fill, [])

    def _locate(self, state: Any, runtime: Any) -> tuple[Caller, _Run]:
        """The caller and this turn's notes, brought up to date. A resumed run starts new ones."""
        user = host.find_user(self._keeper.user_id, runtime, earlier=state.get("memory_user"))
        with self._lock:
            run = self._runs.setdefault((user, state.get("memory_turn", "")), _Run())
        for message in state["messages"][talk.newest_request(state["messages"]) or 0 :]:
            run.messages[talk.stable_id(message)] = message
        scope = host.find_scope(self._keeper.scope, runtime, state)
        # Each of its hooks is a node of its own, within the one agent.
        return Caller(user, scope, "|".join(host.nodes()[:-1]), run.can_erase), run

    def _hear(self, caller: Caller, run: _Run, state: Any, awaits_reply: bool) -> None:
        thread = state["messages"]
        if _summarised_away(run.history, state):
            thread = _with_history(run.history, thread)
        run.history = ()
        self._keeper.hear(caller, thread, awaits_reply)


def _summarised_away(history: Sequence[BaseMessage], state: Mapping[str, Any]) -> bool:
    """Whether the run has lost messages that it began with, and that were not due for redaction."""
    if not history or any(key.startswith("pii_") for key in state):  # PIIMiddleware is at work
        return False
    return not {own.id for own in history} <= {own.id for own in state["messages"]}


def _with_history(history: Sequence[BaseMessage], thread: list[BaseMessage]) -> list[BaseMessage]:
    """The thread as its run began, and then what has been added since."""
    began, now = {own.id for own in history}, {own.id: own for own in thread}
    # A trimmer may give new ids to the messages that it keeps.
    lost = {(own.type, own.text) for own in history if own.id not in now}
    added = [own for own in thread if own.id not in began and (own.type, own.text) not in lost]
    return [now.get(own.id, own) for own in history] + added


def _words(messages: Sequence[BaseMessage]) -> list[str]:
    return [message.text for message in messages if message.type != "tool"]
