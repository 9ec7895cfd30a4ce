"""Recognises who wrote a JSON value, and reads its messages or memories out of it."""

import re
from collections.abc import Iterator
from typing import Any

from memgraph import intake
from memgraph.errors import InputError
from memgraph.formats.json_stream import Route
from memgraph.settings import MAX_TEXT

Item = dict[str, Any]  # a message as `add` takes it, or with "memory" a fact

# Other names of a field, the most telling first.
_ALIASES = {
    "timestamp": ("timestamp", "created_at", "createdat", "created", "datetime", "date", "time"),
    "session_id": ("session_id", "sessionid", "conversation_id", "conversationid", "thread_id"),
    "name": ("name", "speaker"),
}
_CITATION = re.compile("\ue200[^\ue201]{0,500}\ue201")  # ChatGPT's markup for its own page
_INHERITED = ("user_id", "session_id", "agent_id", "timestamp", "metadata")
_NOT_SAID = ("thoughts", "reasoning_recap", "user_editable_context", "model_editable_context")


def items(value: Any, shared: Item, route: Route = ()) -> Iterator[tuple[Route, Item]]:
    """Each with the way to it, for naming its line."""
    if isinstance(value, list):
        for position, inner in enumerate(value):
            yield from items(inner, shared, (*route, position))
        return
    if not isinstance(value, dict):
        yield route, {}
        return
    if "memgraph" in value:
        raise InputError("This is an export of memgraph's own. Read it with `memgraph import`.")
    fields = _fields(value)
    lists = [key for key in ("messages", "conversations", "results", "memories") if key in fields]
    if "mapping" in fields or "chat_messages" in fields:
        messages = _chatgpt(fields) if "mapping" in fields else _claude(fields)
        yield from ((route, part) for message in messages for part in _split(message))
    elif lists and not {"content", "role"} <= fields.keys():
        if "messages" in fields and "id" in fields:
            fields.setdefault("session_id", fields["id"])
        shared = shared | {key: fields[key] for key in _INHERITED if key in fields}
        position = [key.strip().lower() for key in value].index(lists[0])
        yield from items(fields[lists[0]], shared, (*route, 2 * position + 1))
        yield from ((route, _mem0_relation(edge)) for edge in fields.get("relations", ()))
    elif "memory" in fields and "content" not in fields:
        yield route, _mem0(fields)
    else:
        yield route, shared | _langchain(fields)


def _fields(value: Item) -> Item:
    fields = {key.strip().lower(): item for key, item in value.items() if item is not None}
    if any(key.strip().lower() == "content" for key in value):  # null: a turn without text
        fields.setdefault("content", "")
    if re.match(r"\d\d?:\d\d", str(fields.get("time"))) and "date" in fields:
        fields["date"] = f"{fields['date']} {fields.pop('time')}"
    for field, keys in _ALIASES.items():
        if given := [item for key in keys if str(item := fields.pop(key, "")).strip()]:
            fields[field] = given[0]
    return fields


def _langchain(fields: Item) -> Item:
    """`dumpd` and `messages_to_dict` wrap a message. Nothing that a file names is constructed."""
    if "lc" in fields and "kwargs" in fields:
        kind = fields["id"][-1].removesuffix("Chunk").removesuffix("Message")
        fields = {"type": kind} | _fields(fields["kwargs"])
    elif "data" in fields and "content" not in fields and "type" in fields:
        fields = {"type": fields["type"]} | _fields(fields["data"])
    stamp = fields.get("additional_kwargs", {}).get("timestamp")
    return {"timestamp": stamp} | fields if stamp else fields


def _chatgpt(talk: Item) -> Iterator[Item]:
    """A conversation is a tree of edits and retries. The branch that was last shown is read."""
    nodes, branch = dict(talk["mapping"]), []
    at = talk.get("current_node") or next(reversed(nodes), None)
    while node := nodes.pop(at, None):
        branch.append(node.get("message"))
        at = node.get("parent")
    when = talk.get("create_time")
    for message in filter(None, reversed(branch)):
        content, when = message.get("content") or {}, message.get("create_time") or when
        hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
        if hidden or content.get("content_type") in _NOT_SAID:
            continue
        parts = content.get("parts") or [content.get("text") or content.get("result")]
        said = (part.get("text") if isinstance(part, dict) else part for part in parts)
        yield {
            "id": message.get("id"),
            "role": message["author"]["role"],
            "name": message["author"].get("name"),
            "content": _CITATION.sub("", "\n".join(filter(None, said))),
            "timestamp": when,
            "session_id": talk.get("session_id") or talk.get("id"),
            "metadata": {"title": talk["title"]} if talk.get("title") else None,
        }


def _claude(talk: Item) -> Iterator[Item]:
    for message in talk["chat_messages"]:
        shared = {
            "id": message.get("uuid"),
            "timestamp": message.get("created_at") or talk.get("timestamp"),
            "session_id": talk.get("uuid"),
            "metadata": {"title": talk["name"]} if talk.get("name") else None,
        }
        # A document is no statement of the user's own.
        for number, file in enumerate(message.get("attachments") or (), 1):
            yield shared | {
                "id": shared["id"] and f"{shared['id']}:file{number}",
                "role": "tool",
                "name": (file.get("file_name") or "attachment")[:200],
                "content": file.get("extracted_content") or "",
            }
        said = intake.flatten([b for b in message.get("content") or () if b.get("type") == "text"])
        said = said if message.get("content") else message.get("text") or ""
        yield shared | {"role": message["sender"], "content": said}


def _split(message: Item) -> Iterator[Item]:
    """Nobody can be asked to shorten a paste inside a vendor's export."""
    for start in range(0, len(message["content"]), MAX_TEXT):
        id = f"{message['id']}:{start}" if start and message["id"] else message["id"]
        yield message | {"id": id, "content": message["content"][start : start + MAX_TEXT]}


def _mem0(fields: Item) -> Item:
    kept = {key: fields[key] for key in ("categories", "actor_id") if fields.get(key)}
    return fields | {
        "timestamp": fields.get("updated_at") or fields.get("timestamp"),
        "session_id": fields.get("run_id"),
        "metadata": kept | fields.get("metadata", {}),
        "role": fields.get("attributed_to") or fields.get("role"),
    }


def _mem0_relation(edge: Item) -> Item:
    triple = edge["source"], edge["relationship"], edge.get("target") or edge["destination"]
    return {"memory": " ".join(triple).replace("_", " "), "triple": triple}
