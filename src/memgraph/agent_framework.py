"""Memory for Microsoft Agent Framework. It needs the `agent-framework` extra."""

import asyncio
import copy
import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from memgraph.core import intake
from memgraph.core.errors import InputError, describe, needs_extra
from memgraph.core.results import Turn
from memgraph.core.threads.editing import without_thinking
from memgraph.memory import Memory
from memgraph.memory.conversation import Conversation
from memgraph.recall.turn.state import Options

try:
    from agent_framework import (
        AgentSession,
        ChatContext,
        ChatMiddlewareLayer,
        Content,
        ContextProvider,
        HistoryProvider,
        Message,
        SessionContext,
        chat_middleware,
    )
except ModuleNotFoundError as error:
    error.add_note(needs_extra("agent-framework"))
    raise

__all__ = ["MemoryProvider"]

logger = logging.getLogger("memgraph")

T = TypeVar("T")
Json = dict[str, Any]


class MemoryProvider(ContextProvider):
    """Gives an agent memory: it recalls before each run, and stores what is said.

    What it recalls goes only to the model, and not into the session's history. It records no cases.

    Args:
        memory: The memory to read and write.
        user_id: Whose memory: a string, or a function of the session. By default,
            `session.state["user_id"]`.
        max_tokens: The budget for the briefing and this turn's context together. By default, 6,000.
        max_thread_tokens: Past this, the oldest turns give way to memory's account of them.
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
        max_tokens: int | None = None,
        max_thread_tokens: int | None = None,
        also: Sequence[str] | Callable[[AgentSession], Sequence[str]] = (),
        scope: str | Callable[[AgentSession], str | None] | None = None,
        strict: bool = False,
        source_id: str = "memgraph",
    ) -> None:
        super().__init__(source_id)
        self._memory = memory
        self._user_id = user_id
        self._limits = Options(max_tokens=max_tokens, max_thread_tokens=max_thread_tokens)
        self._also = also
        self._scope = scope
        self._strict = strict

    async def before_run(
        self, *, agent: Any, session: AgentSession, context: SessionContext, state: dict[str, Any]
    ) -> None:
        self._user(session)  # a run without one fails before its model is called

        @chat_middleware
        async def with_memory(call: ChatContext, call_next: Callable[[], Awaitable[None]]) -> None:
            own = call.messages, call.options
            # Each round of tools comes here too, and waits for `after_run` to be stored.
            if call.messages and call.messages[-1].role == "user":
                await self._hear(agent, session, call.messages, awaits_reply=True)
            await self._put_in_place(session, call)
            try:
                await call_next()
            finally:  # a history that is saved after each call is read from here
                call.messages, call.options = own

        if isinstance(getattr(agent, "client", None), ChatMiddlewareLayer):
            context.extend_middleware(self.source_id, with_memory)
            return
        # A client that runs no middleware can only be told through its instructions.
        thread = context.get_messages(include_input=True)
        await self._hear(agent, session, thread, awaits_reply=True)
        if turn := await self._turn(session, list(map(_plain, thread))):
            told = [text for text in (turn.briefing, turn.context) if text]
            context.extend_instructions(self.source_id, told)

    async def after_run(
        self, *, agent: Any, session: AgentSession, context: SessionContext, state: dict[str, Any]
    ) -> None:
        thread = context.get_messages(include_input=True, include_response=True)
        await self._hear(agent, session, thread, awaits_reply=False)

    async def _put_in_place(self, session: AgentSession, call: ChatContext) -> None:
        options, maker = dict(call.options or {}), type(call.client).__module__
        thread = [_plain(message, maker) for message in call.messages]
        system = {"role": "system", "content": options.get("instructions") or ""}
        if turn := await self._turn(session, [system, *thread]):
            system, *thread = turn.messages
        else:
            thread = list(map(without_thinking, thread))  # which was bound to what memory put in
        call.messages = [_restored(message, call) for message in thread]
        if system["content"]:
            call.options = options | {"instructions": system["content"]}

    async def _turn(self, session: AgentSession, thread: list[Json]) -> Turn | None:
        options = self._limits | Options(also=_value(self._also, session))
        return await self._attempt(session, lambda own: own.turn(thread, options))

    async def _hear(
        self, agent: Any, session: AgentSession, thread: Sequence[Message], awaits_reply: bool
    ) -> None:
        """What other providers add, such as documents, is nobody's talk."""
        providers = getattr(agent, "context_providers", ())
        talk = {None, *(own.source_id for own in providers if isinstance(own, HistoryProvider))}
        said = [_plain(message) for message in thread if _source(message) in talk]
        await self._attempt(session, lambda own: own.hear(said, awaits_reply=awaits_reply))

    def _user(self, session: AgentSession) -> str:
        found = _value(self._user_id, session) or session.state.get("user_id")
        if found is None:
            raise InputError("memgraph needs a user. Set user_id=, or session.state['user_id'].")
        return intake.identifier(found, "user_id")

    async def _attempt(self, session: AgentSession, call: Callable[[Conversation], T]) -> T | None:
        user, scope = self._user(session), _value(self._scope, session)

        def in_thread() -> T:
            where = {"user_id": user, "session_id": session.session_id, "scope": scope}
            return call(self._memory.conversation(**where))

        try:
            return await asyncio.to_thread(in_thread)
        except Exception as error:  # an agent without memory is better than none
            if self._strict:
                raise
            logger.warning("Memory failed, and the agent goes on: %s", describe(error))
            return None


def _value(option: Any, session: AgentSession) -> Any:
    """Some options are a value, or a function of the session that gives it."""
    return option(session) if callable(option) else option


def _source(message: Message) -> str | None:
    """The provider that has put it into the thread."""
    source: str | None = message.additional_properties.get("_attribution", {}).get("source_id")
    return source


def _plain(message: Message, maker: str = "") -> Json:
    """In a shape that memory reads. It and each of its blocks keep their `original`."""
    blocks = [_block(content, maker) | {"original": content} for content in message.contents]
    role = str(message.role)
    return {"role": role, "id": message.message_id, "content": blocks, "original": message}


def _block(content: Content, maker: str) -> Json:
    """`maker` names the client's package, which tells whose reasoning it is."""
    match content.type:
        case "text":
            return {"type": "text", "text": content.text}
        case "text_reasoning":
            thought = {"reasoning": content.text, "signature": content.protected_data}
            return {"type": "reasoning", "provider_name": maker, **thought}
        case "function_call":
            call = {"id": content.call_id, "name": content.name, "input": content.arguments}
            return {"type": "tool_use", **call}
        case "function_result":
            return {"type": "tool_result", "id": content.call_id, "content": content.result}
    return {"type": "image" if content.type in ("data", "uri") else "other"}


def _restored(plain: Json, call: ChatContext) -> Message:
    """The framework's own message, or a copy of it if memory has changed anything."""
    original: Message = plain["original"]
    contents = [_content(block) for block in plain["content"]]
    if list(map(id, contents)) == list(map(id, original.contents)):
        return original
    changed = copy.copy(original)
    changed.contents = contents
    return call.record_message_replacement(changed, original)  # for the framework's compaction


def _content(block: Json) -> Content:
    original: Content | None = block.get("original")
    if original is not None and block.get("text", original.text) == original.text:
        return original
    return Content.from_text(block["text"])
