"""Routes that read. Each is named after its call of `Memory`."""

from typing import Annotated, Any

from fastapi import Query
from pydantic import TypeAdapter

from memgraph.apps.callers import Caller
from memgraph.apps.web import bodies
from memgraph.apps.web.access import User, UserOrAll, Who
from memgraph.core import intake
from memgraph.core.errors import InputError, NotFoundError
from memgraph.core.records import Record
from memgraph.core.results import (
    Answer,
    Edge,
    Explanation,
    GraphPath,
    Page,
    Profile,
    Recall,
    Status,
    Turn,
)

routes = bodies.router()

_OBJECT = TypeAdapter(dict[str, Any])


@routes.post("/recall")
def recall(body: bodies.Query, caller: Who, user: User) -> Recall:
    return caller.memory.recall(user_id=user, **_within_reach(body, caller))


@routes.post("/ask")
def ask(body: bodies.Question, caller: Who, user: User) -> Answer:
    return caller.memory.ask(user_id=user, **_within_reach(body, caller))


@routes.post("/briefing")
def briefing(body: bodies.Briefing, caller: Who, user: User) -> dict[str, str]:
    return {"context": caller.memory.briefing(user_id=user, **_within_reach(body, caller))}


@routes.post("/for_turn")
def for_turn(body: bodies.ForTurn, caller: Who, user: User) -> Turn:
    return caller.memory.for_turn(user_id=user, **_within_reach(body, caller))


@routes.get("/list")
def list_(
    caller: Who,
    user: User,
    kinds: Annotated[list[str] | None, Query()] = None,
    as_of: str | None = None,
    session_id: str | None = None,
    agent_id: str | None = None,
    since: str | None = None,
    until: str | None = None,
    metadata: Annotated[str | None, Query(description="A JSON object.")] = None,
    filter: Annotated[str | None, Query(description="More conditions, as a JSON object.")] = None,
    include_archived: bool = False,
    include_ended: bool = False,
    latest_first: bool = False,
    scope: str | None = None,
    cursor: Annotated[int | None, Query(ge=0, le=2**32)] = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> Page:
    """Pass `next` as `cursor` for the following page."""
    where = {
        "metadata": _json_object(metadata, "metadata"),
        "session_id": session_id,
        "agent_id": agent_id,
        "since": since,
        "until": until,
        "include_archived": include_archived,
    }
    more = _json_object(filter, "filter")
    if twice := [name for name in more if where.get(name)]:
        raise InputError(f"{twice[0]} is given both by itself and in filter.", "filter")
    return caller.memory.views.page(
        user,
        cursor,
        limit,
        kinds=kinds,
        as_of=as_of,
        filter=where | more,
        include_ended=include_ended,
        latest_first=latest_first,
        scope=scope,
    )


@routes.get("/get")
def get(id: str, caller: Who, user: User) -> Record:
    if not (record := caller.memory.get(id, user_id=user)):
        raise NotFoundError("This user has no record with that id.", "id")
    return record


@routes.get("/history")
def history(id: str, caller: Who, user: User) -> list[Record]:
    return caller.memory.history(id, user_id=user)


@routes.get("/explain")
def explain(id: str, caller: Who, user: User) -> Explanation:
    return caller.memory.explain(id, user_id=user)


@routes.get("/profile")
def profile(caller: Who, user: User, scope: str | None = None) -> Profile:
    return caller.memory.profile(user_id=user, scope=scope)


@routes.get("/upcoming")
def upcoming(caller: Who, user: User, scope: str | None = None) -> list[Record]:
    return caller.memory.upcoming(user_id=user, scope=scope)


@routes.get("/related")
def related(
    entity: str,
    caller: Who,
    user: User,
    depth: int = 2,
    as_of: str | None = None,
    scope: str | None = None,
) -> list[GraphPath]:
    return caller.memory.related(entity, user_id=user, depth=depth, as_of=as_of, scope=scope)


@routes.get("/graph")
def graph(
    caller: Who, user: User, as_of: str | None = None, scope: str | None = None
) -> list[Edge]:
    return caller.memory.graph(user_id=user, as_of=as_of, scope=scope)


@routes.get("/scopes")
def scopes(caller: Who, user: User) -> list[str]:
    return caller.memory.scopes(user_id=user)


@routes.get("/users")
def users(
    caller: Who, after: str = "", limit: Annotated[int, Query(ge=1, le=10_000)] = 1000
) -> list[str]:
    """In order. Pass the last as `after` for the following page."""
    known = caller.memory.users() if caller.bound_to is None else [caller.bound_to]
    return [user for user in known if user > after][:limit]


@routes.get("/status")
def status(caller: Who, user: UserOrAll) -> Status:
    return caller.memory.status(user_id=user)


def _json_object(text: str | None, name: str) -> dict[str, Any]:
    with intake.validating(name):
        return _OBJECT.validate_json(text) if text else {}


def _within_reach(body: bodies.Reaching, caller: Caller) -> dict[str, Any]:
    """The body as keywords. A caller that is bound to one user may name no other in `also`."""
    return dict(body) | {"also": [caller.user(other) for other in body.also]}
