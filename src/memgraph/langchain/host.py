"""Reading a LangGraph host: whose run this is, and what its messages mean to memory."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage
from langchain_core.runnables import RunnableLambda
from langgraph.config import get_config

from memgraph.core import intake
from memgraph.core.errors import InputError
from memgraph.core.results import Turn
from memgraph.core.settings import MAX_NAME, MAX_TEXT
from memgraph.memory import Memory

# Each is a value, or a function of the runtime that gives it.
UserId = str | Callable[[Any], str | None] | None
Also = Sequence[str] | Callable[[Any], Sequence[str]]
Scope = str | Callable[[Any], str | None] | None

FORGET = "memory_forget"
_OWN_TOOLS = "memory_"  # how the names of memory's own tools start

_ROLES = {"human": "user", "ai": "assistant", "tool": "tool"}


def configured(name: str) -> Any:
    """A value from the running graph's `config["configurable"]`."""
    with suppress(RuntimeError):  # outside any run
        return get_config().get("configurable", {}).get(name)
    return None


def find_user(given: UserId, runtime: Any, earlier: str | None = None) -> str:
    """From the argument, the run's context or its config. There is no default to fall into.

    `earlier` is the user with whom the turn began, for a run that has been resumed.
    """
    context = getattr(runtime, "context", None)
    if given is None:
        found = _user_in(context)
    elif not callable(given):
        found = given
    elif earlier and context is None:  # the function may expect a context, which a resume lacks
        found = earlier
    else:
        found = given(runtime)

    if found is None:
        found = earlier
    if found is None:
        raise InputError(
            "memgraph needs to know whose memory this is. Pass context={'user_id': ...} or "
            "config={'configurable': {'user_id': ...}} with the run, or set user_id=."
        )
    return intake.identifier(found, "user_id")


def _user_in(context: Any) -> Any:
    """The `user_id` of a context, which is a dict or an object, or else that of the config."""
    if isinstance(context, Mapping):
        found = context.get("user_id")
    else:
        found = getattr(context, "user_id", None)
    return configured("user_id") if found is None else found


def find_also(given: Also, runtime: Any) -> Sequence[str]:
    return given(runtime) if callable(given) else given


def find_scope(given: Scope, runtime: Any, state: Any = None) -> str | None:
    """From the argument, or else as the middleware found it when the turn began."""
    # A function may expect a context, which a resumed run does not have.
    resumed = callable(given) and getattr(runtime, "context", None) is None
    noted = isinstance(state, Mapping) and "memory_scope" in state
    if noted and (given is None or resumed):
        found = state["memory_scope"]
    elif callable(given):
        found = given(runtime)
    else:
        found = given
    return intake.optional_identifier(found, "scope")


def session_id() -> str | None:
    thread = configured("thread_id")
    return None if thread is None else str(thread)


def is_delegated() -> bool:
    """The run is inside another agent's tool call, so its task is that agent's words."""
    outer_nodes = str(configured("checkpoint_ns") or "").split("|")[:-1]
    return any(node.partition(":")[0] == "tools" for node in outer_nodes)


def newest_request(messages: Sequence[BaseMessage]) -> int | None:
    """The place of the last message in the user's turn that is more than a tool's result."""
    for place in reversed(range(len(messages))):
        if messages[place].type == "human" and not _only_results(messages[place]):
            return place
    return None


def _only_results(message: BaseMessage) -> bool:
    parts = intake.by_speaker({"role": "user", "content": message.content})
    return all(part["role"] == "tool" for part in parts)


def spoken(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Without system prompts, summaries, and what memory's own tools returned.

    The reply to an erasure is left out too: "I have forgotten your gout" would bring it back.
    """
    kept = []
    after_erasure = False  # from an erasure until the user speaks again
    for message in messages:
        if erased_something([message]):
            after_erasure = True
        elif message.type == "human":
            after_erasure = False

        is_summary = message.additional_kwargs.get("lc_source") == "summarization"
        if message.type not in _ROLES or is_summary or _is_own_result(message):
            continue
        if after_erasure and message.type == "ai":
            continue
        kept.append(message)
    return kept


def _is_own_result(message: BaseMessage) -> bool:
    return isinstance(message, ToolMessage) and (message.name or "").startswith(_OWN_TOOLS)


def erased_something(messages: Sequence[BaseMessage]) -> bool:
    return any(
        isinstance(message, ToolMessage) and message.name == FORGET and message.status != "error"
        for message in messages
    )


def summarised_away(history: Sequence[BaseMessage], state: Mapping[str, Any]) -> list[BaseMessage]:
    """What the run began with and has lost since, unless it may have been due for redaction."""
    if any(key.startswith("pii_") for key in state):  # LangChain's PIIMiddleware has been at work
        return []
    remaining = {message.id for message in state["messages"]}
    return [message for message in history if message.id not in remaining]


def stable_id(message: BaseMessage) -> str | None:
    """A tool's result has no id until the graph gives it one, but its call has."""
    found = f"tool:{message.tool_call_id}" if isinstance(message, ToolMessage) else message.id
    if found and len(found) > MAX_NAME:  # too long to be a record's id
        return hashlib.sha256(found.encode()).hexdigest()
    return found


def for_turn(memory: Memory, messages: Sequence[BaseMessage], **options: Any) -> Turn:
    """`Memory.for_turn`, as a run in LangChain's tracing."""
    thread = _all_parts(spoken(messages))
    turns: list[Turn] = []

    def recall(_: object) -> dict[str, Any]:
        """What this returns is what the tracing shows, so the whole turn leaves by `turns`."""
        turn = memory.for_turn(thread, session_id=session_id(), **options)
        turns.append(turn)
        return {"briefing": turn.briefing, "context": turn.context, "trace": turn.trace}

    RunnableLambda(recall, name="memgraph.for_turn").invoke(options)
    return turns[0]


def storable(messages: Sequence[BaseMessage]) -> list[dict[str, Any]]:
    """The messages as `add` takes them, each credited to whoever really said it."""
    parts = _all_parts(messages)
    if is_delegated():
        for part in parts:
            if part["role"] == "user":
                part["role"] = "assistant"
    return parts


def _all_parts(messages: Sequence[BaseMessage]) -> list[dict[str, Any]]:
    return [part for message in messages for part in _parts(message)]


def _parts(message: BaseMessage) -> Iterator[dict[str, Any]]:
    """One for each speaker in it, and more if the text is over the limit for one message."""
    given = {
        **intake.message_fields(message),
        "role": _ROLES[message.type],
        "id": stable_id(message),
    }
    for fields in intake.by_speaker(given):
        calls = fields["tool_calls"] or ()
        others_calls = [call for call in calls if not call["name"].startswith(_OWN_TOOLS)]
        text = intake.said({**fields, "tool_calls": others_calls})
        for start in range(0, len(text), MAX_TEXT):
            part = {**fields, "content": text[start : start + MAX_TEXT], "tool_calls": None}
            if start and part["id"]:  # the first piece keeps the message's own id
                part["id"] = f"{part['id']}+{start}"
            yield part
