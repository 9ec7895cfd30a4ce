"""What the retrieval graph takes, carries and returns."""

import operator
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel
from typing_extensions import TypedDict

from memgraph.core import intake
from memgraph.core.kinds import Mode
from memgraph.core.records import Hit, now
from memgraph.core.results import Recall, Search, Trace
from memgraph.models.replies import Lenient
from memgraph.recall.options import Options, excluded
from memgraph.recall.search.searcher import Reach
from memgraph.store.tenant import TenantStore


class Input(TypedDict, total=False):
    query: str
    user_id: str
    mode: Mode
    options: dict[str, Any]  # any other argument of `recall`
    beside_a_briefing: bool  # tell each thing once, and say if a list is partial


def as_input(query: str, user_id: str, options: Mapping[str, Any]) -> Input:
    """The mode stands apart from the other options, so that Studio shows a field for it."""
    others = dict(options)
    mode = others.pop("mode", "hybrid")
    return Input(query=query, user_id=user_id, mode=mode, options=others)


class Output(TypedDict):
    result: Recall


class Request(BaseModel):
    """A recall whose arguments have been checked."""

    query: str
    reach: Reach
    mode: Mode
    k: int | None
    max_tokens: int
    beside_a_briefing: bool

    @classmethod
    def parse(cls, given: Input, store: TenantStore) -> Self:
        options = {**(given.get("options") or {}), "mode": given.get("mode", "hybrid")}
        query = store.screen.redact(intake.text(given.get("query"), "query"))
        user = store.user(given.get("user_id"))
        zone, catalogue = user.zone(), store.catalogue
        others = [
            intake.identifier(id, "also") for id in intake.several(options.pop("also", None) or ())
        ]
        # These need the settings or the store. `Options` checks the rest.
        reach = Reach(
            owners=list(dict.fromkeys([user.owner, *(store.user(id).owner for id in others)])),
            kinds=catalogue.kinds(options.pop("kinds", None)),
            asked_at=now().astimezone(zone),
            as_of=intake.up_to(options.pop("as_of", None), zone, "as_of"),
            where=catalogue.checked(intake.record_filter(options.pop("filter", None), zone)),
            scope=intake.optional_identifier(options.pop("scope", None), "scope"),
            exclude=excluded(options.pop("exclude", None) or ()),
        )
        with intake.validating("recall"):
            rest = dict(Options.model_validate(options))
        reach = replace(reach, min_relevance=rest["min_relevance"])
        return cls(
            query=query,
            reach=reach,
            beside_a_briefing=given.get("beside_a_briefing", False),
            **rest,
        )


# The chat model is sent this schema, and a docstring would be sent with it.
class SubQuery(BaseModel):
    query: str
    entities: Annotated[list[str] | None, Lenient] = None
    when: Annotated[str | None, Lenient] = None
    kinds: Annotated[list[str] | None, Lenient] = None
    layer: Annotated[Literal["keyword", "vector", "graph"] | None, Lenient] = None


class Task(TypedDict):
    """One sub-query to run."""

    request: Request
    sub_query: SubQuery
    round: int
    wide: bool  # the question gathers, so the search sweeps many lines


class Found(BaseModel):
    """What one sub-query found."""

    round: int
    search: Search
    hits: list[Hit]
    warnings: list[str]


class State(TypedDict, total=False):
    request: Request
    hits: list[Hit]  # for the query as it stands
    found: Annotated[list[Found], operator.add]  # for each sub-query
    gathers: bool  # the answer is spread over many conversations
    swept: list[Hit]  # all that the model has been given to pick from
    picked: list[Hit]
    trace: Trace
    result: Recall
