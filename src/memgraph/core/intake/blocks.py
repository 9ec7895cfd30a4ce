"""A message's content, in any provider's blocks. A tool's result is told from the user's words."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from memgraph.core.errors import InputError
from memgraph.core.settings import MAX_DEPTH

# Bedrock and Gemini name a block by its one key, and the others by its `type`.
_RESULT_KEYS = ("toolResult", "functionResponse", "function_response")
_RESULT_TYPES = ("tool_result", "tool-result", "tool-return", "call_output", "function_response")
_DOCUMENT_TYPES = ("document", "text-plain", "search_result")
_CALL_IDS = ("tool_use_id", "toolUseId", "toolCallId", "call_id", "id")
_MEDIA_TYPES = (
    *("base64", "image", "url", "file"),
    *("input_image", "input_file", "computer_screenshot"),  # OpenAI's
    *("media", "image-data", "file-data"),  # Vercel's
)
_TEXT_TYPES = ("text", "json", "input_text")
_ERROR_TYPES = ("error-text", "error-json")
_PAYLOADS = ("content", "output", "result", "response", "text", "json", "value", "data", "source")


def is_result(block: object) -> bool:
    """What a tool returned, or a document. Providers put both inside the user's turn."""
    if not isinstance(block, Mapping):
        return False
    kind = str(block.get("type"))
    return kind.endswith(_RESULT_TYPES) or kind in _DOCUMENT_TYPES or _keyed(block) is not None


def by_speaker(fields: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """The message, with each tool's result in it as a message of its own, before the rest."""
    content = fields.get("content")
    blocks: list[Any] = content if isinstance(content, list) else [content]
    results = [block for block in blocks if is_result(block)]
    if not results:
        yield fields
        return
    rest = [block for block in blocks if not is_result(block)]
    has_words = bool(flatten(rest).strip() or fields.get("tool_calls"))
    for number, block in enumerate(results, 1):
        # The message's id stays with its own words or, if it has none, with its first result.
        id = fields.get("id")
        if id and (has_words or number > 1):
            id = f"{id}:{number}"
        yield {**fields, **_tool_message(block), "id": id}
    if has_words:
        yield {**fields, "content": rest}


def _tool_message(block: Mapping[str, Any]) -> dict[str, Any]:
    result = _keyed(block) or block
    name = result.get("name") or result.get("toolName")
    if block.get("type") in _DOCUMENT_TYPES:
        # A file's name is its uploader's choice, and must not pass for a trusted tool's.
        name = None
    return {
        "role": "tool",
        "name": name,
        "content": _result_text(result),
        "tool_calls": None,
        "tool_call_id": first_given(result, _CALL_IDS),
        "status": "error" if _failed(result) else result.get("status"),
    }


def first_given(fields: Mapping[str, Any], keys: Iterable[str]) -> Any:
    """The first value that is not empty, where providers have several names for one thing."""
    return next((fields[key] for key in keys if fields.get(key)), None)


def flatten(content: object, depth: int = 0) -> str:
    """The text of a string or of content blocks; images, audio and reasoning are not kept."""
    if isinstance(content, str):
        return content
    if depth > MAX_DEPTH:
        raise InputError(f"content is nested deeper than the limit of {MAX_DEPTH} levels.")
    if isinstance(content, list):
        return "\n".join(filter(None, (flatten(block, depth + 1) for block in content)))
    if isinstance(content, Mapping) and is_result(content):
        return _result_text(_keyed(content) or content, depth + 1)
    if isinstance(content, Mapping) and ("type" in content or "text" in content):
        return flatten(content.get("text") or "", depth + 1)
    raise InputError(f"content must be text or a list of blocks, not {type(content).__name__}.")


def _keyed(block: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """The result inside a block that is named by its key."""
    found = (block.get(key) for key in _RESULT_KEYS)
    return next((inner for inner in found if isinstance(inner, Mapping)), None)


def _failed(result: Mapping[str, Any]) -> bool:
    output = result.get("output")
    says_so = isinstance(output, Mapping) and output.get("type") in _ERROR_TYPES
    return says_so or bool(result.get("is_error"))


def _result_text(block: Mapping[str, Any], depth: int = 0) -> str:
    """Blocks give their text, and any other data its JSON."""
    if depth > MAX_DEPTH:
        raise InputError(f"content is nested deeper than the limit of {MAX_DEPTH} levels.")
    if block.get("type") in _MEDIA_TYPES:
        return ""
    payload = next((block[key] for key in _PAYLOADS if block.get(key) is not None), "")
    texts = []
    for part in payload if isinstance(payload, list) else [payload]:
        if isinstance(part, str):
            texts.append(part)
        elif isinstance(part, Mapping) and _is_block(part):
            texts.append(_result_text(part, depth + 1))
        elif isinstance(part, Mapping):
            # Anthropic's web search returns each page as kilobytes that only it can read.
            texts.append(as_json({k: v for k, v in part.items() if k != "encrypted_content"}))
        else:
            texts.append(as_json(part))
    return "\n".join(filter(None, texts))


def _is_block(value: Mapping[str, Any]) -> bool:
    """As opposed to a tool's own data, which may have any keys."""
    wraps = len(value) == 1 and not value.keys().isdisjoint(("text", "json"))
    lists_blocks = value.get("type") == "content" and "value" in value  # Vercel's
    return wraps or lists_blocks or value.get("type") in _TEXT_TYPES + _ERROR_TYPES + _MEDIA_TYPES


def as_json(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, default=str)
    except RecursionError:
        raise InputError("A tool's data is nested too deep to be written as JSON.") from None
    except (TypeError, ValueError) as error:
        raise InputError(f"A tool's data cannot be written as JSON: {error}.") from None
