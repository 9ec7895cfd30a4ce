"""Copies of a host's messages, with a text added or thinking left out, each in its own shape."""

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from memgraph.core.intake.talk import without_memory

_BODIES = ("content", "parts")
_SIGNATURES = ("signature", "redactedContent", "redacted_content", "redactedData")


def extended(message: Any, text: str) -> Any:
    """With the text after its own content, in place of any that memory has put there before."""
    if isinstance(message, str):
        return _joined(message, text)
    if isinstance(message, tuple):
        role, content = message
        return role, _extended(content, text, "content")
    if not (name := _body(message)):
        return message
    # Within a part of Pydantic AI's, text is a plain string, whatever stands beside it.
    holder = "prompt" if _get(message, "part_kind") else name
    return _with(message, name, _extended(_get(message, name), text, holder))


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
    # No provider takes an empty message, but Pydantic AI leaves one out by itself.
    if not (kept or _get(message, "tool_calls") or _get(blocks[0], "part_kind")):
        kept = [_block("…", blocks, name)]
    return _with(message, name, kept)


def _joined(own: str, text: str) -> str:
    return "\n\n".join(filter(None, [without_memory(own), text]))


def _extended(content: Any, text: str, name: str) -> Any:
    if isinstance(content, Mapping):  # one block, in place of a list
        content = [content]
    if not isinstance(content, list | tuple):
        return _joined(content or "", text)
    # Pydantic AI has the words of the user, and of the system, in parts of their own.
    for kind in ("user-prompt", "system-prompt"):
        if prompts := [own for own in content if _get(own, "part_kind") == kind]:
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


def _block(text: str, beside: Sequence[Any], name: str) -> Any:
    """A block of text, as those beside it would have it."""
    if name == "prompt" or any(isinstance(own, str) for own in beside):
        return text
    if types := [str(kind) for own in beside if (kind := _get(own, "type"))]:
        is_responses_api = any(own.startswith("input_") for own in types)
        return {"type": "input_text" if is_responses_api else "text", "text": text}
    if beside and isinstance(beside[0], BaseModel):  # a `Part` of Gemini's SDK
        return type(beside[0])(text=text)
    return {"text": text} if beside else {"type": "text", "text": text}  # Gemini's and Bedrock's


def _is_bound(block: Any, message: Any) -> bool:
    kind = _get(block, "type") or _get(block, "part_kind")
    if kind == "non_standard":  # LangChain's wrapper
        return _is_bound(_get(block, "value"), message)
    if converse := _get(block, "reasoningContent") or _get(block, "reasoning_content"):
        return _is_signed(converse)
    if kind not in ("thinking", "reasoning"):
        return bool(kind == "redacted_thinking")
    maker = (
        _get(block, "provider_name")
        or _get(block, "providerOptions")
        or _get(block, "providerMetadata")
        or _get(_get(message, "response_metadata"), "model_provider")
    )
    if not maker:  # Anthropic's own block; Mistral's has the same type, and holds a list
        return isinstance(_get(block, "thinking"), str)
    names = str(list(maker) if isinstance(maker, Mapping) else maker).lower()
    return "anthropic" in names or ("bedrock" in names and _is_signed(block))


def _is_signed(value: Any) -> bool:
    """Bedrock serves many models that reason, and Claude is the one that signs."""
    if not isinstance(value, Mapping):
        return bool(_get(value, "signature"))
    return any(map(value.get, _SIGNATURES)) or any(map(_is_signed, value.values()))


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
