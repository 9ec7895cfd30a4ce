"""What the retrieval graph takes, carries and returns."""

import operator
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel
from typing_extensions import TypedDict

from memgraph.core import intake
from memgraph.core.kinds import Mode
from memgraph.core.records import Filter, Hit
from memgraph.core.results import Recall, Search, Trace
from memgraph.memory.services import Services
from memgraph.models.replies import Lenient
from memgraph.recall.options import Options, excluded
from memgraph.recall.search.searcher import Reach
from memgraph.store.protocol import Owner


class Input(TypedDict, total=False):
    query: str
    user_id: str
    mode: Mode
    options: dict[str, Any]  # any other argument of `recall`


def as_input(query: str, user_id: str, options: Mapping[str, Any]) -> Input:
    """The mode stands apart from the other options, so that Studio shows a field for it."""
    others = dict(options)
    mode = others.pop("mode", "hybrid")
    return Input(query=query, user_id=user_id, mode=mode, options=others)


class Output(TypedDict):
    result: Recall


class Request(Options):
    """A recall whose arguments have been checked."""

    query: str
    user_id: str
    # These two are parsed, where `Options` has them as JSON.
    as_of: datetime | None  # type: ignore[assignment]
    filter: Filter  # type: ignore[assignment]

    @classmethod
    def parse(cls, given: Mapping[str, Any], services: Services) -> Self:
        options = given.get("options") or {}
        zone, catalogue = services.settings.timezone, services.catalogue
        others = intake.several(options.get("also") or ())
        # These need the settings or the store. Pydantic checks the rest.
        checked = {
            "query": services.screen.redact(intake.text(given.get("query"), "query")),
            "user_id": intake.identifier(given.get("user_id"), "user_id"),
            "mode": given.get("mode", "hybrid"),
            "kinds": catalogue.kinds(options.get("kinds")),
            "as_of": intake.up_to(options.get("as_of"), zone, "as_of"),
            "filter": catalogue.checked(intake.record_filter(options.get("filter"), zone)),
            "scope": intake.optional_identifier(options.get("scope"), "scope"),
            "exclude": excluded(options.get("exclude") or ()),
            "also": [intake.identifier(user, "also") for user in others],
        }
        with intake.validating("recall"):
            return cls.model_validate({**options, **checked})

    def reach(self, tenant: str) -> Reach:
        """What its searches may see."""
        owners = [Owner(tenant, user) for user in dict.fromkeys([self.user_id, *self.also])]
        return Reach(
            owners,
            self.kinds,
            self.as_of,
            self.filter,
            self.min_relevance,
            self.exclude,
            self.scope,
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


class State(Input, total=False):
    request: Request
    hits: list[Hit]  # for the query as it stands
    found: Annotated[list[Found], operator.add]  # for each sub-query
    gathers: bool  # the answer is spread over many conversations
    swept: list[Hit]  # all that the model has been given to pick from
    picked: list[Hit]
    trace: Trace
    result: Recall
