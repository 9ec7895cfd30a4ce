"""The arguments of `Memory`, from the environment and from one TOML file.

A new field of `Settings` needs nothing here.
"""

import json
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import (
    ConfigDict,
    ImportString,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from memgraph.core import forks
from memgraph.core.errors import InputError
from memgraph.core.settings import Settings
from memgraph.recall.search.signals import weights_with

ARGUMENTS = ("store", "model", "embeddings", "reranker", "tenant")  # beside the settings
DEFAULT_STORE = "memory.db"

_COLLECTIONS = {dict, frozenset, list, set, tuple, Collection, Mapping, Sequence}
_CODE = {Callable, type}  # what a file can only name, as "module:name"


class Configuration(Settings):
    """The settings, with the other arguments of `Memory`."""

    model_config = ConfigDict(defer_build=True)  # a plain command never needs it

    store: str = DEFAULT_STORE
    model: str | None = None
    embeddings: str | None = None
    reranker: str | None = None
    tenant: str = "default"

    @field_validator("*", mode="before")
    @classmethod
    def _from_text(cls, value: Any, field: ValidationInfo) -> Any:
        """A variable holds only text, and a file holds no functions or classes."""
        types = _types(field.field_name or "")
        if isinstance(value, str) and types & _COLLECTIONS:
            value = json.loads(value) if value.startswith(("[", "{")) else listed(value)
        if not types & _CODE:
            return value
        if isinstance(value, list):
            return [_imported(item) for item in value]
        return _imported(value)

    @field_validator("weights")
    @classmethod
    def _known_signals(cls, weights: dict[str, float]) -> dict[str, float]:
        weights_with(weights)  # raises for an unknown name, while its line can still be told
        return weights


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
        found = _read(Path(path).expanduser() if path else None, given)
    return {"store": DEFAULT_STORE, **found, **given}


def as_environment(path: Path | None, flags: Mapping[str, str]) -> dict[str, str]:
    """The variables that give the same options to a process in another folder.

    The file is only named, so that later changes to it count.
    """
    here = Path.cwd()
    texts = {**in_environment(), **flags}
    if options(path, {})["store"] == DEFAULT_STORE:  # no file says where it is
        texts.setdefault("store", DEFAULT_STORE)
    for name, text in texts.items():
        if _names_a_path(name):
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


def _read(path: Path | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """Whatever is set in `given`, the environment or the file, which rank in that order."""
    text = _text(path) if path else ""
    written = _table(path, text) if path else {}

    def place(name: str) -> str:
        """Where the value that counted was written."""
        if name in given:
            return "The arguments"
        if name in in_environment():
            return variable(name)
        return _line_of(path, text, name) if path else "The environment"

    # The other arguments may be objects, such as a chat model, and `Memory` checks them.
    settings = {name: value for name, value in given.items() if name in Settings.model_fields}
    try:
        found = Configuration.model_validate(written | in_environment() | settings)
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0]) if fault["loc"] else "settings"
        reason = fault["msg"].removeprefix("Value error, ").rstrip(".")
        raise InputError(f"{place(name)}: invalid {name}. {reason}.", name) from None
    return {name: getattr(found, name) for name in found.model_fields_set}


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read the configuration {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _table(path: Path, text: str) -> dict[str, Any]:
    """The file's keys. Its paths, and the modules that it names, start from its own folder."""
    with forks.delayed():  # imported only now, to spare the start of every plain command
        import tomllib
        from difflib import get_close_matches
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    known, folder = Configuration.model_fields, path.absolute().parent
    for name, value in table.items():
        if name not in known:
            choices = ", ".join(get_close_matches(name.lower(), known, n=1) or known)
            where = _line_of(path, text, name)
            raise InputError(f"{where}: unknown key {name!r:.60}. Use: {choices}.", name)
        if isinstance(value, str) and _names_a_path(name):
            table[name] = located(value, folder)
        if _types(name) & _CODE and str(folder) not in sys.path:
            sys.path.append(str(folder))
    return table


def _names_a_path(name: str) -> bool:
    return name == "store" or Path in _types(name)


def _line_of(path: Path, text: str, key: str) -> str:
    """`tomllib` keeps no line numbers, so look for `key =`, `key.part =` or `[key]`."""
    found = re.search(rf"""(?m)^[ \t\["']*{re.escape(key)}["' \t]*[=.\]]""", text)
    if not found:
        return str(path)
    line = text.count("\n", 0, found.start()) + 1
    return f"{path}, line {line}"


def _types(name: str) -> set[Any]:
    """Every type that a field's annotation mentions, each without its parameters."""

    def within(annotation: Any) -> Iterator[Any]:
        outer = get_origin(annotation) or annotation
        yield outer
        if outer in _CODE:  # a function's parameters say nothing of the setting's own type
            return
        for inner in get_args(annotation):
            yield from within(inner)

    return set(within(Configuration.model_fields[name].annotation))


def _imported(value: Any) -> Any:
    """What "module:name" names. Any other value is the thing itself already."""
    if not isinstance(value, str):
        return value
    try:
        return TypeAdapter(ImportString).validate_python(value)
    except ValidationError as error:
        raise ValueError(f"{error.errors()[0]['msg']}. Name it as 'module:name'") from None
