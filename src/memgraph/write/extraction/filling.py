"""Holds the fields that a model has filled in to their schema."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from memgraph.core import fields, schemas
from memgraph.core.payloads import Fields, Origin
from memgraph.core.records import Record
from memgraph.core.schemas import Schema
from memgraph.write.guards import structural
from memgraph.write.guards.structural import Quote, UnsupportedError

LONGEST_RECORD = 2000  # characters, so that one record cannot fill a recall


def stated(schema: Schema, given: object) -> dict[str, Any]:
    """The schema's fields to which the model gave a value. Null says nothing."""
    values = given if isinstance(given, Mapping) else {}
    found = {name: values[name] for name in schema.model_fields if values.get(name) is not None}
    if missing := [name for name in schemas.key_fields(schema) if name not in found]:
        raise UnsupportedError(f"it lacks its key field {missing[0]}")
    if not found:
        raise UnsupportedError("it has no fields")
    return found


def fill(record: Record, schema: Schema, values: Mapping[str, Any], said: Iterable[str]) -> None:
    """Give the record those values, of which the ones named in `said` rest on its sources."""
    at = record.timestamp.isoformat()
    origins = {name: Origin(sources=list(record.sources), at=at) for name in said if name in values}
    own = Fields()
    own.fields, own.key_fields, own.origins = dict(values), schemas.key_fields(schema), origins
    record.text, record.details = fields.text(record.kind, values), vars(own)


def validated(schema: Schema, values: dict[str, Any], base: Record | None) -> dict[str, Any]:
    """The values as the schema makes them, with the defaults that the stored version lacks.

    An update gives only what has changed, so it is the whole that has to be valid.
    """
    stored = Fields(base).fields if base else {}
    held = {name: value for name, value in stored.items() if name in schema.model_fields}
    try:
        whole = schema.model_validate_json(json.dumps(held | values), by_name=True)
    except ValidationError as error:  # its message would repeat the user's words in the totals
        fault = error.errors()[0]
        where = f"its field {fault['loc'][0]}" if fault["loc"] else "it"
        raise UnsupportedError(f"{where} does not fit the schema ({fault['type']})") from None
    clean = whole.model_dump(
        mode="json", by_alias=False, include=set(schema.model_fields), exclude_none=True
    )
    structural.check_size(fields.text("", clean), LONGEST_RECORD)
    return {name: value for name, value in clean.items() if name in values or name not in held}


def spanning(quotes: list[Quote]) -> dict[str, str]:
    """For each message, one quote from the first that was cited of it to the last.

    Fields are given in several places, and erasing the record has to find all of them.
    """
    spans: dict[str, tuple[int, int]] = {}
    for turn, words in quotes:
        start = turn.text.index(words)
        stop = start + len(words)
        first, last = spans.get(turn.id, (start, stop))
        spans[turn.id] = min(first, start), max(last, stop)
    return {turn.id: turn.text[slice(*spans[turn.id])] for turn, _ in quotes}
