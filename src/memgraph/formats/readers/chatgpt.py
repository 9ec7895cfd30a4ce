"""A conversation of ChatGPT's export."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from memgraph.formats.readers.common import (
    MEDIA,
    OTHER_BRANCHES,
    REASONING,
    TOOL_USE,
    Found,
    Item,
    Reading,
    in_parts,
)

# Markup for ChatGPT's own page: a kind and its arguments, between characters of private use.
_MARKUP = re.compile("\ue200([^\ue200\ue201]*)\ue201|[\ue203\ue204\ue206]")
_BETWEEN_ARGUMENTS = "\ue202"


def read(talk: Item, reading: Reading) -> Iterator[Found]:
    when = talk.get("create_time")
    for message in _shown_branch(talk, reading):
        with reading.one_message():
            when = message.get("create_time") or when
            if reason := _why_not_said(message):
                reading.skip(reason)
                continue
            yield from in_parts(
                {
                    "id": message.get("id"),
                    "role": message["author"]["role"],
                    "name": message["author"].get("name"),
                    "content": _text(message.get("content") or {}, reading),
                    "timestamp": when,
                    "session_id": talk.get("session_id") or talk.get("id"),
                    "metadata": {"title": talk["title"]} if talk.get("title") else None,
                }
            )


def _shown_branch(talk: Item, reading: Reading) -> list[Item]:
    """A conversation is a tree of edits and retries. The branch is followed from its leaf up."""
    nodes, branch = dict(talk["mapping"]), []
    if (at := talk.get("current_node")) not in nodes:  # then the last leaf is the best guess
        parents = {node.get("parent") for node in nodes.values()}
        at = next((id for id in reversed(nodes) if id not in parents), None)
    while node := nodes.pop(at, None):
        branch.append(node.get("message"))
        at = node.get("parent")
    reading.skip(OTHER_BRANCHES, len([node for node in nodes.values() if node.get("message")]))
    return [message for message in reversed(branch) if message]


def _why_not_said(message: Item) -> str | None:
    metadata = message.get("metadata") or {}
    kind = (message.get("content") or {}).get("content_type")
    if metadata.get("is_visually_hidden_from_conversation"):
        return "hidden messages"
    if kind in ("user_editable_context", "model_editable_context"):
        return "hidden messages"
    if kind in ("thoughts", "reasoning_recap") or metadata.get("is_thinking_preamble_message"):
        return REASONING
    if "finished_text" in metadata and message["author"]["role"] == "tool":  # "Thought for 5s"
        return REASONING
    if message.get("recipient") not in (None, "all") and message["author"]["role"] != "user":
        return TOOL_USE
    return None


def _text(content: Item, reading: Reading) -> str:
    said = []
    for part in content.get("parts") or [content.get("text") or content.get("result")]:
        if not isinstance(part, dict):
            said.append(part)
        elif part.get("text"):
            said.append(part["text"])
        else:
            reading.skip(MEDIA)
    return _MARKUP.sub(_as_shown, "\n".join(filter(None, said)))


def _as_shown(markup: re.Match[str]) -> str:
    """The words that stand in the sentence. Citations and widgets have none."""
    kind, *arguments = (markup[1] or "").split(_BETWEEN_ARGUMENTS)
    if not arguments:
        return ""
    if kind.endswith("entity"):  # ["city", "Olinda", "in Brazil"]
        with suppress(ValueError, LookupError, TypeError):
            return str(json.loads(arguments[0])[1])
    if kind in ("url", "video", "link_title"):
        is_address = arguments[-1].startswith("http") and len(arguments) > 1
        return f"{arguments[0]} ({arguments[-1]})" if is_address else arguments[0]
    return ""
