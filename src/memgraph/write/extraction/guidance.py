"""What an application adds to extraction: its schemas, its trusted tools and its own words."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any, Optional

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    create_model,
    model_validator,
)
from pydantic.alias_generators import to_snake
from pydantic.json_schema import SkipJsonSchema

from memgraph.core import schemas
from memgraph.core.schemas import Schema
from memgraph.core.settings import Settings
from memgraph.models.prompts import Turns, instructions_of
from memgraph.models.replies import Lenient
from memgraph.models.schemas import AS_TEXT, LAST_RESORT, OWN_TYPES, from_text
from memgraph.write.proposals.replies import Entry, Feedback, SharedFeedback


class _ByKind(BaseModel):
    # Entries under a name that is no kind make the reply unreadable, or they would be lost unseen.
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _take_class_names(cls, data: Any) -> Any:
        """A model may write "SupportTicket" for "support_ticket"."""
        if not isinstance(data, dict):
            return data
        return {to_snake(name): entries for name, entries in data.items()}


def text(
    prompts: Mapping[str, Turns],
    settings: Settings,
    scoped: bool = False,
    after_a_task: bool = False,
) -> str:
    """The sections that follow the prompt's own. By default there are none."""
    wording = {name: instructions_of(turns) for name, turns in prompts.items()}
    sections = [wording["scope"]] if scoped else []
    if after_a_task:
        sections.append(wording["feedback"])
        if settings.shared_lessons:
            sections.append(wording["shared_lessons"])
    if declared := schemas.by_kind(settings.schemas):
        sections += [wording["schemas"], *map(_described, declared.values())]
    if settings.trusted_tools:
        sections.append(wording["trusted_tools"])
    if own_words := settings.instructions.strip():
        sections += [wording["instructions"], own_words]
    return "\n\n".join(sections)


def reply_type(plain: type[BaseModel], settings: Settings) -> type[BaseModel]:
    """The reply, with a list in `records` for each schema."""
    declared = tuple(schemas.by_kind(settings.schemas).values())
    return _with_records(plain, declared) if declared else plain


@lru_cache(maxsize=8)
def with_feedback(plain: type[BaseModel], shared: bool) -> type[BaseModel]:
    """The provider is told of a plain list, since it takes only so many unions."""
    entry = SharedFeedback if shared else Feedback
    field = Annotated[list[entry] | SkipJsonSchema[None], Lenient]  # type: ignore[valid-type]
    return create_model(plain.__name__, __base__=plain, feedback=(field, None))


@lru_cache(maxsize=64)
def _with_records(plain: type[BaseModel], declared: tuple[Schema, ...]) -> type[BaseModel]:
    lists: dict[str, Any] = {}
    for n, schema in enumerate(declared):
        entries = list[_entry(schema)]  # type: ignore[misc, valid-type]
        # By alias, since a kind may have a name that no field can have, such as "schema".
        lists[f"kind_{n}"] = entries | None, Field(None, alias=schemas.kind_name(schema))
    records = create_model("Records", __base__=_ByKind, **lists)
    either_way = Annotated[records | None, BeforeValidator(from_text)]
    field = Field(None, json_schema_extra={AS_TEXT: LAST_RESORT})
    return create_model(plain.__name__, __base__=plain, records=(either_way, field))


def _entry(schema: Schema) -> type[Entry]:
    """The provider is told the fields' types. They are checked later, an entry at a time."""
    optional: dict[str, Any] = {
        name: (Optional[field.annotation], None)  # noqa: UP045
        for name, field in schema.model_fields.items()
    }
    given = create_model(f"{schema.__name__}Fields", **optional)
    as_it_comes = Annotated[Any, PlainValidator(from_text, json_schema_input_type=given)]
    field = Field(json_schema_extra={AS_TEXT: OWN_TYPES})
    return create_model(f"{schema.__name__}Entry", __base__=Entry, fields=(as_it_comes, field))


@lru_cache(maxsize=64)
def _described(schema: Schema) -> str:
    shape = json.dumps(schema.model_json_schema(by_alias=False), ensure_ascii=False)
    keys = ", ".join(f'"{name}"' for name in schemas.key_fields(schema)) or "none"
    return f'### "{schemas.kind_name(schema)}"\n\nKey fields: {keys}.\n\n{shape}'
