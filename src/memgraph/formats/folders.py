"""Follows a folder of Markdown and text files."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from memgraph import intake
from memgraph.errors import InputError
from memgraph.formats import opening
from memgraph.formats.transcripts import batches
from memgraph.memory import Memory
from memgraph.mirror import File
from memgraph.records import Synced
from memgraph.settings import MAX_TEXT

SUFFIXES = (".md", ".markdown", ".txt")
LARGEST_FILE = 10 << 20

_FRONT_MATTER = re.compile(r"\A---\n\w[\w-]*:.*?\n---\n", re.DOTALL)
_blocks = MarkdownIt("commonmark").enable("table").disable("inline").parse


def sync(
    memory: Memory, folder: str | os.PathLike[str], *, user_id: str, name: str | None = None
) -> Synced:
    """Store what is new, and retire what is gone. The folder is known by `name`, or by its path."""
    root = Path(folder).expanduser().resolve()
    if not root.is_dir():  # an unmounted disk must not look like a folder that was emptied
        raise InputError(f"{folder} is not a folder.")
    mirror = memory.mirror(name or intake.storable(str(root)), user_id=user_id)
    done = Synced()
    changed = _changed(root, mirror.versions(), done)
    for batch in batches(changed, lambda file: sum(len(text) for _, text in file.passages)):
        added, retired = mirror.update(batch)
        done.added, done.retired = done.added + added, done.retired + retired
    return done


def _changed(root: Path, known: dict[str, str], done: Synced) -> Iterator[File]:
    """What cannot be read keeps its notes."""

    def closed(error: OSError) -> None:
        done.problems.append(f"Cannot read {error.filename}: {error.strerror}.")
        for name in [name for name in known if (root / name).is_relative_to(error.filename)]:
            del known[name]

    for parent, folders, names in os.walk(root, onerror=closed):
        folders[:] = sorted(f for f in folders if not f.startswith(".") and f != "node_modules")
        for path in sorted(Path(parent, name) for name in names if not name.startswith(".")):
            if path.suffix.lower() not in SUFFIXES or path.is_symlink() or not path.is_file():
                continue
            done.files += 1
            name = intake.storable(path.relative_to(root).as_posix())
            try:
                if file := _read(path, name, known.pop(name, None)):
                    yield file
            except InputError as error:
                done.problems.append(str(error))
    yield from map(File, known)


def _read(path: Path, name: str, known: str | None) -> File | None:
    with opening.reading(name):
        status = path.stat()
        if (version := f"{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_size}") == known:
            return None
        if status.st_size > LARGEST_FILE:
            raise InputError(f"{name} is larger than the limit of {LARGEST_FILE >> 20} MiB.")
        with path.open("rb") as file:
            text = opening.decoded(file).read().rstrip("\x1a")
    if "\0" in text:
        raise InputError(f"{name} is not text.")
    written: date | float = status.st_mtime
    with suppress(ValueError):
        written = date.fromisoformat(path.name[:10])
    return File(name, version, written, list(_passages(text)))


def _passages(text: str) -> Iterator[tuple[int, str]]:
    """Paragraphs and list items with their lines, each led by the heading that it stands under."""
    text = _FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), text)
    lines = text.split("\n")
    blocks = [
        token
        for token in _blocks(text)
        if token.map
        and token.type not in ("hr", "bullet_list_open", "ordered_list_open")
        and token.level == (token.type == "list_item_open")
    ]
    heading = ""
    for block, following in pairwise([*blocks, None]):
        assert block and block.map
        body = "\n".join(line.rstrip() for line in lines[slice(*block.map)]).strip()
        if block.type == "heading_open":
            title = body.split("\n")[0].strip("# ")
            heading = f"{title[:100]}: " if re.search(r"[^\W\d]", title) else ""
            opens = following and (following.type != block.type or following.tag > block.tag)
            body = title if heading and not opens else ""
        else:
            body = heading + re.sub(r"^[-*+]\s+", "", body)
        for start in range(0, len(body), MAX_TEXT):
            yield block.map[0] + 1 + body.count("\n", 0, start), body[start : start + MAX_TEXT]
