"""What kind of file this is, by how it starts, so that an error can say so."""

import re

from memgraph.core.errors import InputError

SIGNATURE = 512  # bytes in which a file that is not text shows what it is

CLAUDE_CODE = "a Claude Code session"
CODEX = "a Codex session"
GEMINI = "Gemini's activity"
MCP_MEMORY = "the MCP memory server's file"
OPENCLAW = "an OpenClaw session"
SHAREGPT = "ShareGPT"
WHATSAPP = "a WhatsApp chat"

_JSON = re.compile(r'[\s\ufeff]*(\{|\[\s*([\[\]{"]|$))')
# Keys that only one format has. Inside a string their quotes are escaped, and so do not match.
_TELLING_KEYS = {
    "ChatGPT's export": r'"(?:mapping|current_node)"\s*:',
    "Claude's export": r'"chat_messages"\s*:',
    "Claude's memories": r'"(?:conversations_memory|project_memories)"\s*:',
    CLAUDE_CODE: r'"(?:isSidechain|leafUuid)"\s*:|"type": ?"(?:user|assistant)".*"message": ?\{',
    "Telegram's export": r'"(?:from_id|date_unixtime|text_entities|personal_information)"\s*:',
    CODEX: r'"type": ?"(?:session_meta|response_item|event_msg)"|"record_type": ?"state"',
    OPENCLAW: r'\A\W*"type": ?"session"(?=.*"(?:cwd|version)")',
    GEMINI: r'"header"\s*:\s*"[^"]*(?:Gemini|Bard)|"safeHtmlItem"\s*:',
    "Open WebUI's export": r'"(?:childrenIds|currentId)"\s*:',
    MCP_MEMORY: r'"(?:entityType|relationType)"\s*:',
    SHAREGPT: r'"from"\s*:\s*"[^"]*",\s*"value"\s*:',
    "mem0's export": r'"memory"\s*:\s*"',
}
# Files that a person may have written, and can mend.
_BY_HAND = (None, SHAREGPT, MCP_MEMORY, "mem0's export")
_AS_CSV = "If it is a table, save it as CSV."
_PAGE = rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype )?html"
_UNPACK = "Unpack it first."
# How a file starts, what that makes it, and what to do about it.
_UNREADABLE = [
    (rb"%PDF-", "a PDF", "Export the chat as text or JSON."),
    (rb"\xd0\xcf\x11\xe0", "an Office document", _AS_CSV),
    (rb"\x1f\x8b", "a gzip archive", _UNPACK),
    (rb"\x28\xb5\x2f\xfd", "a zstd archive", _UNPACK),
    (rb"PK\x03\x04", "a zip inside a zip", _UNPACK),
    (rb"7z\xbc\xaf", "a 7-Zip archive", _UNPACK),
    (rb"Rar!\x1a", "a RAR archive", _UNPACK),
    (rb"SQLite format 3\0", "a SQLite database", "Of a store, `memgraph export` makes a file."),
    (rb"\x89PNG|\xff\xd8\xff", "an image", "Export the chat as text or JSON."),
    (rb"\{\\rtf", "rich text", "Save it as plain text."),
    (
        _PAGE,
        "a web page",
        "In Telegram, export again as JSON. Of ChatGPT's export, name conversations.json.",
    ),
]


def is_json(start: str) -> bool:
    return bool(_JSON.match(start)) or not start.strip()


def json_kind(start: str) -> str | None:
    """The kind whose key comes first: later ones may belong to a tool's data."""
    places = {
        kind: found.start()
        for kind, pattern in _TELLING_KEYS.items()
        if (found := re.search(pattern, start))
    }
    return min(places, key=places.__getitem__, default=None)


def is_an_export(kind: str | None) -> bool:
    return kind not in _BY_HAND


def is_takeout_page(name: str, start: bytes) -> bool:
    """Its styles are longer than what is looked at, so it is known by its title or its folder."""
    return bool(re.match(_PAGE, start)) and (b"<title>My Activity" in start or "Gemini" in name)


def refuse_unreadable(start: bytes, name: str) -> None:
    for signature, kind, advice in _UNREADABLE:
        if re.match(signature, start):
            raise InputError(f"{name} is {kind}, which cannot be read. {advice}")
