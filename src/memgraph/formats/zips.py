"""Finds the chats and memories in a zip, among its pictures and account files."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, ZipInfo

from memgraph.core.errors import InputError
from memgraph.formats import opening

# A small zip can unpack to more than any disk holds.
MOST_EXPANSION = 200  # a chat shrinks by about ten times
MOST_UNZIPPED = 16 << 30
ALWAYS_ALLOWED = 1 << 20  # bytes, however well they shrank

_ZIP_SIGNATURE = b"PK\3\4"
_ENCRYPTED = 0x1  # among a member's flags

Skip = Callable[[str, int], None]  # counts what is passed over


def _names(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?:\A|[/\\])(?:{'|'.join(patterns)})\Z", re.IGNORECASE)


_ZIP_OF_CHATS = r"(?:conversations|memories)[^/]*\.zip"
_INNER_ZIP = _names(_ZIP_OF_CHATS)
# The first that is there tells what the zip is. Files that people attached may have the others.
_WANTED = [
    _names(r"_chat\.txt"),  # WhatsApp on iOS
    _names(  # ChatGPT and Claude
        r"conversations[-_\d]*\.json", r"memories\.json", r"memories/[^/]+\.json", _ZIP_OF_CHATS
    ),
    _names(r"[^/]*(?:Gemini|Bard)[^/]*/[^/]*(?:activ|aktiv|ativ|活动)[^/]*\.(?:json|html)"),
    _names(r"result\.json"),  # Telegram
    _names(r"[^/]*whatsapp[^/]*\.txt"),  # WhatsApp on Android
    _names(r"(?:rollout-[^/]*)?[\da-f-]{36}\.jsonl"),  # Claude Code, Codex and OpenClaw
]
# Claude's export may come as a zip for each of these. Naming all the zips must not be an error.
_ACCOUNT = _names(
    r"(?:users|login_history|projects)\.json",
    r"(?:projects|design_chats|reflections|feedback|frames|artifacts)/.+",
)
_PLAIN_TEXT = _names(r"[^/]+\.txt")
_WHATSAPP_MEDIA = re.compile(r"-\d{8}-WA\d{4}")
_OFFICE = ("[Content_Types].xml", "META-INF/manifest.xml")


def files(path: Path, skip: Skip) -> Iterator[tuple[str, Any]]:
    """The file itself or, of a zip, the files worth reading. Each is open, and has a name."""
    with opening.reading(path), path.open("rb") as file:
        if not file.peek(len(_ZIP_SIGNATURE)).startswith(_ZIP_SIGNATURE):
            yield str(path), file
            return
        allowed = min(MOST_UNZIPPED, max(ALWAYS_ALLOWED, MOST_EXPANSION * path.stat().st_size))
        unzipped = 0
        for name, archive, member in _members(file, str(path), skip, nested=False):
            # `zipfile` reads no more than the declared size, so this can be checked beforehand.
            unzipped += member.file_size
            if unzipped > allowed:
                raise InputError(
                    f"{path} unzips to {unzipped:,} bytes. The limits are {MOST_EXPANSION} times "
                    f"the zip's size, and {MOST_UNZIPPED >> 30} GiB. If it is sound, "
                    "unzip it first."
                )
            if not _INNER_ZIP.search(member.filename):
                with archive.open(member) as inner:
                    yield name, inner


def _members(
    file: Any, name: str, skip: Skip, nested: bool
) -> Iterator[tuple[str, ZipFile, ZipInfo]]:
    """A zip inside the zip comes before its own members, so that its size is checked first."""
    try:
        archive = ZipFile(file)
    except BadZipFile:
        raise InputError(
            f"Cannot unzip {name}: it is damaged, or was cut short. Download it again."
        ) from None
    with archive:
        present = [own for own in archive.infolist() if not _is_clutter(own)]
        chosen = sorted(_chosen(present, name, nested), key=lambda member: member.filename)
        if any(member.flag_bits & _ENCRYPTED for member in chosen):
            raise InputError(f"{name} is encrypted. Unzip it first.")
        skip("other files in the zip", len(present) - len(chosen))
        for member in chosen:
            inner_name = f"{name} ({member.filename})"
            yield inner_name, archive, member
            if _INNER_ZIP.search(member.filename):
                with archive.open(member) as inner:
                    yield from _members(inner, inner_name, skip, nested=True)


def _is_clutter(member: ZipInfo) -> bool:
    return member.is_dir() or "__MACOSX" in member.filename or member.filename.endswith(".DS_Store")


def _chosen(members: list[ZipInfo], name: str, nested: bool) -> list[ZipInfo]:
    def named(pattern: re.Pattern[str]) -> list[ZipInfo]:
        return [member for member in members if pattern.search(member.filename)]

    if any(member.filename in _OFFICE for member in members):
        raise InputError(
            f"{name} is an Office document, which cannot be read. If it is a table, save it as CSV."
        )
    wanted = next((found for found in map(named, _WANTED) if found), [])
    if nested:  # it may hold nothing but pictures, and is the last zip that is opened
        return [member for member in wanted if not _INNER_ZIP.search(member.filename)]
    if wanted:
        return wanted
    if members and named(_ACCOUNT) == members:
        return []
    if len(members) == 1:
        return members
    if named(_WHATSAPP_MEDIA) and len(named(_PLAIN_TEXT)) == 1:  # a chat that was renamed
        return named(_PLAIN_TEXT)
    raise InputError(
        f"{name} holds no conversations.json, result.json or WhatsApp chat. "
        "Unzip it, and name the transcript."
    )
