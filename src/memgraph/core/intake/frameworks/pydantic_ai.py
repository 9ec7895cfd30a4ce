"""Pydantic AI's `ModelRequest` and `ModelResponse`, whose parts each name their own kind."""

from collections.abc import Iterator, Mapping
from datetime import UTC
from typing import Any

from memgraph.core.errors import InputError
from memgraph.core.intake.frameworks.objects import as_data
from memgraph.core.intake.times import moment

Fields = Mapping[str, Any]

_CALLS = ("tool-call", "builtin-tool-call")
_RESULTS = ("tool-return", "builtin-tool-return")


def is_message(fields: Fields) -> bool:
    return fields.get("kind") in ("request", "response") and isinstance(fields.get("parts"), list)


def read(message: Fields) -> Iterator[Fields]:
    """A request can hold the words of the system, the user and tools, so it becomes several."""
    parts = list(map(as_data, message["parts"]))
    if not all(isinstance(part, Mapping) and "part_kind" in part for part in parts):
        raise InputError("Each part of a Pydantic AI message needs its 'part_kind'.", "parts")
    if message["kind"] == "response":
        blocks = list(filter(None, map(_block, parts)))
        yield {"role": "assistant", "content": blocks, "timestamp": _seconds(message)}
        return
    for part in parts:
        if part["part_kind"] == "system-prompt":
            role, content = "system", part.get("content")
        elif part["part_kind"] == "user-prompt":
            role, content = "user", _words(part.get("content"))
        elif block := _block(part):
            role, content = str(part.get("speaker", "tool")), [block]
        else:
            continue
        yield {"role": role, "content": content, "timestamp": _seconds(part)}


def _block(part: Fields) -> Fields | None:
    """None for thinking, files, and what the library itself tells the model."""
    kind, tool = part["part_kind"], part.get("tool_name")
    named = {"toolName": tool, "toolCallId": part.get("tool_call_id")}
    if kind in ("text", "speech"):
        return {"type": "text", "text": part.get("content") or part.get("transcript")}
    if kind in _CALLS:
        return {**named, "type": "tool-call", "input": part.get("args")}
    if kind in _RESULTS or (kind == "retry-prompt" and tool):
        failed = kind == "retry-prompt" or part.get("outcome", "success") != "success"
        output = _without_files(part.get("content"))
        return {**named, "type": "tool-result", "output": output, "is_error": failed}
    return None


def _words(prompt: object) -> list[Any]:
    """A prompt is text, or a list of text, `TextContent` and files."""
    return [own.get("content", "") if isinstance(own, Mapping) else own for own in _pieces(prompt)]


def _without_files(output: object) -> list[Any]:
    return [piece for piece in _pieces(output) if not _is_file(piece)]


def _is_file(piece: object) -> bool:
    return isinstance(piece, Mapping) and piece.get("kind") == "binary"


def _pieces(content: object) -> list[Any]:
    several = content if isinstance(content, list | tuple) else [content]
    return [as_data(piece) for piece in several]


def _seconds(part: Fields) -> float | None:
    """The library's times are in UTC. As seconds they are read in the user's zone, and day."""
    return moment(part["timestamp"], UTC).timestamp() if part.get("timestamp") else None
