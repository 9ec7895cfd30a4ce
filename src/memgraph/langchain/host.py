"""Reading a LangGraph host: whose run this is, and what its messages mean to memory."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage
from langgraph.config import get_config

from memgraph import intake
from memgraph.errors import InputError
from memgraph.settings import MAX_NAME, MAX_TEXT
from memgraph.turns import Said

UserId = str | Callable[[Any], str | None] | None

_ROLES = {"human": "user", "ai": "assistant", "tool": "tool"}


def configured(name: str) -> Any:
    with suppress(RuntimeError):  # outside any run
        return get_config().get("configurable", {}).get(name)
    return None


def find_user(given: UserId, runtime: Any, earlier: str | None = None) -> str:
    """From the argument, the run's context or its config. There is no default to fall into."""
    context = getattr(runtime, "context", None)
    if given is not None:
        # A callable may expect a context, which a resumed run does not have.
        found = (
            given
            if not callable(given)
            else earlier
            if earlier and context is None
            else given(runtime)
        )
    else:
        found = (
            context.get("user_id")
            if isinstance(context, Mapping)
            else getattr(context, "user_id", None)
        )
        found = configured("user_id") if found is None else found
    if found is None and earlier is None:
        raise InputError(
            "memgraph needs to know whose memory this is. Pass context={'user_id': ...} or "
            "config={'configurable': {'user_id': ...}} with the run, or set user_id=."
        )
    return intake.identifier(earlier if found is None else found, "user_id")


def session_id() -> str | None:
    thread = configured("thread_id")
    return None if thread is None else str(thread)


def spoken(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Without system prompts, summaries, and what memory's own tools returned."""
    return [
        message
        for message in messages
        if message.type in _ROLES
        and message.additional_kwargs.get("lc_source") != "summarization"
        and not (isinstance(message, ToolMessage) and (message.name or "").startswith("memory_"))
    ]


def stable_id(message: BaseMessage) -> str | None:
    """A tool's result has no id until the graph gives it one, but its call has."""
    found = f"tool:{message.tool_call_id}" if isinstance(message, ToolMessage) else message.id
    return hashlib.sha256(found.encode()).hexdigest() if found and len(found) > MAX_NAME else found


def thread(messages: Sequence[BaseMessage]) -> list[Said]:
    return [Said(stable_id(m), _ROLES[m.type], str(m.text)) for m in spoken(messages)]


def storable(message: BaseMessage) -> list[dict[str, Any]]:
    """The message as `add` takes it; in several parts if it is over the limit for one."""
    fields = dict(intake.message_fields(message))
    calls = [
        call for call in fields.pop("tool_calls") or () if not call["name"].startswith("memory_")
    ]
    text = intake.said({"content": fields["content"], "tool_calls": calls})
    base = stable_id(message)
    return [
        fields
        | {
            "content": text[start : start + MAX_TEXT],
            "id": f"{base}+{start}" if base and start else base,
        }
        for start in range(0, len(text), MAX_TEXT)
    ]
