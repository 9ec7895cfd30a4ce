"""Reads and checks the environment and the file. A new field of `Settings` needs nothing here."""

import json
import re
import sys
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import ImportString, TypeAdapter, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, InitSettingsSource, SettingsConfigDict

from memgraph.core.errors import InputError
from memgraph.core.settings import Settings
from memgraph.memory import config
from memgraph.recall.search.signals import weights_with

_COLLECTIONS = {dict, frozenset, list, set, tuple, Collection, Mapping, Sequence}
_CODE = {Callable, type}  # what a file can only name, as "module:name"


class Configuration(BaseSettings, Settings):
    """The settings, with the other arguments of `Memory`."""

    model_config = SettingsConfigDict(
        env_prefix="MEMGRAPH_", env_ignore_empty=True, enable_decoding=False, frozen=True
    )

    store: str = config.DEFAULT_STORE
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
            value = json.loads(value) if value.startswith(("[", "{")) else config.listed(value)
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


def read(path: Path | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """Whatever is set in `given`, the environment or the file, which rank in that order."""
    text = _text(path) if path else ""
    written = _table(path, text) if path else {}

    class Layered(Configuration):
        @classmethod
        def settings_customise_sources(cls, settings_cls: Any, *_: Any, **usual: Any) -> Any:
            file = InitSettingsSource(settings_cls, written)
            return usual["init_settings"], usual["env_settings"], file

    def place(name: str) -> str:
        """Where the value that counted was written."""
        if name in given:
            return "The arguments"
        if name in config.in_environment():
            return config.variable(name)
        return _line_of(path, text, name) if path else "The environment"

    # The other arguments may be objects, such as a chat model, and `Memory` checks them.
    settings = {name: value for name, value in given.items() if name in Settings.model_fields}
    try:
        found = Layered(**settings)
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
        if isinstance(value, str) and names_a_path(name):
            table[name] = config.located(value, folder)
        if _types(name) & _CODE and str(folder) not in sys.path:
            sys.path.append(str(folder))
    return table


def names_a_path(name: str) -> bool:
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
