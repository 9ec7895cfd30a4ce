"""Memory for Microsoft Agent Framework. It needs the `agent-framework` extra."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from memgraph.core import intake
from memgraph.core.errors import InputError, describe, needs_extra
from memgraph.core.results import Turn
from memgraph.memory import Memory

try:
    from agent_framework import AgentSession, ContextProvider, Message, SessionContext
except ModuleNotFoundError as error:
    error.add_note(needs_extra("agent-framework"))
    raise

__all__ = ["MemoryProvider"]

logger = logging.getLogger("memgraph")


class MemoryProvider(ContextProvider):
    """Gives an agent memory: it recalls before each run, and stores what is said.

    It stores the user's and the assistant's text, without tool calls, and records no cases.

    Args:
        memory: The memory to read and write.
        user_id: Whose memory: a string, or a function of the session. By default,
            `session.state["user_id"]`.
        max_tokens: The budget for the briefing and this turn's context together.
        also: The ids of other users to read as well, or a function of the session that gives them.
        scope: The project that the session belongs to, or a function of the session that gives it.
        strict: Raise when memory fails, instead of logging a warning.
        source_id: The name by which the framework knows what this provider has added.

    Raises:
        InputError: From the agent's run, if that has no user, whatever `strict` says.

    Example:
        >>> agent = Agent(client, context_providers=[MemoryProvider(memory, user_id="ana")])
    """

    def __init__(
        self,
        memory: Memory,
        *,
        user_id: str | Callable[[AgentSession], str] | None = None,
        max_tokens: int = 1000,
        also: Sequence[str] | Callable[[AgentSession], Sequence[str]] = (),
        scope: str | Callable[[AgentSession], str | None] | None = None,
        strict: bool = False,
        source_id: str = "memgraph",
    ) -> None:
        super().__init__(source_id)
        self._memory = memory
        self._user_id = user_id
        self._max_tokens = max_tokens
        self._also = also
        self._scope = scope
        self._strict = strict

    async def before_run(
        self, *, agent: Any, session: AgentSession, context: SessionContext, state: dict[str, Any]
    ) -> None:
        turn = await self._attempt(
            self._memory.for_turn,
            _said(context.get_messages(include_input=True)),
            user_id=self._user(session),
            session_id=session.session_id,
            max_tokens=self._max_tokens,
            also=_value(self._also, session),
            scope=_value(self._scope, session),
        )
        if turn:
            self._inject(turn, context)
        await self._store(context.input_messages, session)  # now, in case the model fails

    async def after_run(
        self, *, agent: Any, session: AgentSession, context: SessionContext, state: dict[str, Any]
    ) -> None:
        if context.response:
            await self._store(context.response.messages, session)

    def _inject(self, turn: Turn, context: SessionContext) -> None:
        if turn.briefing:
            context.extend_instructions(self.source_id, turn.briefing)
        if not turn.context:
            return
        context.extend_messages(self.source_id, [Message("user", [turn.context])])

    async def _store(self, messages: Iterable[Message], session: AgentSession) -> None:
        await self._attempt(
            self._memory.add,
            _said(messages),
            user_id=self._user(session),
            session_id=session.session_id,
            scope=_value(self._scope, session),
        )

    def _user(self, session: AgentSession) -> str:
        found = _value(self._user_id, session) or session.state.get("user_id")
        if found is None:
            raise InputError("memgraph needs a user. Set user_id=, or session.state['user_id'].")
        return intake.identifier(found, "user_id")

    async def _attempt(self, call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            return await asyncio.to_thread(call, *arguments, **options)
        except Exception as error:  # an agent without memory is better than none
            if self._strict:
                raise
            logger.warning("Memory failed, and the agent goes on: %s", describe(error))
            return None


def _value(option: Any, session: AgentSession) -> Any:
    """Some options are a value, or a function of the session that gives it."""
    return option(session) if callable(option) else option


def _said(messages: Iterable[Message]) -> list[dict[str, Any]]:
    return [
        {"role": str(message.role), "content": message.text, "id": message.message_id}
        for message in messages
        if message.role in ("user", "assistant")
    ]
