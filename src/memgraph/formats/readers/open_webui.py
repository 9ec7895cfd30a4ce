"""A chat of Open WebUI's export."""

import re
from collections.abc import Iterator

from memgraph.formats.readers.common import (
    MEDIA,
    OTHER_BRANCHES,
    REASONING,
    TOOL_USE,
    Found,
    Item,
    Reading,
    in_parts,
    text_of,
)

# The page folds these away within a reply.
_FOLDED = {
    REASONING: re.compile(
        r'(?s)<details type="reasoning".*?(?:</details>|\Z)|\A<think>.*?</think>'
    ),
    TOOL_USE: re.compile(
        r'(?s)<details type="(?:tool_calls|code_interpreter)".*?(?:</details>|\Z)'
    ),
}


def recognises(value: Item) -> bool:
    chat = value.get("chat")
    if isinstance(chat, dict) and "content" not in value:
        return "history" in chat or "messages" in chat
    return isinstance(value.get("history"), dict) and "messages" in value["history"]


def read(export: Item, reading: Reading) -> Iterator[Found]:
    chat = export.get("chat", export)
    title, group = export.get("title") or chat.get("title"), str(reading.next_group())
    when = export.get("created_at") or chat.get("timestamp")
    for message in _shown_branch(chat, reading):
        with reading.one_message():
            when = message.get("timestamp") or when
            reading.skip(MEDIA, len(message.get("files") or ()))
            said = {
                "id": message.get("id"),
                "role": message["role"],
                "content": _text(message, reading),
                "timestamp": when,
                "session_id": export.get("id") or chat.get("id") or None,
                "metadata": {"title": title} if title else None,
            }
            yield from (part._replace(group=group) for part in in_parts(said))


def _shown_branch(chat: Item, reading: Reading) -> list[Item]:
    history = chat.get("history") or {}
    nodes = {
        id: own for id, own in (history.get("messages") or {}).items() if isinstance(own, dict)
    }
    if not nodes:
        return list(chat.get("messages") or ())
    at = history["currentId"] if history.get("currentId") in nodes else next(reversed(nodes))
    branch = []
    while node := nodes.pop(at, None):
        branch.append(node)
        at = node.get("parentId")
    reading.skip(OTHER_BRANCHES, len(nodes))
    return branch[::-1]


def _text(message: Item, reading: Reading) -> str:
    text = text_of(message.get("content") or "", reading)
    if message["role"] != "assistant":
        return text
    for what, pattern in _FOLDED.items():
        text, count = pattern.subn("", text)
        reading.skip(what, count)
    replies = [own for own in message.get("output") or () if own.get("type") == "message"]
    return text.strip() or "\n".join(text_of(own["content"], reading) for own in replies)
