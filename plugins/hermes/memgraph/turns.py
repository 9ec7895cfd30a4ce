"""One turn of Hermes, as memgraph takes it."""

import re
import time
from collections.abc import Iterator
from typing import Any
from uuid import uuid4

Message = dict[str, Any]

LONGEST_TALK = 150_000  # characters; the server refuses a message of over 200,000
LONGEST_TOOL_DATA = 10_000
OWN_TOOLS = ("memory_search", "memory_get")

# Hermes starts turns of its own in the user's role, and tells a provider nothing but their text.
_BY_HERMES = re.compile(
    r"\s*\[(?:(?:IMPORTANT: )?Background process |ASYNC DELEGATION |Continuing toward "
    r"|IMPORTANT: (?:Watch[ -]pattern|MCP servers|You are running as)|Cron delivery: |System: )"
)
# It puts these before the person's words.
_NOTES = re.compile(r"(?s)\A(?:\s*\[(?:System note: |Note: model was just).*?\](?:\n\n|\s*\Z))+")


def request(text: str) -> Message:
    """What began a turn: the person's words, or else the output of a command or a subagent."""
    words = _NOTES.sub("", text)
    if words.strip() and not _BY_HERMES.match(words):
        return spoken("user", words)
    return {"role": "tool", "name": "hermes", "content": _ends(text, LONGEST_TOOL_DATA)}


def spoken(role: str, text: str) -> Message:
    return {"role": role, "content": _ends(text, LONGEST_TALK)}


def last_turn(asked: str, reply: str, history: list[Message]) -> list[Message]:
    """The user's words come from `asked`, since Hermes adds skills and nudges in the user's role.

    Each message gets an id, so that a turn that is sent again is stored once.
    """
    prompts = [place for place, message in enumerate(history) if message.get("role") == "user"]
    theirs = [place for place in prompts if asked in str(history[place].get("content"))] or prompts
    work = _work(history[theirs[-1] + 1 :] if theirs else [])
    messages = [request(asked), *work, spoken("assistant", reply)]
    return [message | {"id": uuid4().hex, "timestamp": time.time()} for message in messages]


def _work(messages: list[Message]) -> Iterator[Message]:
    """Tool calls and their results. Memory's own are left out, which would store it all again."""
    kept = set()
    for message in messages:
        calls = message.get("tool_calls") or []
        if calls and isinstance(message.get("content"), str) and message["content"].strip():
            yield spoken("assistant", message["content"])
        for call in calls:
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            if name not in OWN_TOOLS:
                kept.add(call["id"])
                text = _ends(str(arguments), LONGEST_TOOL_DATA)
                own = {"id": call["id"], "name": name, "arguments": text}
                yield {"role": "assistant", "tool_calls": [own]}
        if message.get("tool_call_id") in kept:
            text = _ends(_text(message.get("content")), LONGEST_TOOL_DATA)
            yield {"role": "tool", "tool_call_id": message["tool_call_id"], "content": text}


def _text(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if part.get("text"))
    return content if isinstance(content, str) else ""


def _ends(text: str, longest: int) -> str:
    half = longest // 2
    return text if len(text) <= longest else f"{text[:half]} … {text[-half:]}"
