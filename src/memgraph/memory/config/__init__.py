"""The arguments of `Memory`, from the environment and from one TOML file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from memgraph.core.settings import Settings

ARGUMENTS = ("store", "model", "embeddings", "reranker", "tenant")  # beside the settings
DEFAULT_STORE = "memory.db"


def options(path: str | os.PathLike[str] | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """What `given` says, or else the environment, or else the file. Defaults are left out.

    Args:
        path: The file. By default the one that `MEMGRAPH_CONFIG` names, if it names any.
        given: Flags, or a caller's own arguments.

    Raises:
        InputError: The file cannot be read, or a key or a value is wrong. It says where.
    """
    path = path or os.environ.get("MEMGRAPH_CONFIG")
    found = in_environment()
    # The arguments are plain text. Only a file or a setting has to be parsed.
    if path or any(name in Settings.model_fields for name in found):
        # Imported only now, since it would slow the start of every plain command.
        from memgraph.memory.config.sources import read

        found = read(Path(path).expanduser() if path else None, given)
    return {"store": DEFAULT_STORE, **found, **given}


def as_environment(path: Path | None, flags: Mapping[str, str]) -> dict[str, str]:
    """The variables that give the same options to a process in another folder.

    The file is only named, so that later changes to it count.
    """
    from memgraph.memory.config.sources import names_a_path

    here = Path.cwd()
    texts = {**in_environment(), **flags}
    if options(path, {})["store"] == DEFAULT_STORE:  # no file says where it is
        texts.setdefault("store", DEFAULT_STORE)
    for name, text in texts.items():
        if names_a_path(name):
            texts[name] = located(text, here)
    if texts.get("redact") == "":  # an empty variable counts as not set
        texts["redact"] = "none"
    if path:
        texts["config"] = located(str(path), here)
    return {variable(name): text for name, text in texts.items()}


def variable(name: str) -> str:
    return f"MEMGRAPH_{name.upper()}"


def in_environment() -> dict[str, str]:
    """The text of each variable that is set, by the name of its argument or setting."""
    names = (*ARGUMENTS, *Settings.model_fields)
    return {name: text for name in names if (text := os.environ.get(variable(name)))}


def listed(text: str) -> list[str]:
    """A list as a flag or a variable gives it: `a,b`, or `none`."""
    return [item for item in text.replace(",", " ").split() if item != "none"]


def located(place: str, folder: Path) -> str:
    """A path that starts from that folder. A URL, or the name for no file, stays as it is."""
    if "://" in place or place == ":memory:" or not place.strip():
        return place
    return str((folder / Path(place).expanduser()).absolute())
