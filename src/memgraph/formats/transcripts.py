"""Transcripts in JSON or JSON Lines, as people really save them."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC
from pathlib import Path
from typing import Any

from memgraph import intake
from memgraph.errors import InputError

MAX_BYTES = 1 << 30

Message = dict[str, Any]

_BLANK = re.compile(r"[\s\ufeff\x1a]*")
_TIME_KEYS = ("created_at", "time", "date")
_INHERITED = ("session_id", "agent_id", "timestamp", "metadata")


def read_transcript(path: Path) -> list[Message]:
    """Every message of the file, checked, so that a fault is found before anything is stored."""
    text = _decode(path)
    messages: list[Message] = []
    copies: Counter[str] = Counter()
    for start, value in _values(text, path):
        for route, message in _messages(value, {}, ()):
            try:
                record = intake.message(message, UTC, user_id="any")
            except InputError as error:
                raise InputError(f"{path}, line {_line(text, start, route)}: {error}") from None
            if message.get("id") in (None, ""):  # so that reading the file again adds nothing
                said = repr(
                    (record.session_id, record.speaker, message.get("timestamp"), record.text)
                )
                copies[said] += 1
                message["id"] = hashlib.blake2b(
                    f"{said}{copies[said]}".encode(), digest_size=8
                ).hexdigest()
            messages.append(message)
    if not messages:
        raise InputError(f"{path} holds no messages.")
    return messages


def _decode(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of 1 GiB. Split it.")
        raw = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        return raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8."
        ) from None


def _values(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Each top-level value and where it starts: one in a JSON file, many in JSON Lines."""
    decoder, end = json.JSONDecoder(), 0
    while (start := _skip(_BLANK, text, end)) < len(text):
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # A record cut short is only noticed on the next line; name the line that is at fault.
            cut_short = (
                text.startswith('{"', start) and not text[: error.pos].rpartition("\n")[2].strip()
            )
            line = _line(text, len(text[: error.pos].rstrip()) if cut_short else error.pos, ())
            raise InputError(f"{path}, line {line}: broken JSON ({error.msg}).") from None
        except (RecursionError, ValueError):
            raise InputError(
                f"{path}, line {_line(text, start, ())}: a value is too deep or too long."
            ) from None
        yield start, value


def _messages(
    value: Any, shared: Message, route: tuple[int, ...]
) -> Iterator[tuple[tuple[int, ...], Message]]:
    """Messages in a list, or under the "messages" of a conversation, with the way to each."""
    if isinstance(value, list):
        for position, item in enumerate(value):
            yield from _messages(item, shared, (*route, position))
    elif isinstance(value, dict):
        fields = {key.strip().lower(): item for key, item in value.items() if item is not None}
        if "content" in value:  # null stands for a turn without text
            fields.setdefault("content", "")
        if isinstance(fields.get("timestamp"), str) and not fields["timestamp"].strip():
            del fields["timestamp"]
        if other := next((key for key in _TIME_KEYS if key in fields), None):
            fields.setdefault("timestamp", fields[other])
        if "messages" in fields:
            shared = shared | {key: fields[key] for key in _INHERITED if key in fields}
            position = [key.strip().lower() for key in value].index("messages")
            yield from _messages(fields["messages"], shared, (*route, 2 * position + 1))
        else:
            yield route, shared | fields
    else:
        yield route, {}


def _line(text: str, at: int, route: tuple[int, ...]) -> int:
    """Follow a route into a JSON value. In an object, keys and values both count as steps."""
    for position in route:
        at = _skip(_BLANK, text, at + 1)
        for _ in range(position):
            at = _skip(re.compile(r"[\s,:]*"), text, json.JSONDecoder().raw_decode(text, at)[1])
    return len(re.findall(r"\r\n?|\n", text[:at])) + 1


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at
