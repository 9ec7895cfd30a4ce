"""A conversation of Claude's export, and the memories that come with it."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from memgraph.core import intake
from memgraph.formats import markdown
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

LONGEST_FILE_NAME = 200  # it becomes the speaker's name, which has a limit

_MEMORY_KEYS = frozenset({"conversations_memory", "project_memories", "memory_files"})
_BLOCKS = {"thinking": REASONING, "tool_use": TOOL_USE, "tool_result": TOOL_USE, "image": MEDIA}
# Memories are headed by lines in bold, and below those by lines in italics.
_BOLD_LINE = re.compile(r"^ ?\*\*([^*\n]{1,100})\*\* *$", re.MULTILINE)
_ITALIC_LINE = re.compile(r"^\*([^*\s][^*\n]{0,100})\* *$", re.MULTILINE)


def read(talk: Item, reading: Reading) -> Iterator[Found]:
    branch = _shown_branch(talk)
    reading.skip(OTHER_BRANCHES, len(talk["chat_messages"]) - len(branch))
    for message in branch:
        with reading.one_message():
            yield from _message(message, talk, reading)


def _message(message: Item, talk: Item, reading: Reading) -> Iterator[Found]:
    shared = {
        "id": message.get("uuid"),
        "timestamp": message.get("created_at") or talk.get("timestamp"),
        "session_id": talk.get("uuid"),
        "metadata": {"title": talk["name"]} if talk.get("name") else None,
    }
    attachments = message.get("attachments") or ()
    for number, file in enumerate(attachments, 1):
        document = {  # which is no statement of the user's own
            "id": shared["id"] and f"{shared['id']}:file{number}",
            "role": "tool",
            "name": (file.get("file_name") or "attachment")[:LONGEST_FILE_NAME],
            "content": file.get("extracted_content") or "",
        }
        yield from in_parts(shared | document)
    files_without_text = len(message.get("files") or ()) - len(attachments)
    reading.skip(MEDIA, max(0, files_without_text))
    said = {"role": message["sender"], "content": _text(message, reading)}
    yield from in_parts(shared | said)


def _shown_branch(talk: Item) -> list[Item]:
    """Edits and retries make a tree. An export that names no leaf shows its last message."""
    messages: list[Item] = list(talk["chat_messages"])
    places = {own["uuid"]: place for place, own in enumerate(messages) if own.get("uuid")}
    if not any(own.get("parent_message_uuid") in places for own in messages):
        return messages
    root = messages[0].get("parent_message_uuid")
    branch: dict[int, Item] = {}
    at = places.get(talk.get("current_leaf_message_uuid"), len(messages) - 1)
    while at >= 0 and at not in branch:
        branch[at] = messages[at]
        parent = messages[at].get("parent_message_uuid", "not given")
        if parent == root and parent not in places:
            break
        at = places.get(parent, at - 1)  # a gap in the links must not cost all that came before
    return list(reversed(branch.values()))


def _text(message: Item, reading: Reading) -> str:
    if not (blocks := message.get("content")):
        return message.get("text") or ""
    for block in blocks:
        if block.get("type") != "text":
            reading.skip(_BLOCKS.get(block.get("type"), "other blocks of content"))
    return intake.flatten([block for block in blocks if block.get("type") == "text"])


def is_memories(fields: Item) -> bool:
    return not _MEMORY_KEYS.isdisjoint(fields) or fields.keys() == {"account_uuid"}


def memories(account: Item, reading: Reading) -> Iterator[Found]:
    """Claude wrote them, so each paragraph is a fact that is marked as the assistant's claim."""
    if not any(map(account.get, _MEMORY_KEYS)):
        reading.skip("accounts without memories")
    yield from _facts(account.get("conversations_memory"), {})
    for project, text in (account.get("project_memories") or {}).items():
        yield from _facts(text, {"metadata": {"project": project}})
    for file in account.get("memory_files") or ():
        subject = markdown.subject(PurePosixPath(file["path"]).stem)
        yield from _facts(file["content"], {"timestamp": file.get("updated_at")}, subject)


def _facts(text: str | None, shared: Item, subject: str = "") -> Iterator[Found]:
    headed = _ITALIC_LINE.sub(r"### \1", _BOLD_LINE.sub(r"## \1", text or ""))
    for passage in markdown.read(headed).passages:
        said = f"{subject}: {passage.text}" if subject else passage.text
        yield Found(shared | {"id": intake.stable_id(said), "memory": said, "role": "assistant"})
