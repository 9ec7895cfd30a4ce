"""What the installers share. A host's settings name a plugin only while its folder is whole."""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from memgraph.core import files
from memgraph.core.errors import InputError

Json = dict[str, Any]

_REPLACED = "replaced.json"


def copy_plugin(name: str, folder: Path, replaced: object) -> None:
    """Put the plugin in `folder`, with a note of the memory that it takes the place of."""
    for source in filter(Path.is_file, (files.shipped("plugins") / name).iterdir()):
        write(folder / source.name, source.read_text("utf-8"))
    write(folder / _REPLACED, json.dumps(replaced))


def replaced(folder: Path) -> Any:
    """The host's setting from before the plugin was first installed, or `None`."""
    try:
        return json.loads((folder / _REPLACED).read_bytes())
    except (OSError, ValueError):
        return None


def delete_plugin(folder: Path) -> list[Path]:
    if not folder.exists():
        return []
    try:
        shutil.rmtree(folder)
    except OSError as error:
        raise InputError(f"Cannot remove {folder}: {error.strerror}.") from None
    return [folder]


def read_settings(
    path: Path, parse: Callable[[str], object], fault: type[Exception] = ValueError
) -> Json:
    """The host's settings. `fault` is what `parse` raises for text that it cannot read."""
    try:
        text = path.read_text("utf-8-sig") if path.exists() else ""
        settings = parse(text) if text.strip() else None
    except (OSError, ValueError, RecursionError, fault) as error:
        raise InputError(f"Cannot read {path}: {error}. Nothing was changed.") from None
    if not isinstance(settings, dict | None):
        raise InputError(f"{path} must hold settings by name. Nothing was changed.")
    return settings or {}


@contextmanager
def editing(path: Path, section: str) -> Iterator[None]:
    """Names the file when a section turns out not to have the shape that its host documents."""
    try:
        yield
    except (AttributeError, TypeError):
        raise InputError(f"{section!r} in {path} is malformed. Nothing was changed.") from None


def without_empty(settings: Mapping[str, Any]) -> Json:
    return {name: value for name, value in settings.items() if value not in (None, {}, [])}


def write(path: Path, text: str) -> None:
    """Through a link, if the settings are one: people keep them among their dotfiles."""
    with files.creating(path.resolve(), replace=True) as draft:
        draft.write_text(text, "utf-8")
