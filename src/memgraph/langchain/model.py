"""A chat model with memory, for a hand-built graph."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import suppress
from dataclasses import fields
from typing import Any, Self

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, message_chunk_to_message
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable, RunnableConfig, ensure_config
from langchain_core.runnables.config import set_config_context
from langgraph.runtime import get_runtime
from pydantic import SkipValidation

from memgraph.core import intake
from memgraph.core.errors import InputError
from memgraph.core.records import Record
from memgraph.langchain import host, origins, talk
from memgraph.langchain.keeper import Caller, Keeper, Prompt
from memgraph.memory import Memory


def with_memory(model: Runnable[Any, Any], memory: Memory, **options: Any) -> BaseChatModel:
    """Give a chat model memory, as `MemoryMiddleware` gives it to an agent.

    Each call stores what is new in its messages, sends them with memory in place, and stores the
    reply. Nothing of memory's enters the graph's state. It can bind tools and stream.

    Args:
        model: A LangChain chat model, with or without tools bound.
        memory: The memory to read and write.
        **options: Any option of `MemoryMiddleware`, such as `user_id`.

    Returns:
        The model with memory. Call it with the whole thread, as far as the model should see it.

    Raises:
        InputError: An option is unknown.

    Example:
        >>> model = with_memory(init_chat_model("openai:gpt-4.1-mini"), memory).bind_tools(tools)
        >>> builder.add_node("reply", lambda state: {"messages": model.invoke(state["messages"])})
    """
    known = [own.name for own in fields(Keeper) if own.name != "memory"]
    if unknown := options.keys() - set(known):
        raise InputError(f"Unknown option {min(unknown)!r:.60}. Use: {', '.join(known)}.")
    profile = getattr(model, "profile", None)
    return ModelWithMemory(inner=model, keeper=Keeper(memory, **options), profile=profile)


class _Call:
    """One call to the model, from its prompt to its reply."""

    def __init__(
        self, model: "ModelWithMemory", thread: list[BaseMessage], config: RunnableConfig | None
    ) -> None:
        self._keeper: Keeper = model.keeper
        self._thread, self._config = thread, ensure_config(config)
        with set_config_context(self._config) as context:
            self.prompt = context.run(self._begin, model)

    def end(self, reply: object) -> None:
        """A structured reply is data for the graph, and no part of the talk."""
        if isinstance(reply, AIMessage):
            self.prompt.answered_by(reply)
            with set_config_context(self._config) as context:
                context.run(self._end, message_chunk_to_message(reply))

    def _begin(self, model: "ModelWithMemory") -> Prompt:
        keeper, runtime, run = self._keeper, None, origins.current()
        with suppress(RuntimeError, KeyError):  # outside any graph
            runtime = get_runtime()
        # A resumed run has no context, but its thread's messages are stored under their user.
        lost = run and run.is_resumed and getattr(runtime, "context", None) is None
        earlier = self._stored_as() if lost else None
        user = host.find_user(keeper.user_id, runtime, earlier.user_id if earlier else None)
        scope = host.find_scope(keeper.scope, runtime, earlier and {"memory_scope": earlier.scope})
        also = () if earlier and callable(keeper.also) else host.find_also(keeper.also, runtime)
        self._caller = Caller(user, scope, "|".join(host.nodes()), model.can_erase)
        keeper.hear(self._caller, self._thread, awaits_reply=True)
        return keeper.prompt(self._caller, self._thread, intake.several(also), model)

    def _stored_as(self) -> Record | None:
        ids = [own.id for own in self._thread if own.type == "human" and own.id]
        return self._keeper.memory.views.message(host.session_id(), ids[-2:])

    def _end(self, reply: BaseMessage) -> None:
        thread = [*self._thread, reply]
        self._keeper.hear(self._caller, thread, awaits_reply=False)
        if not getattr(reply, "tool_calls", None):
            self._keeper.finish(self._caller, thread[talk.newest_request(thread) or 0 :])


class ModelWithMemory(BaseChatModel):
    """It has no run of its own, so a graph's stream gets each of the model's tokens once."""

    inner: SkipValidation[Runnable[Any, Any]]
    keeper: SkipValidation[Any]
    can_erase: bool = False

    @property
    def _llm_type(self) -> str:
        return "memgraph"

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> Self:
        names = {getattr(tool, "name", None) for tool in tools}
        inner = self.inner.bind_tools(tools, **options)  # type: ignore[attr-defined]
        return self.model_copy(update={"inner": inner, "can_erase": talk.FORGET in names})

    def with_structured_output(self, schema: Any, **options: Any) -> Runnable[Any, Any]:
        inner = self.inner.with_structured_output(schema, **options)  # type: ignore[attr-defined]
        return self.model_copy(update={"inner": inner})

    def invoke(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **options: Any
    ) -> Any:
        call = self._call(input, config)
        call.end(reply := self.inner.invoke(call.prompt.messages, config, **options))
        return reply

    async def ainvoke(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **options: Any
    ) -> Any:
        call = await asyncio.to_thread(self._call, input, config)
        reply = await self.inner.ainvoke(call.prompt.messages, config, **options)
        await asyncio.to_thread(call.end, reply)
        return reply

    def stream(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **options: Any
    ) -> Iterator[Any]:
        call, chunks = self._call(input, config), []
        for chunk in self.inner.stream(call.prompt.messages, config, **options):
            chunks.append(call.prompt.answered_by(chunk))
            yield chunk
        call.end(_whole(chunks))

    async def astream(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **options: Any
    ) -> AsyncIterator[Any]:
        call, chunks = await asyncio.to_thread(self._call, input, config), []
        async for chunk in self.inner.astream(call.prompt.messages, config, **options):
            chunks.append(call.prompt.answered_by(chunk))
            yield chunk
        await asyncio.to_thread(call.end, _whole(chunks))

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **options: Any,
    ) -> ChatResult:
        reply = self.invoke(messages, stop=stop, **options)
        return ChatResult(generations=[ChatGeneration(message=reply)])

    def _call(self, input: LanguageModelInput, config: RunnableConfig | None) -> _Call:
        return _Call(self, self._convert_input(input).to_messages(), config)


def _whole(chunks: list[Any]) -> object:
    first, *rest = chunks or [None]
    return first + rest if rest and isinstance(first, AIMessage) else first
