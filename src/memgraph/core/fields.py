"""Records that have fields. Nothing here needs the schema that made them."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Fields
from memgraph.core.records import Record


def has_fields(record: Record) -> bool:
    return KINDS[record.kind].merge == "fields"


def text(kind: str, values: Mapping[str, Any]) -> str:
    """What is searched and shown: "Order (number: 1042; status: shipped)"."""
    pairs = "; ".join(f"{name}: {_written(value)}" for name, value in values.items())
    return f"{kind.replace('_', ' ').capitalize()} ({pairs})"


def plain(values: Mapping[str, Any]) -> str:
    """The values without their names, which is all of a record that anybody said."""
    return " ".join(map(_written, values.values()))


def key(values: Mapping[str, Any], key_fields: Iterable[str]) -> tuple[tuple[str, str], ...]:
    """What is equal in two versions of one thing. With no key fields, that is everything."""
    names = sorted(key_fields) or sorted(values)
    return tuple((name, _written(values.get(name)).casefold()) for name in names)


def overturned_in(record: Record) -> list[str]:
    """The messages that gave a value which the next version changed. The others still hold."""
    own = Fields(record)
    messages: list[str] = []
    for name in own.changed:
        if origin := own.origins.get(name):  # a default came from no message
            messages += [id for id in origin["sources"] if id in record.quotes]
    return messages


def _written(value: Any) -> str:
    """A value as text on one line."""
    whole = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return " ".join(whole.split())
