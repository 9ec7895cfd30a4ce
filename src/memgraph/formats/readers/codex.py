"""A session of Codex, `~/.codex/sessions/**/rollout-*.jsonl`: what the person and Codex said."""

import re
from collections.abc import Iterable, Iterator

from memgraph.formats.json_stream import Value
from memgraph.formats.readers.common import (
    OF_THE_CLIENT,
    OTHER_BRANCHES,
    Item,
    Placed,
    Reading,
    placed,
    text_of,
)

AGENT = "codex"

# Codex sends its own instructions and notes in the user's role, each as a block of its own.
_NOT_TYPED = re.compile(
    r"\s*(?:# AGENTS\.md instructions|Warning: apply_patch|</?image\b[^>]*>\s*\Z"
    r"|<(?P<tag>[a-z]+(?:[_ ][a-z]+)+|skill)\b[^>]*>(?s:.*)</(?P=tag)>\s*\Z)"
)
_AFTER_THE_EDITORS_CONTEXT = "## My request for Codex:"
_EVENTS = {"user_message": "user", "agent_message": "assistant"}


def read(entries: Iterable[Value], reading: Reading) -> Iterator[Placed]:
    session: Item = {}
    said: list[tuple[int, Item]] = []
    for entry in entries:
        with reading.one_message():
            body = entry.data.get("payload", entry.data)  # the first releases had no wrapper
            if entry.data.get("type") == "session_meta" or ("type" not in body and not session):
                session = session or body  # a fork repeats its parent's further down
            elif body.get("type") == "thread_rolled_back":
                _roll_back(said, body["num_turns"], reading)
            elif message := _message(body, reading):
                when = entry.data.get("timestamp") or session.get("timestamp")
                _add(said, entry.first_line, message | {"timestamp": when})
            else:
                reading.skip(OF_THE_CLIENT)
    if isinstance(session.get("source"), dict):  # a subagent, whose "user" is Codex itself
        reading.skip(OF_THE_CLIENT, len(said))
        return
    for line, message in said:
        yield from placed(line, message | {"session_id": session.get("id"), "agent_id": AGENT})


def _message(body: Item, reading: Reading) -> Item | None:
    if role := _EVENTS.get(body.get("type", "")):
        blocks, kind = body["message"], "event"
    elif body.get("type") == "message" and (role := body["role"]) in _EVENTS.values():
        blocks, kind = body["content"], "item"
    else:
        return None
    if role == "assistant":
        text = text_of(blocks, reading)
    else:
        parts = [text_of([own], reading) for own in ([blocks] if kind == "event" else blocks)]
        text = "\n".join(part for part in parts if not _NOT_TYPED.match(part))
        text = text.split(_AFTER_THE_EDITORS_CONTEXT, 1)[-1]
    return {"role": role, "content": text.strip(), "logged_as": kind} if text.strip() else None


def _add(said: list[tuple[int, Item]], line: int, message: Item) -> None:
    """Most are logged twice: as an item for the model, and as an event for the screen."""
    last = said[-1][1] if said else {}
    is_the_same = all(last.get(key) == message[key] for key in ("role", "content"))
    if is_the_same and last["logged_as"] not in (message["logged_as"], "both"):
        last["logged_as"] = "both"
    else:
        said.append((line, message))


def _roll_back(said: list[tuple[int, Item]], turns: int, reading: Reading) -> None:
    while said and turns > 0:
        _, message = said.pop()
        turns -= message["role"] == "user"
        reading.skip(OTHER_BRANCHES)
