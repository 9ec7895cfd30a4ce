"""An application's own kinds of memory, each declared by a Pydantic model."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ImportString, PydanticUserError
from pydantic.alias_generators import to_snake

from memgraph.core.kinds import KINDS

Schema = type[BaseModel]

KIND_NAME = re.compile(r"\w{1,64}")


def kind_name(schema: Schema) -> str:
    """`SupportTicket` makes records of the kind "support_ticket"."""
    return to_snake(schema.__name__)


def key_fields(schema: Schema) -> list[str]:
    """The fields that tell one such thing from another, if the model names any."""
    named = getattr(schema, "key_fields", ())
    if isinstance(named, str):  # ("number") with its comma forgotten
        return [named]
    return list(named)


def by_kind(given: Sequence[Schema] | None) -> dict[str, Schema]:
    """Every schema that extraction fills in: those of built-in kinds, and the application's."""
    built_in = {name: kind.schema for name, kind in KINDS.items() if kind.schema}
    return built_in | {kind_name(schema): schema for schema in given or ()}


def _usable(schema: Schema) -> Schema:
    """Refuse now, when memory is opened, what would otherwise fail in a background job."""
    title, name = schema.__name__, kind_name(schema)
    if name in KINDS or not KIND_NAME.fullmatch(name):
        raise ValueError(f"{title} needs another name, since {name!r} is built in or is no word")
    if "key_fields" in schema.model_fields:
        raise ValueError(f"{title}.key_fields must be annotated as a ClassVar")
    if not schema.model_fields:
        raise ValueError(f"{title} has no fields")
    if unknown := [field for field in key_fields(schema) if field not in schema.model_fields]:
        raise ValueError(f"{title}.key_fields names {unknown[0]!r}, which is not one of its fields")
    try:
        schema.model_json_schema()
    except PydanticUserError as error:
        raise ValueError(f"{title} cannot be described in JSON: {error.message}") from None
    return schema


def _distinct(schemas: tuple[Schema, ...]) -> tuple[Schema, ...]:
    for name, count in Counter(map(kind_name, schemas)).items():
        if count > 1:
            raise ValueError(f"{count} schemas would make the kind {name!r}")
    return schemas


# As a setting: each is a model, or its import path, such as "shop.models:Order".
Schemas = Annotated[
    tuple[Annotated[ImportString[Schema], AfterValidator(_usable)], ...], AfterValidator(_distinct)
]
