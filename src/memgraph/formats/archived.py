"""Checks that a record of an export is one that a store could hold. It changes nothing in it.

The limits on input do not apply: redaction lengthens a text, and repeats merge their metadata.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
from itertools import chain
from typing import Any

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict

from memgraph.core import intake
from memgraph.core.errors import InputError
from memgraph.core.forgetting.requests import is_request
from memgraph.core.intake.values import is_deeper_than
from memgraph.core.kinds import KINDS
from memgraph.core.payloads import (
    Fields,
    FilePassage,
    ForgetRequest,
    NamedEntity,
    Statement,
    StoreItem,
    stored_types,
)
from memgraph.core.records import Record, affirmed
from memgraph.core.schemas import KIND_NAME
from memgraph.core.settings import MAX_DEPTH

LONGEST_TEXT = 10_000_000  # characters; many times what redaction can make of the longest message
DEEPEST = 2 * MAX_DEPTH  # a record keeps its caller's JSON some levels down
LONGEST_ID = 2000  # bytes, which is about what an entry of a PostgreSQL index can hold

_IN_COLUMNS = ("id", "text", "session_id", "agent_id", "name")
_ENTITIES = TypeAdapter(Sequence[NamedEntity])


def record(fields: object) -> Record:
    """The record that a line of an export gives. Raises `InputError` if no store held it."""
    if not isinstance(fields, dict):
        raise InputError(f"A record must be an object, not {type(fields).__name__}.")
    _check_json(fields)
    with intake.validating("record"):
        found = Record.model_validate(fields, extra="forbid")
    _check_columns(found)
    _check_times(found)
    _check_entities(found)
    _check_details(found)
    _check_indexed_details(found)
    return found


def _check_json(fields: dict[str, Any]) -> None:
    """Python reads more as JSON than a store can write."""
    if is_deeper_than(fields, DEEPEST):
        raise InputError(f"This record is nested deeper than the limit of {DEEPEST} levels.")
    try:
        json.dumps(fields, ensure_ascii=False, allow_nan=False).encode()
    except UnicodeEncodeError:
        raise InputError("This record holds a lone surrogate, which is not valid text.") from None
    except ValueError:
        raise InputError("This record holds NaN or an infinity, which is not JSON.") from None


def _check_columns(found: Record) -> None:
    """What a database would refuse only once the records before it had been written."""
    if len(found.text) > LONGEST_TEXT:
        raise InputError(
            f"This record's text has {len(found.text):,} characters, "
            f"and the limit is {LONGEST_TEXT:,}."
        )
    for name in _IN_COLUMNS:
        if "\0" in (getattr(found, name) or ""):
            raise InputError(f"This record's {name} holds a NUL, which is not valid text.")
    if not 0 < len(found.id.encode()) <= LONGEST_ID:
        raise InputError(f"A record needs an id, of at most {LONGEST_ID:,} bytes.")
    intake.identifier(found.user_id, "user_id")
    if found.scope is not None:
        intake.identifier(found.scope, "scope")
    if not found.from_file:  # whose session is its path, however long
        intake.optional_identifier(found.session_id, "session_id")


def _check_times(found: Record) -> None:
    for name, value in found:
        if isinstance(value, datetime) and not value.tzinfo:
            raise InputError(f"This record's {name} needs a zone, as in 2026-03-10T09:00Z.")


def _check_entities(found: Record) -> None:
    """Search reads them on a record of any kind."""
    try:
        _ENTITIES.validate_python(Statement(found).entities, strict=True)
    except ValidationError:
        raise InputError(
            "Each of this record's entities needs a name, and aliases as text."
        ) from None


def _check_details(found: Record) -> None:
    """The code that reads a kind relies on its payload. Keys that it does not declare are kept."""
    is_of_a_schema = hasattr(Fields(found), "fields") and KIND_NAME.fullmatch(found.kind)
    if found.kind not in KINDS and not is_of_a_schema:
        raise InputError(f"Unknown kind {found.kind!r:.60}, and it has no fields.", "kind")
    payload: type = FilePassage if found.from_file else KINDS[found.kind].details
    try:
        adapter(payload).validate_python(found.details, strict=True)
    except ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(map(str, fault["loc"]))
        if fault["type"] == "missing":
            raise InputError(f"This {found.kind} lacks the detail {name!r}.") from None
        raise InputError(
            f"This {found.kind} has a wrong detail {name!r}: {fault['msg']}."
        ) from None


def _check_commitment(found: Record) -> None:
    noted = Statement(found)
    with suppress(ValueError, TypeError, AttributeError):
        times = map(datetime.fromisoformat, filter(None, [noted.agreed, *noted.settled.values()]))
        if isinstance(noted.repeats, str) and all(time.tzinfo for time in times):
            return
    raise InputError("This record's detail 'repeats', 'agreed' or 'settled' is unreadable.")


def _check_indexed_details(found: Record) -> None:
    """Search reads these on a record of any kind, so a wrong one would fail every recall."""
    if not isinstance(StoreItem(found).key, str):
        raise InputError("This record's detail 'key' must be a string.")
    hides = ForgetRequest(found).hides if is_request(found) else None
    for span in chain.from_iterable(hides["spans"].values() if hides else ()):
        if len(span) != 2 or not 0 <= span[0] < span[1]:
            raise InputError("Each span that this request hides needs a start, and a later stop.")
    _check_commitment(found)
    with suppress(ValueError):
        if all(time.tzinfo for time in affirmed(found)):
            return
    raise InputError("This record's detail 'affirmed' must list ISO times, each with a zone.")


@cache
def adapter(payload: type) -> TypeAdapter[Any]:
    return TypeAdapter(TypedDict("Stored", stored_types(payload)))  # type: ignore[operator]
