"""The routes under /v1. Each is named after its call of `Memory`, and most only pass it on."""

from collections.abc import Callable, Iterator
from inspect import Parameter, signature
from typing import Annotated, Any

from fastapi import Query
from fastapi.responses import StreamingResponse
from pydantic import TypeAdapter

from memgraph.apps.callers import Caller
from memgraph.apps.web import bodies
from memgraph.apps.web.access import User, UserOrAll, Who
from memgraph.core import intake
from memgraph.core.errors import InputError, NotFoundError
from memgraph.core.records import Record
from memgraph.core.results import Page, Receipt, Status
from memgraph.memory import Memory

routes = bodies.router()

CHUNK_CHARS = 1 << 18

_OBJECT = TypeAdapter(dict[str, Any])


def _get(call: Callable[..., Any]) -> None:
    """Offer a call with its arguments in the query. A time stays text, for `Memory` to read."""

    def route(caller: Caller, user_id: str | None, **given: Any) -> Any:
        return call(caller.memory, user_id=user_id, **given)

    arguments = [
        own.replace(annotation=str | None) if name == "as_of" else own
        for name, own in signature(call).parameters.items()
        if name not in ("self", "user_id")
    ]
    _add("GET", call, route, arguments)


def _post(call: Callable[..., Any], takes: type[bodies.Body]) -> None:
    """Offer a call with its arguments in a body."""

    def route(caller: Caller, user_id: str | None, body: bodies.Body) -> Any:
        return call(caller.memory, user_id=user_id, **_within_reach(body, caller))

    _add("POST", call, route, [Parameter("body", Parameter.KEYWORD_ONLY, annotation=takes)])


def _add(verb: str, call: Callable[..., Any], route: Any, arguments: list[Parameter]) -> None:
    """FastAPI reads a route's signature. The user may be left out wherever the call allows that."""
    declared = signature(call)
    user = UserOrAll if declared.parameters["user_id"].default is None else User
    who = [
        Parameter("caller", Parameter.KEYWORD_ONLY, annotation=Who),
        Parameter("user_id", Parameter.KEYWORD_ONLY, annotation=user),
    ]
    route.__signature__ = declared.replace(parameters=[*arguments, *who])
    routes.add_api_route(f"/{call.__name__}", route, methods=[verb], name=call.__name__)


_get(Memory.history)
_get(Memory.explain)
_get(Memory.profile)
_get(Memory.upcoming)
_get(Memory.related)
_get(Memory.graph)
_get(Memory.scopes)
_get(Memory.status)

_post(Memory.recall, bodies.Query)
_post(Memory.ask, bodies.Question)
_post(Memory.for_turn, bodies.ForTurn)
_post(Memory.remember, bodies.Remember)
_post(Memory.add_case, bodies.AddCase)
_post(Memory.revise_case, bodies.ReviseCase)
_post(Memory.correct, bodies.Correct)
_post(Memory.end, bodies.End)
_post(Memory.undo, bodies.ById)
_post(Memory.pin, bodies.Pin)
_post(Memory.expire, bodies.Expire)
_post(Memory.maintain, bodies.Maintain)
_post(Memory.reextract, bodies.Reextract)


@routes.post("/add", response_model=list[Record])
def add(body: bodies.Add, caller: Who, user: User) -> StreamingResponse:
    body.check_size()
    stored = caller.memory.add(user_id=user, **dict(body))
    # Each message comes back with the metadata that all share, so the reply can be very long.
    return StreamingResponse(_in_chunks(stored), media_type="application/json")


@routes.post("/forget")
def forget(body: bodies.Forget, caller: Who, user: User) -> Receipt:
    receipt = caller.memory.forget(user_id=user, **dict(body))
    if caller.bound_to is not None:  # it is warned, but may not learn who the other users are
        receipt.left_behind = {}
    return receipt


@routes.post("/set_timezone")
def set_timezone(body: bodies.SetTimezone, caller: Who, user: User) -> dict[str, str]:
    return {"zone": caller.memory.set_timezone(body.zone, user_id=user)}


@routes.post("/restore")
def restore(body: bodies.Restore, caller: Who, user: User) -> dict[str, int]:
    return {"restored": caller.memory.restore(user_id=user, **dict(body))}


@routes.post("/flush")
def flush(caller: Who, user: UserOrAll, body: bodies.Flush | None = None) -> Status:
    return caller.memory.flush(user_id=user, **dict(body or {}))


@routes.post("/briefing")
def briefing(body: bodies.Briefing, caller: Who, user: User) -> dict[str, str]:
    return {"context": caller.memory.briefing(user_id=user, **_within_reach(body, caller))}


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


@routes.get("/users")
def users(
    caller: Who, after: str = "", limit: Annotated[int, Query(ge=1, le=10_000)] = 1000
) -> list[str]:
    """In order. Pass the last as `after` for the following page."""
    return [user for user in caller.users() if user > after][:limit]


def _in_chunks(records: list[Record]) -> Iterator[str]:
    chunk = "["
    for place, record in enumerate(records):
        chunk += ("," if place else "") + record.model_dump_json()
        if len(chunk) > CHUNK_CHARS:
            yield chunk
            chunk = ""
    yield chunk + "]"


def _json_object(text: str | None, name: str) -> dict[str, Any]:
    with intake.validating(name):
        return _OBJECT.validate_json(text) if text else {}


def _within_reach(body: bodies.Body, caller: Caller) -> dict[str, Any]:
    """The body as keywords. A caller that is bound to one user may name no other in `also`."""
    if not isinstance(body, bodies.Reaching):
        return dict(body)
    return dict(body) | {"also": [caller.user(other) for other in body.also]}
