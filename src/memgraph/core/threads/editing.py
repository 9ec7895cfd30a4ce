"""Copies of a host's messages, with a text added or thinking left out, each in its own shape."""

import copy
import dataclasses
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from memgraph.core.intake.talk import without_memory

_BODIES = ("content", "parts")


def extended(message: Any, text: str) -> Any:
    """With the text after its own content, in place of any that memory has put there before."""
    if isinstance(message, str):
        return _joined(message, text)
    if isinstance(message, tuple):
        role, content = message
        return role, _extended(content, text, "content")
    name = _body(message)
    return _with(message, name, _extended(_get(message, name), text, name)) if name else message


def without_thinking(message: Any) -> Any:
    """Claude binds its thinking to all that came before, and refuses it once that has changed.

    Other providers' reasoning stays, since they need it back beside a tool call.
    """
    name = _body(message)
    if not name or not isinstance(blocks := _get(message, name), list):
        return message
    kept = [block for block in blocks if not _is_bound(block, message)]
    if len(kept) == len(blocks):
        return message
    is_empty = not (kept or _get(message, "tool_calls"))  # which no provider takes
    return _with(message, name, [{"type": "text", "text": "…"}] if is_empty else kept)


def _joined(own: str, text: str) -> str:
    return "\n\n".join(filter(None, [without_memory(own), text]))


def _extended(content: Any, text: str, name: str) -> Any:
    if not isinstance(content, list | tuple):
        return _joined(content or "", text)
    # Pydantic AI has the user's words in a part of their own.
    if prompts := [own for own in content if _get(own, "part_kind") == "user-prompt"]:
        return [extended(own, text) if own is prompts[-1] else own for own in content]
    blocks = [block for own in content if (block := _without_memory(own)) is not None]
    return [*blocks, _block(text, content, name)] if text else blocks


def _without_memory(block: Any) -> Any:
    text = block if isinstance(block, str) else _get(block, "text")
    if not isinstance(text, str) or (rest := without_memory(text)) == text:
        return block
    if not rest:
        return None
    return rest if isinstance(block, str) else _with(block, "text", rest)


def _block(text: str, beside: Any, name: str) -> Any:
    """A block of text, as those beside it would have it."""
    if not all(isinstance(own, Mapping) for own in beside):
        # Gemini's SDK has objects for its parts. Whoever else has any takes a plain string too.
        return type(beside[0])(text=text) if name == "parts" else text
    types = [str(own["type"]) for own in beside if "type" in own]
    if beside and not types:  # Gemini and Bedrock
        return {"text": text}
    is_responses_api = any(own.startswith("input_") for own in types)
    return {"type": "input_text" if is_responses_api else "text", "text": text}


def _is_bound(block: Any, message: Any) -> bool:
    kind = _get(block, "type") or _get(block, "part_kind")
    if kind in ("redacted_thinking", "reasoning_content") or _get(block, "reasoningContent"):
        return True  # the last two are Bedrock's
    if kind == "non_standard":  # LangChain's wrapper
        return _is_bound(_get(block, "value"), message)
    maker = (
        _get(block, "provider_name")
        or _get(block, "providerOptions")
        or _get(block, "providerMetadata")
        or _get(_get(message, "response_metadata"), "model_provider")
    )
    is_claudes = any(name in str(maker) for name in ("anthropic", "bedrock"))
    if kind == "thinking":
        return is_claudes or not maker
    return kind == "reasoning" and is_claudes


def _body(message: Any) -> str | None:
    has = message.__contains__ if isinstance(message, Mapping) else lambda n: hasattr(message, n)
    return next(filter(has, _BODIES), None)


def _get(holder: Any, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def _with(holder: Any, name: str, value: Any) -> Any:
    if isinstance(holder, Mapping):
        return {**holder, name: value}
    if isinstance(holder, BaseModel):
        return holder.model_copy(update={name: value})
    if dataclasses.is_dataclass(holder) and not isinstance(holder, type):
        return dataclasses.replace(holder, **{name: value})
    other = copy.copy(holder)
    setattr(other, name, value)
    return other
