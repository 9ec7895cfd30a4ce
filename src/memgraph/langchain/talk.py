"""A LangChain thread's messages as they are to be stored, each as whoever really said it."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage

from memgraph.core import intake
from memgraph.core.settings import MAX_NAME
from memgraph.langchain import host, origins

FORGET, REMEMBER = "memory_forget", "memory_remember"
RELAYED = "relayed"  # the `via` of what an agent has said in the user's turn
ROOM_FOR_SUFFIXES = 32  # characters of an id


def storable(messages: Sequence[BaseMessage], via: str) -> list[dict[str, Any]]:
    """`via` names the part of the graph that passes them on."""
    run = origins.current()
    stored: list[dict[str, Any]] = []
    for message in without_replies_to_erasures(messages):
        fields = {**intake.message_fields(message), "id": stable_id(message), "via": via}
        for part in intake.by_speaker(fields):
            is_request = intake.role_of(part) == "user"
            stored += _credited(message, dict(part), run) if is_request else [dict(part)]
    return stored


def _credited(
    message: BaseMessage, part: dict[str, Any], run: origins.Run | None
) -> Iterator[dict[str, Any]]:
    if run.may_be_a_persons(message) if run else len(host.nodes()) == 1:
        if run and run.has_brought(message.text, message.id):
            run.heard = True
        yield part
        return
    if run and (words := run.brought.quoted_in(message.text)) and not (run.heard and part["id"]):
        yield {**part, "content": words, "id": part["id"] and f"{part['id']}:asked"}
        if not part["id"]:  # a prompt that a node made for one call is no part of the thread
            return
    yield {**part, "role": "assistant", "via": RELAYED}


def without_replies_to_erasures(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Until the user speaks again: "I have forgotten your gout" would bring it back."""
    kept, after_erasure = [], False
    for message in messages:
        after_erasure = message.type != "human" and (after_erasure or erased_something([message]))
        if not (after_erasure and message.type == "ai"):
            kept.append(message)
    return kept


def erased_something(messages: Sequence[BaseMessage]) -> bool:
    return any(
        isinstance(message, ToolMessage) and message.name == FORGET and message.status != "error"
        for message in messages
    )


def newest_request(messages: Sequence[BaseMessage]) -> int | None:
    """The place of the last message in the user's turn that is more than a tool's result."""
    for place in reversed(range(len(messages))):
        if messages[place].type == "human":
            parts = intake.by_speaker({"role": "user", "content": messages[place].content})
            if any(part["role"] == "user" for part in parts):
                return place
    return None


def stable_id(message: BaseMessage) -> str | None:
    """A tool's result has no id until the graph gives it one, but its call has."""
    found = f"tool:{message.tool_call_id}" if isinstance(message, ToolMessage) else message.id
    if found and len(found) > MAX_NAME - ROOM_FOR_SUFFIXES:
        return hashlib.sha256(found.encode()).hexdigest()
    return found
