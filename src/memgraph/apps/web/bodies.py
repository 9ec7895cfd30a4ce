"""What routes take: the arguments of `Memory`'s calls, which check the values."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    field_validator,
    model_validator,
)

from memgraph.apps.web.faults import Fault
from memgraph.apps.web.load import has_more_values
from memgraph.core import intake
from memgraph.core.errors import InputError
from memgraph.core.kinds import Category, Mode, OnConflict
from memgraph.core.payloads import EndingOrDelay
from memgraph.recall.options import MOST_TOKENS, Options

Time = str | float
Texts = Annotated[list[str], Field(fail_fast=True)]
Messages = Annotated[list[str | dict[str, Any]], Field(fail_fast=True)]

MOST_OWNERS = 100  # in `also`; the server loads an index for each
MOST_ITEMS = 10_000  # in a list, or in a filter
MOST_SHARED = 20_000_000  # characters of `metadata`, which is stored with each message


async def _refuse_unknown(request: Request) -> None:
    """Ignoring `?dry_run=true`, or a misspelt `user_id`, could erase what was meant to be kept."""
    route = request.app.openapi()["paths"][request.scope["route"].path][request.method.lower()]
    known = {"user_id", *(parameter["name"] for parameter in route.get("parameters", ()))}
    unknown = request.query_params.keys() - known
    if not unknown:
        return
    takes = ", ".join(sorted(known))
    if "requestBody" in route:
        takes += "; the rest goes in the body"
    first = min(unknown)
    raise InputError(f"Unknown query parameter {first!r:.60}. It takes {takes}.", first)


def router() -> APIRouter:
    return APIRouter(
        prefix="/v1",
        dependencies=[Depends(_refuse_unknown)],
        responses={"4XX": {"model": Fault}},
        generate_unique_id_function=lambda route: route.name.rstrip("_"),
    )


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _up_to_the_first_unknown(cls, given: Any) -> Any:
        """Pydantic would build an error for each."""
        names = given if isinstance(given, dict) else {}
        unknown = next((name for name in names if name not in cls.model_fields), None)
        if unknown is None:
            return given
        return {name: given[name] for name in (*cls.model_fields, unknown) if name in given}

    @field_validator("*", mode="before")
    @classmethod
    def _capped(cls, value: Any) -> Any:
        if isinstance(value, list) and len(value) > MOST_ITEMS:
            raise ValueError(f"a list takes at most {MOST_ITEMS:,} items")
        return value

    @field_validator("filter", mode="before", check_fields=False)
    @classmethod
    def _small(cls, value: Any) -> Any:
        if has_more_values(json.dumps(value).encode(), MOST_ITEMS):
            raise ValueError(f"a filter takes at most {MOST_ITEMS:,} values")
        return value


class Add(Body):
    messages: str | Messages
    session_id: str | None = None
    agent_id: str | None = None
    metadata: dict[str, Any] | None = None
    timestamp: Time | None = None
    ttl: float | None = None
    scope: str | None = None

    def check_size(self) -> None:
        """By what would be stored, since one message can hold many results of tools."""
        count = len(intake.plain(self.messages))
        shared = count * len(json.dumps(self.metadata, ensure_ascii=False))
        if count > MOST_ITEMS or shared > MOST_SHARED:
            raise InputError("That is too much to store at once. Send it in parts.", "messages")


class Remember(Body):
    text: str
    kind: str = "fact"
    category: Category | None = None
    subject: str | None = None
    predicate: str | None = None
    object: str | None = None
    timestamp: Time | None = None
    due: str | None = None
    repeats: str | None = None
    ttl: float | None = None
    on_conflict: OnConflict | None = None
    pinned: bool = False
    metadata: dict[str, Any] | None = None
    scope: str | None = None


class Graded(Body):
    outcome: str | bool | None = None
    feedback: str | None = None


class AddCase(Graded):
    messages: Messages
    agent_id: str | None = None
    session_id: str | None = None
    scope: str | None = None


class ById(Body):
    id: str


class ReviseCase(Graded, ById):
    pass


class Correct(ById):
    text: str
    subject: str | None = None
    predicate: str | None = None
    object: str | None = None
    timestamp: Time | None = None
    when: str | None = None


class End(ById):
    reason: EndingOrDelay = "ended"
    due: str | None = None


class Pin(ById):
    pinned: bool = True


class Expire(ById):
    ttl: float | None


class SetTimezone(Body):
    zone: str | None


class Restore(Body):
    ids: Texts | None = None
    session_id: str | None = None


class Forget(Restore):
    matching: str | None = None
    everything: StrictBool = False  # a stray "yes" or 1 must not erase a user
    dry_run: bool = False
    scope: str | None = None
    with_sources: StrictBool = False


class Flush(Body):
    dry_run: bool = False


class Reextract(Flush):
    session_id: str | None = None


class Maintain(Body):
    summarise_after_days: float = 30
    archive_after_days: float = 90
    dry_run: bool = False


class Reaching(Body):
    also: Texts = Field([], max_length=MOST_OWNERS)
    exclude: Texts = []
    scope: str | None = None


class Briefing(Reaching):
    task: str | None = None
    max_tokens: int | None = Field(None, ge=0, le=MOST_TOKENS)


class ForTurn(Reaching):
    messages: str | Messages
    session_id: str | None = None
    max_tokens: int | None = Field(None, ge=0, le=MOST_TOKENS)
    max_thread_tokens: int | None = None
    mode: Mode = "hybrid"


class Searching(Reaching, Options):
    """The options of a recall, with the limit that the server sets on `also`."""

    kinds: Texts | None = None


class Query(Searching):
    query: str


class Question(Searching):
    question: str
