"""A session of OpenClaw is a header and a tree of entries, in its database or in JSON Lines."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path

import zstandard

from memgraph.core.errors import InputError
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

AGENT = "openclaw"
LARGEST_ENTRY = 4 << 20  # bytes, as OpenClaw limits one that it compresses

# What OpenClaw and memory put around a person's words. The plugin removes the same.
_ENVELOPE = re.compile(
    r"^(?:Context: ⟦openclaw:ctx⟧|Untrusted context \(metadata.*)$(?s:.*)"
    r"|^.{1,80}(?: ⟦openclaw:ctx⟧|\((?:untrusted|context)[^)\n]*\):)\n"
    r"(?:```json\n(?s:.*?)\n```|(?:.+\n?)*)"
    r"|^<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>$(?s:.*?)^<<<END_OPENCLAW_INTERNAL_CONTEXT>>>$"
    r"|^<memory (?s:.*?)</memory>|^\[message_id: [^\]\n]*\]$|^System: \[\d{4}-.*"
    r"|^ *\[(?:[A-Z][a-z]{2}|(?:Telegram|WhatsApp|Discord|Signal|Slack|iMessage) [^\]\n]*)"
    r" \d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]*\]",
    re.MULTILINE,
)
_ABOUT_THE_CHAT = re.compile(r"^Conversation info.*\n```json\n((?s:.*?))\n```", re.MULTILINE)
_BY_OPENCLAW = re.compile(
    r"Read HEARTBEAT\.md|\[OpenClaw heartbeat|\[cron:|A new session was started"
    r"|Pre-compaction memory"
)
_SILENCE = ("NO_REPLY", "HEARTBEAT_OK")
_DIRECTIVE = re.compile(r"\[\[\s*reply_to[^\]]*\]\]")


def is_its_database(path: Path) -> bool:
    try:
        with closing(_opened(path)) as database:
            database.execute("SELECT session_id, seq, event_json FROM transcript_events LIMIT 0")
    except sqlite3.Error:
        return False
    return True


def read_database(path: Path, reading: Reading) -> Iterator[Placed]:
    """Every session of an agent. An entry's number stands for its line."""
    try:
        with closing(_opened(path)) as database:
            database.row_factory = sqlite3.Row
            rows = database.execute("SELECT * FROM transcript_events ORDER BY session_id, seq")
            for _, session in groupby(rows, lambda row: row["session_id"]):
                yield from read(_entries(session, reading), reading)
    except sqlite3.Error as error:
        raise InputError(f"Cannot read {path}: {error}.") from None


def _opened(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)


def _entries(rows: Iterable[sqlite3.Row], reading: Reading) -> Iterator[Value]:
    for row in rows:
        with reading.one_message():
            text = row["event_json"] or _unpacked(row["event_zstd"])
            yield Value(json.loads(text), text, row["seq"], 0)


def _unpacked(packed: bytes) -> str:
    try:
        return zstandard.ZstdDecompressor().stream_reader(packed).read(LARGEST_ENTRY).decode()
    except zstandard.ZstdError as error:
        raise ValueError(error) from None


def read(entries: Iterable[Value], reading: Reading) -> Iterator[Placed]:
    session, last = None, None
    parents: dict[object, object] = {}
    said: dict[object, tuple[int, Item]] = {}
    for entry in entries:
        with reading.one_message():
            if entry.data["type"] == "session":
                session = entry.data.get("id")
                continue
            id = entry.data.get("id") or entry.first_line
            parent = entry.data.get("parentId", last)
            # A gap in the links must not cost all that came before.
            parents[id], last = parent if parent is None or parent in parents else last, id
            if message := _message(entry.data, reading):
                own_id = entry.data.get("id") and f"{session}:{id}"
                said[id] = entry.first_line, message | {"id": own_id}
            else:
                reading.skip(OF_THE_CLIENT)
    branch = []
    while last in parents:
        branch += [said.pop(last)] if last in said else []
        last = parents.pop(last)
    reading.skip(OTHER_BRANCHES, len(said))
    for line, message in reversed(branch):
        yield from placed(line, message | {"session_id": session, "agent_id": AGENT})


def _message(entry: Item, reading: Reading) -> Item | None:
    message = entry["message"] if entry["type"] == "message" else {}
    origin = (message.get("provenance") or {}).get("kind", "external_user")
    if message.get("role") not in ("user", "assistant") or origin != "external_user":
        return None
    whole = text_of(message["content"], reading)
    text = (_ENVELOPE if message["role"] == "user" else _DIRECTIVE).sub("", whole).strip()
    if not text or text in _SILENCE or _BY_OPENCLAW.match(text):
        return None
    speaker = _speaker(whole, reading) if message["role"] == "user" else {"role": "assistant"}
    when = entry.get("timestamp") or message.get("timestamp")
    return speaker | {"content": text, "timestamp": when}


def _speaker(whole: str, reading: Reading) -> Item:
    """In a group, everybody writes in the user's role."""
    chat = json.loads(found[1]) if (found := _ABOUT_THE_CHAT.search(whole)) else {}
    if not (chat.get("is_group_chat") or chat.get("group_subject")):
        return {"role": "user"}
    sender = chat.get("sender")
    sender = sender if isinstance(sender, dict) else {"name": sender, "id": chat.get("sender_id")}
    name = str(sender.get("name") or sender.get("id") or "someone")
    return {"role": reading.speakers.role(name, str(sender.get("id") or "")), "name": name}
