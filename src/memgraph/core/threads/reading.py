"""A host's messages, each as no more than a role, its words and its ids."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from memgraph.core import intake
from memgraph.core.errors import InputError
from memgraph.core.intake import talk
from memgraph.core.records import Role
from memgraph.core.settings import BYTES_PER_TOKEN

PICTURE_TOKENS = 1500
_PRECEDENCE = ("user", "assistant", "tool", "system")  # of a message that has several speakers


class Said(NamedTuple):
    """One of the host's messages. It is only read, and so is held to no limit."""

    role: Role  # "user" only if it has a request, and not just what a tool returned
    text: str
    id: str
    parts: Sequence[str]  # the ids and the texts under which a store may hold it
    unpacked: bool = False  # it is more than plain text, and may have memory's output in it
    answers_a_call: bool = False
    unread: int = 0  # tokens that a model is sent beside its text, for thinking or pictures


def read(messages: Sequence[Any]) -> list[Said]:
    return [_read(message, position) for position, message in enumerate(messages, 1)]


def outline(messages: Sequence[Any]) -> tuple[str, ...]:
    """A text for each that changes when its words do. Most need not be read for that."""
    texts = []
    for position, message in enumerate(messages, 1):
        fields = message if isinstance(message, dict) else getattr(message, "__dict__", {})
        content = fields.get("content")
        if not isinstance(content, str):
            content = _read(message, position).text
        texts.append(content)
    return tuple(texts)


def requests(thread: Sequence[Said]) -> list[int]:
    """The places at which turns begin."""
    return [place for place, said in enumerate(thread) if said.role == "user"]


def in_prompt(thread: Sequence[Said]) -> list[str]:
    return [part for said in thread if said.role != "system" for part in said.parts]


def _read(message: Any, position: int) -> Said:
    try:
        return _simple(message) or _unpacked(message)
    except InputError as error:
        cause = str(error).removeprefix("Message 1: ")
        raise InputError(f"Message {position}: {cause}", f"messages.{position - 1}") from None


def _simple(message: Any) -> Said | None:
    """Plain text with a role, read with no ado, since a long thread comes whole on every turn."""
    fields = message if isinstance(message, dict) else getattr(message, "__dict__", {})
    text, name = fields.get("content"), fields.get("role") or fields.get("type")
    role = intake.ROLES.get(name) if isinstance(name, str) else None
    thought = None
    if role == "assistant" and isinstance(text, list):
        thought, text = _thought_and_text(text)
    if not (role and isinstance(text, str)) or fields.get("tool_calls") or "<" in text:
        return None
    if role == "user" and (fields.get("additional_kwargs") or talk.is_summary(text)):
        return None
    id = str(fields.get("id") or "")
    parts = (id, text) if id else (text,)
    if thought is None:
        return Said(role, text, id, parts)
    return Said(role, text, id, parts, unpacked=True, unread=len(thought) // BYTES_PER_TOKEN)


def _thought_and_text(blocks: list[Any]) -> tuple[str | None, Any]:
    """Of a reply in the shape that a model which thinks gives to nearly all of them."""
    match blocks:
        case [{"type": "thinking", "thinking": str(thought)}, {"type": "text", "text": text}]:
            return thought, text
    return None, blocks


def _unpacked(message: Any) -> Said:
    found = [
        (intake.role_of(own), intake.said(own), own.get("id")) for own in intake.plain([message])
    ]
    roles = [role for role, _, _ in found]
    # One that holds nothing, as an item of reasoning does, is part of a reply.
    role: Role = min(roles, key=_PRECEDENCE.index, default="assistant")
    text = "\n".join(words for own, words, _ in found if own == role)
    parts = [str(part) for _, words, id in found for part in (id, words) if part]
    others = sum(len(words) for own, words, _ in found if own != role) // BYTES_PER_TOKEN
    id = str(found[0][2] or "") if found else ""
    return Said(role, text, id, parts, True, "tool" in roles, others + _unread(message))


def _unread(message: Any) -> int:
    content = (
        message.get("content") if isinstance(message, dict) else getattr(message, "content", None)
    )
    blocks = [own for own in content if isinstance(own, dict)] if isinstance(content, list) else []
    thought = sum(len(str(own.get("thinking") or own.get("reasoning") or "")) for own in blocks)
    pictures = sum("image" in str(own.get("type")) for own in blocks)
    return thought // BYTES_PER_TOKEN + PICTURE_TOKENS * pictures
