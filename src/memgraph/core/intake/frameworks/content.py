"""Messages that hold tool calls among their content: Anthropic, Bedrock, Gemini and Vercel's."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from memgraph.core.intake.blocks import is_result
from memgraph.core.intake.frameworks.objects import as_data

Fields = Mapping[str, Any]

# As with results, Bedrock and Gemini name a block by its key, and the others by its `type`.
_CALL_KEYS = ("toolUse", "functionCall", "function_call")
_CALL_TYPES = ("tool_use", "server_tool_use", "mcp_tool_use", "tool-call")
# Gemini's and Bedrock's blocks that hold no words. They have no `type` to be known by.
_WORDLESS_KEYS = frozenset(
    "inlineData inline_data fileData file_data thoughtSignature thought_signature "
    "image video reasoningContent cachePoint".split()
)


def apart(message: Fields) -> Iterator[Fields]:
    """A reply's parts, each under an id of its own, if it is a Vercel `UIMessage`.

    Such a reply comes again under its one id whenever it has gained a part.
    """
    parts, id = message.get("parts"), message.get("id")
    is_a_reply = id and message.get("role") == "assistant" and "content" not in message
    said = list(filter(_is_said, parts)) if is_a_reply and isinstance(parts, list) else []
    if not said:
        yield message
    for number, part in enumerate(said):
        yield {**message, "id": f"{id}-{number}" if number else id, "parts": [part]}


def _is_said(part: object) -> bool:
    return isinstance(part, Mapping) and (part.get("type") == "text" or "toolCallId" in part)


def read(message: Fields) -> Iterator[Fields]:
    """The message with its calls in `tool_calls`, cut wherever a tool answered within it."""
    if "content" not in message and "parts" in message:
        role = message.get("role") or "user"  # Gemini's default
        message = {**message, "role": role, "content": message["parts"]}
    if not isinstance(message.get("content"), list):
        yield message
        return
    blocks: list[object] = []
    for block in message["content"]:
        blocks += _blocks(as_data(block))
    # LangChain has each call in both places.
    if message.get("tool_calls") or not any(map(_call, blocks)):
        yield {**message, "content": blocks}
        return
    for _, adjacent in groupby(blocks, key=is_result):
        run = list(adjacent)
        yield {
            **message,
            "content": [block for block in run if not _call(block)],
            "tool_calls": list(filter(None, map(_call, run))),
        }


def _blocks(block: object) -> Iterator[object]:
    """Nothing for reasoning, and a call and a result for a block that holds both."""
    if not isinstance(block, Mapping):
        yield block
    elif block.get("type") == "reasoning" or block.get("thought"):
        return
    elif "toolCallId" in block and "state" in block:
        yield from _invocation(block)
    elif code := block.get("executableCode") or block.get("executable_code"):
        yield {"functionCall": {"name": "code_execution", "args": code}}
    elif ran := block.get("codeExecutionResult") or block.get("code_execution_result"):
        yield {"functionResponse": {"name": "code_execution", "response": ran}}
    elif _call(block) or is_result(block) or block.get("text") or _WORDLESS_KEYS.isdisjoint(block):
        yield block


def _invocation(part: Fields) -> Iterator[Fields]:
    """A tool's part of a Vercel `UIMessage`."""
    name = part.get("toolName") or str(part.get("type")).removeprefix("tool-")
    tool = {"toolName": name, "toolCallId": part["toolCallId"]}
    yield {**tool, "type": "tool-call", "input": part.get("input")}
    if part["state"] == "output-available":
        yield {**tool, "type": "tool-result", "output": part.get("output")}
    elif part["state"] == "output-error":
        yield {**tool, "type": "tool-result", "output": part.get("errorText"), "is_error": True}


def _call(block: object) -> Fields | None:
    """The call that a block makes, as an entry of `tool_calls`, if it makes one."""
    if not isinstance(block, Mapping):
        return None
    if block.get("type") in _CALL_TYPES:
        return _plain_call(block)
    for key in _CALL_KEYS:
        if isinstance(block.get(key), Mapping):
            return _plain_call(block[key])
    return None


def _plain_call(call: Fields) -> Fields:
    return {
        "id": call.get("id") or call.get("toolCallId") or call.get("toolUseId"),
        "name": call.get("name") or call.get("toolName") or "tool",
        "args": call.get("input") or call.get("args") or {},
    }
