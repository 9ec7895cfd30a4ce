"""Follows a folder of Markdown and text files."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path

from memgraph.core import intake
from memgraph.core.errors import InputError
from memgraph.core.results import Synced
from memgraph.core.settings import MAX_NAME
from memgraph.edit.folder_sync import File
from memgraph.formats import markdown, opening, stamps
from memgraph.formats.batching import batches
from memgraph.memory import Memory

SUFFIXES = (".md", ".markdown", ".txt")
LARGEST_MIB = 10  # a file is read whole, and a larger one is hardly a note

# The rest of an OpenClaw workspace is the agent's own instructions, skills and working files.
_OPENCLAW_SIGNS = ("AGENTS.md", "SOUL.md")
_OPENCLAW_MEMORY = ("memory.md", "user.md", "memory")


def sync(
    memory: Memory,
    folder: str | os.PathLike[str],
    *,
    user_id: str,
    name: str | None = None,
    scope: str | None = None,
) -> Synced:
    """Store what is new in a folder of notes, and retire what is gone from it.

    Args:
        memory: Where to store it.
        folder: Of an OpenClaw workspace, only `MEMORY.md`, `USER.md` and `memory/` are read.
        user_id: Whose notes they are.
        name: What the folder is known by, so that it can move. By default, its path.
        scope: The project that the notes belong to. A folder is known within its scope.

    Returns:
        What changed, what was passed over, and the files that could not be read.

    Raises:
        InputError: There is no such folder. A file that cannot be read raises nothing: it keeps
            its notes, and is named in the result's `problems`.
        StoreError: The store cannot be written.

    Example:
        sync(memory, "~/notes", user_id="ana")
    """
    root = Path(folder).expanduser().resolve()
    if not root.is_dir():  # an unmounted disk must not look like a folder that was emptied
        raise InputError(f"{folder} is not a folder.")
    notes = memory.folder(name or intake.storable(str(root)), user_id=user_id, scope=scope)
    done = Synced()
    changed = _changed(root, notes.versions(), done)
    for batch in batches(changed, _size):
        notes.update(batch, done)
    return done


def _size(file: File) -> int:
    return sum(len(passage.text) for passage in file.passages)


def _changed(root: Path, known: dict[str, str], done: Synced) -> Iterator[File]:
    """The files that are new, changed or gone. `known` has each one's version as last read.

    Files are taken out of `known` as they are met, so those that remain in it are gone. What cannot
    be read is taken out too, and so keeps its notes.
    """

    def unreadable_folder(error: OSError) -> None:
        done.problems.append(f"Cannot read {error.filename}: {error.strerror}.")
        for name in [name for name in known if (root / name).is_relative_to(error.filename)]:
            del known[name]

    is_workspace = all(os.path.lexists(root / sign) for sign in _OPENCLAW_SIGNS)

    def is_read(path: Path, is_folder: bool) -> bool:
        if reason := _why_not_read(path, is_folder, is_workspace and path.parent == root):
            _skip(done, reason)
        return not reason

    for parent, folders, names in os.walk(root, onerror=unreadable_folder):
        folders[:] = sorted(own for own in folders if is_read(Path(parent, own), is_folder=True))
        for path in sorted(Path(parent, name) for name in names):
            if not is_read(path, is_folder=False):
                continue
            done.files += 1
            name = intake.storable(path.relative_to(root).as_posix())
            try:
                if file := _read(path, name, known.pop(name, None), done):
                    yield file
            except InputError as error:
                done.problems.append(str(error))
    yield from map(File, known)


def _why_not_read(path: Path, is_folder: bool, atop_workspace: bool) -> str | None:
    if path.name.startswith(".") or path.name == "node_modules":
        return "hidden files and folders, and node_modules"
    if atop_workspace and path.name.lower() not in _OPENCLAW_MEMORY:
        return "files and folders of the OpenClaw workspace that are not its memory"
    if os.path.islink(path):  # noqa: PTH114 - `Path` would raise in a folder that is closed to us
        return "links"
    if not is_folder and (path.suffix.lower() not in SUFFIXES or not path.is_file()):
        return "files that are neither Markdown nor text"
    return None


def _skip(done: Synced, what: str, count: int = 1) -> None:
    if count:
        done.skipped[what] = done.skipped.get(what, 0) + count


def _read(path: Path, name: str, known: str | None, done: Synced) -> File | None:
    """`None` if the file is still at the `known` version."""
    with opening.reading(name):
        status = path.stat()
        version = f"{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_size}"
        if version == known:
            return None
        if status.st_size > LARGEST_MIB * 2**20:
            raise InputError(f"{name} is larger than the limit of {LARGEST_MIB} MiB.")
        with path.open("rb") as file:
            text = opening.decoded(file).read().rstrip(opening.END_OF_FILE)
    if "\0" in text:
        raise InputError(f"{name} is not text.")
    stem = intake.storable(path.stem)
    day = stamps.day_named(stem) or stamps.day_named(name)  # or its folders': 2026/03/10.md
    with suppress(ValueError):  # one that leads the name counts even if it is still to come
        day = date.fromisoformat(stem[: len("2026-03-10")])
    note = markdown.read(text, day)
    _skip(done, "properties of layout in front matter", note.unread)
    about = ", ".join(filter(None, [markdown.subject(stem), *note.names]))[:MAX_NAME]
    return File(name, version, status.st_mtime, note.passages, about)
