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
from memgraph.formats.batching import batches
from memgraph.memory import Memory, internals
from memgraph.operations.mirror import File
from memgraph.results import Synced
from memgraph.settings import MAX_TEXT

SUFFIXES = (".md", ".markdown", ".txt")
LARGEST_FILE = 10 << 20

_FRONT_MATTER = re.compile(r"\A---\n[\w-]+:.*\n(?:(?:[\w-]+:|[ \t#-]).*\n){0,200}?---\n")
_ARMOUR = re.compile(r"-----BEGIN [A-Z ]+-----(?:[^-]|-(?!----))*+-----END .*")
# Without underlined headings: in notes, `---` under a paragraph is a rule.
_blocks = MarkdownIt("commonmark").enable("table").disable(["inline", "lheading"]).parse


def sync(
    memory: Memory, folder: str | os.PathLike[str], *, user_id: str, name: str | None = None
) -> Synced:
    """Store what is new, and retire what is gone. The folder is known by `name`, or by its path."""
    root = Path(folder).expanduser().resolve()
    if not root.is_dir():  # an unmounted disk must not look like a folder that was emptied
        raise InputError(f"{folder} is not a folder.")
    mirror = internals.mirror(memory, name or intake.storable(str(root)), user_id)
    done = Synced()
    changed = _changed(root, mirror.versions(), done)
    for batch in batches(changed, lambda file: sum(len(text) for _, text in file.passages)):
        mirror.update(batch, done)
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
    """Paragraphs and list items with their lines, each led by the headings that it is under."""
    text = _FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), text)
    lines = text.split("\n")
    # A key with a blank line in it must stay one passage, or redaction would miss the rest.
    unbroken = _ARMOUR.sub(lambda match: "x" + "\nx" * match[0].count("\n"), text)
    blocks = [
        token
        for token in _blocks(unbroken)
        if token.map
        and token.type not in ("hr", "bullet_list_open", "ordered_list_open")
        and token.level == (token.type == "list_item_open")
    ]
    headings: dict[str, str] = {}  # by tag: h1, h2...
    for block, following in pairwise([*blocks, None]):
        assert block and block.map
        body = "\n".join(line.rstrip() for line in lines[slice(*block.map)]).strip()
        if block.type == "heading_open":
            headings = {tag: title for tag, title in headings.items() if tag < block.tag}
            body = re.sub(r"\A#+\s*(\d{4}-\d\d-\d\d\Z)?|\s+#+\Z", "", body)
            opens = following and (following.type != block.type or following.tag > block.tag)
            title = body[:100]
            body = _under(headings, body) if len(body) > 100 or not opens else ""
            headings[block.tag] = title
        else:
            body = _under(headings, re.sub(r"^[-*+]\s+", "", body))
        for start in range(0, len(body), MAX_TEXT):
            yield block.map[0] + 1 + body.count("\n", 0, start), body[start : start + MAX_TEXT]


def _under(headings: dict[str, str], body: str) -> str:
    path = " / ".join(filter(None, headings.values()))
    return f"{path}: {body}" if path and body else body
