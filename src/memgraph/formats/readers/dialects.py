"""Recognises who wrote a JSON value, and hands it to that reader. Plain messages are read here."""

import re
from collections.abc import Iterator
from typing import Any

from memgraph.core import intake
from memgraph.core.errors import InputError
from memgraph.formats.readers import (
    chatgpt,
    claude,
    claude_code,
    mcp_memory,
    mem0,
    open_webui,
    sharegpt,
    telegram,
)
from memgraph.formats.readers.common import (
    CLOCK,
    MEDIA,
    REASONING,
    Found,
    Item,
    Reading,
    at_time,
    step,
)

# Other names of a field, the most telling first.
_ALIASES = {
    "timestamp": (
        *("timestamp", "created_at", "createdat", "created", "datetime", "date", "time"),
        *("session_start", "started_at"),  # of a session of Hermes
    ),
    "session_id": ("session_id", "sessionid", "conversation_id", "conversationid", "thread_id"),
    "name": ("name", "speaker"),
}
_LISTS = ("messages", "conversations", "results", "memories")
_INHERITED = ("user_id", "session_id", "agent_id", "timestamp", "metadata")
_UNREAD_BLOCKS = {MEDIA: re.compile("image|audio|video"), REASONING: re.compile("think|reason")}


def read(value: Any, reading: Reading, group: str) -> Iterator[Found]:
    """The messages or memories in a value. `group` stands for the list that the value is in."""
    for found in _found(value, reading, Found({}, (), group)):
        for item in intake.by_speaker(found.item):
            yield found._replace(item=dict(item))


def _found(value: Any, reading: Reading, outer: Found) -> Iterator[Found]:
    """`outer` has the value's place, and the fields that it inherits."""
    if isinstance(value, list):
        for position, inner in enumerate(value):
            yield from _found(inner, reading, outer._replace(route=(*outer.route, position)))
        return
    if not isinstance(value, dict):
        raise InputError(f"Expected a message with a role and content, not {value!r:.40}.")
    if "memgraph" in value:
        raise InputError("This is an export of memgraph's own. Read it with `memgraph import`.")
    fields = _fields(value)
    is_a_message = {"content", "role"} <= fields.keys()
    list_key = next((key for key in _LISTS if key in fields), None)
    if (exported := _exported(value, fields, reading)) is not None:
        for found in exported:
            yield found._replace(route=outer.route + found.route)
    elif list_key and not is_a_message:
        yield from _listed(value, fields, list_key, reading, outer)
    elif "memory" in fields and "content" not in fields:
        yield outer._replace(item=mem0.memory(fields))
    elif "items" in fields and not {"content", "role"} & fields.keys():  # as ShareGPT's site had it
        yield from _listed(value, fields, "items", reading, outer)
    elif sharegpt.recognises(fields, reading):
        yield outer._replace(item=outer.item | sharegpt.message(fields, reading))
    else:
        yield outer._replace(item=outer.item | _message(fields, reading))


def _exported(value: Item, fields: Item, reading: Reading) -> Iterator[Found] | None:
    """What the value holds, if some program wrote it in a format of its own."""
    if "mapping" in fields:
        return chatgpt.read(fields, reading)
    if "chat_messages" in fields:
        return claude.read(fields, reading)
    if claude.is_memories(fields):
        return claude.memories(fields, reading)
    if "data_files" in fields and "content" not in fields:
        reading.skip("manifests of Claude's export, which only link to the zips to download")
        return iter(())
    if claude_code.recognises(value, reading):
        return claude_code.read(value, reading)
    if mcp_memory.recognises(value, reading):
        return mcp_memory.read(value, reading)
    if open_webui.recognises(value):
        return open_webui.read(value, reading)
    if telegram.recognises(value):
        return telegram.read(value, reading)
    return None


def _listed(value: Item, fields: Item, key: str, reading: Reading, outer: Found) -> Iterator[Found]:
    """A conversation, or a page of memories."""
    turns = fields[key] if isinstance(fields[key], list) else []
    is_sharegpt = bool(turns) and isinstance(turns[0], dict) and "value" in turns[0]
    if "id" in fields and (key == "messages" or is_sharegpt):
        fields.setdefault("session_id", fields["id"])
    if is_sharegpt and fields.get("system"):
        reading.skip("system prompts")
    inherited = {name: fields[name] for name in _INHERITED if name in fields}
    # A list that was streamed leaves an empty one behind, beside what belongs to its group.
    group = f"{outer.group}/{reading.next_group()}" if fields[key] else outer.group
    inner = Found(outer.item | inherited, (*outer.route, step(value, key)), group)
    yield from _found(fields[key], reading, inner)
    for edge in fields.get("relations", ()):
        yield Found(mem0.relation(edge), outer.route, inner.group)


def _fields(value: Item) -> Item:
    """With keys in lower case and under their usual names, and without nulls."""
    fields = {key.strip().lower(): item for key, item in value.items() if item is not None}
    if any(key.strip().lower() == "content" for key in value):  # null: a turn without text
        fields.setdefault("content", "")
    if "from" in fields and "value" in value:
        fields.setdefault("value", "")
    days = [key for key in _ALIASES["timestamp"] if key in fields and key != "time"]
    if days and CLOCK.match(str(fields.get("time"))):
        fields[days[0]] = at_time(fields[days[0]], fields.pop("time"))
    for field, keys in _ALIASES.items():
        candidates = [fields.pop(key) for key in keys if key in fields]
        if given := [item for item in candidates if str(item).strip()]:
            fields[field] = given[0]
    return fields


def _message(fields: Item, reading: Reading) -> Item:
    message = _langchain(fields)
    if isinstance(message.get("content"), list):
        _count_unread(message["content"], reading)
    return reading.speakers.cast(message)


def _count_unread(blocks: list[Any], reading: Reading) -> None:
    for block in blocks:
        for what, kinds in _UNREAD_BLOCKS.items():
            if isinstance(block, dict) and kinds.search(str(block.get("type"))):
                reading.skip(what)


def _langchain(fields: Item) -> Item:
    """`dumpd` and `messages_to_dict` wrap a message. Nothing that a file names is constructed."""
    if "lc" in fields and "kwargs" in fields:
        kind = fields["id"][-1].removesuffix("Chunk").removesuffix("Message")
        fields = {"type": kind} | _fields(fields["kwargs"])
    elif "data" in fields and "content" not in fields and "type" in fields:
        fields = {"type": fields["type"]} | _fields(fields["data"])
    stamp = fields.get("additional_kwargs", {}).get("timestamp")
    return {"timestamp": stamp} | fields if stamp else fields
