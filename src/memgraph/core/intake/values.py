"""Checks on single values: text, ids and JSON."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar, get_args

from pydantic import ValidationError

from memgraph.core.errors import InputError
from memgraph.core.settings import MAX_DEPTH, MAX_METADATA, MAX_NAME, MAX_TEXT
from memgraph.core.text.hashes import fingerprint

ID_LENGTH = 16  # hex digits, as many as a random id has

T = TypeVar("T")

# PostgreSQL's text cannot hold a NUL, and UTF-8 cannot hold half of a surrogate pair.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@contextmanager
def validating(what: str) -> Iterator[None]:
    """Report Pydantic's complaints as an `InputError`."""
    try:
        yield
    except ValidationError as error:
        faults = [(".".join(map(str, own["loc"])), own["msg"]) for own in error.errors()]
        listed = "; ".join(f"{field}: {message}" for field, message in faults)
        first_field, _ = faults[0]
        raise InputError(f"Invalid {what}. {listed}.", first_field) from None


def text(value: object, what: str, limit: int = MAX_TEXT) -> str:
    """The value as text that can be stored. `what` names the argument in an error."""
    if not isinstance(value, str):
        raise InputError(f"{what} must be a string, not {type(value).__name__}.", what)
    if len(value) > limit:
        raise InputError(
            f"{what} is too long: {len(value):,} characters, and the limit is {limit:,}. "
            "Shorten or split it.",
            what,
        )
    return storable(value)


def storable(value: str) -> str:
    return _UNSTORABLE.sub("\ufffd", value)


def statement(value: object) -> str:
    if not (cleaned := text(value, "text").strip()):
        raise InputError("text is empty. Say what to remember.", "text")
    return cleaned


def identifier(value: object, what: str) -> str:
    """An id or a name. A whole number counts as its digits."""
    if isinstance(value, int) and not isinstance(value, bool):
        value = str(value)
    if value is None or not (cleaned := text(value, what, MAX_NAME)).strip():
        raise InputError(f"{what} is empty. Pass a non-empty string.", what)
    if cleaned != value:  # repairing it could make two ids one
        raise InputError(f"{what} holds a NUL or a lone surrogate. Pass valid text.", what)
    return cleaned


def optional_identifier(value: object, what: str) -> str | None:
    return None if value is None or value == "" else identifier(value, what)


def stable_id(words: str) -> str:
    """An id that is the same whenever the same words come again."""
    return fingerprint(words)[:ID_LENGTH]


def count(value: object, what: str, least: int) -> int:
    if not isinstance(value, int) or value < least:
        raise InputError(f"{what} must be a whole number from {least} up, not {value!r:.60}.", what)
    return value


def choice(value: T, choices: Any, what: str) -> T:
    """`choices` is a `Literal`."""
    if value not in get_args(choices):
        raise InputError(f"{what} must be one of: {', '.join(get_args(choices))}.", what)
    return value


def metadata(value: object) -> dict[str, Any]:
    return {} if value is None else json_object(value, "metadata", MAX_METADATA)


def json_object(value: object, what: str, limit: int) -> dict[str, Any]:
    """A copy that holds only JSON values, and takes at most `limit` characters as JSON."""
    if not isinstance(value, Mapping):
        raise InputError(f"{what} must be a dict, not {type(value).__name__}.", what)
    try:
        encoded = json.dumps(dict(value), ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{what} must hold only JSON values: {error}.", what) from None
    cleaned = dict(json.loads(text(encoded, what, limit)))
    if is_deeper_than(cleaned, MAX_DEPTH):
        raise InputError(f"{what} is nested deeper than the limit of {MAX_DEPTH} levels.", what)
    return cleaned


def is_deeper_than(value: object, levels: int) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list):
        return False
    return levels == 0 or any(is_deeper_than(inner, levels - 1) for inner in value)


def several(value: str | Iterable[str]) -> list[str]:
    """A lone string is one item, not a run of letters."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def ids(given: Iterable[str]) -> set[str]:
    return {identifier(id, "id") for id in several(given)}
