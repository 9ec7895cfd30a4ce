"""Routes for the hub's pages. They change with the pages, so OpenAPI leaves them out."""

import shlex
from typing import Annotated

from fastapi import APIRouter, Body, Query, Request
from pydantic import BaseModel

from memgraph.apps.web.access import Named, User, UserOrAll, Who
from memgraph.core.errors import InputError
from memgraph.core.kinds import KINDS
from memgraph.core.records import Record
from memgraph.core.results import Explanation, Status
from memgraph.edit import closings
from memgraph.memory.views import Views
from memgraph.recall.views.digest import Digest
from memgraph.recall.views.graph import Graph
from memgraph.recall.views.lessons import Lessons
from memgraph.recall.views.queue import Queue, Work
from memgraph.recall.views.standing import Standing
from memgraph.recall.views.tasks import Tasks
from memgraph.recall.views.threads import Thread, Threads
from memgraph.recall.views.timeline import Timeline

# Not under /hub/, where the guard asks for no key.
routes = APIRouter(prefix="/views", include_in_schema=False)

LAST_ARRIVAL = 2**32  # beyond the number of any record


class Frame(BaseModel):
    """What every page needs."""

    users: list[str]
    user: str | None
    """The one asked for, or else the first. `None` if the caller can reach no such user."""
    scopes: list[str] = []
    kinds: list[str] = []
    warnings: list[str] = []
    """The scopes, kinds and warnings are that user's."""
    has_model: bool
    flags: str
    """What a command needs in order to reach the same store."""
    needs_attention: int
    """Failed jobs and requests to forget, of all the users within reach."""


class Opened(Explanation):
    """A record, with what the panel may offer to do to it."""

    is_source: bool
    correctable: bool
    pinnable: bool
    endable: bool


class Jobs(Queue):
    status: Status


@routes.get("/frame")
def frame(request: Request, caller: Who, user_id: Named = None) -> Frame:
    memory, views = caller.memory, caller.memory.views
    users, queue = caller.users(), views.queue(caller.bound_to)
    found = Frame(
        users=users,
        user=_chosen(users, user_id),
        has_model=views.has_model,
        flags=_flags(views, request.state.is_owner),
        needs_attention=queue.failed + len(queue.requests),
    )
    if found.user is not None:
        found.scopes = memory.scopes(user_id=found.user)
        found.kinds = views.kinds(found.user)
        found.warnings = memory.status(user_id=found.user).warnings
    return found


@routes.get("/record")
def record(id: str, caller: Who, user: User) -> Opened:
    explanation = caller.memory.views.explain(user, id)
    return Opened(
        **dict(explanation),
        is_source=explanation.record.is_source,
        correctable=_is_correctable(explanation.record),
        pinnable=_is_pinnable(explanation.record),
        endable=_is_endable(explanation.record),
    )


@routes.post("/records")
def records(ids: Annotated[list[str], Body(embed=True)], caller: Who, user: User) -> list[Record]:
    """A receipt can name more ids than an address holds."""
    return caller.memory.views.records(user, ids)


@routes.get("/digest")
def digest(caller: Who, user: User, scope: str | None = None) -> Digest:
    return caller.memory.views.digest(user, scope)


@routes.get("/tasks")
def tasks(caller: Who, user: User, scope: str | None = None) -> Tasks:
    return caller.memory.views.tasks(user, scope)


@routes.get("/lessons")
def lessons(caller: Who, user: User, scope: str | None = None, task: str = "") -> Lessons:
    return caller.memory.views.lessons(user, scope, task)


@routes.get("/threads")
def threads(
    caller: Who,
    user: User,
    scope: str | None = None,
    only_withdrawn: bool = False,
    page: Annotated[int, Query(ge=0, le=LAST_ARRIVAL)] = 0,
) -> Threads:
    return caller.memory.views.threads(user, scope, only_withdrawn, page)


@routes.get("/thread")
def thread(
    caller: Who,
    user: User,
    session_id: str | None = None,
    scope: str | None = None,
    start: Annotated[int | None, Query(ge=0)] = None,
) -> Thread:
    alone = caller.bound_to is not None
    return caller.memory.views.thread(user, session_id, scope=scope, start=start, alone=alone)


@routes.get("/timeline")
def timeline(
    caller: Who,
    user: User,
    kinds: Annotated[list[str] | None, Query()] = None,
    scope: str | None = None,
    include_ended: bool = False,
    at: Annotated[float | None, Query(allow_inf_nan=False)] = None,
    number: Annotated[int, Query(ge=0, le=LAST_ARRIVAL)] = LAST_ARRIVAL,
    month: Annotated[str | None, Query(pattern=r"^\d{4}-\d\d$")] = None,
) -> Timeline:
    start = None if at is None else (at, number)
    return caller.memory.views.timeline(
        user, kinds=kinds, scope=scope, include_ended=include_ended, start=start, month=month
    )


@routes.get("/standing")
def standing(caller: Who, user: User, scope: str | None = None) -> Standing:
    return caller.memory.views.standing(user, scope)


@routes.get("/graph")
def graph(
    caller: Who,
    user: User,
    around: Annotated[str, Query(max_length=500)] = "",
    as_of: str | None = None,
    scope: str | None = None,
) -> Graph:
    return caller.memory.views.graph(user, around, as_of, scope)


@routes.get("/jobs")
def jobs(caller: Who, user: UserOrAll) -> Jobs:
    status = caller.memory.status(user_id=user)
    return Jobs(**dict(caller.memory.views.queue(user)), status=status)


@routes.get("/work")
def work(caller: Who, user: User, kind: str = "extract", failed: bool = True) -> Work:
    return caller.memory.views.work(user, kind, failed)


def _chosen(users: list[str], asked_for: str | None) -> str | None:
    if asked_for is None:
        return users[0] if users else None
    return asked_for if asked_for in users else None


def _is_correctable(record: Record) -> bool:
    already_corrected = record.reason == "corrected"
    return not (KINDS[record.kind].not_correctable or record.from_file or already_corrected)


def _is_endable(record: Record) -> bool:
    try:
        closings.refuse_if_not_endable(record)
    except InputError:
        return False
    return record.is_current() or record.is_upcoming()


def _is_pinnable(record: Record) -> bool:
    """Whether a pin can be put on it, or taken off."""
    kind = KINDS[record.kind]
    can_be_briefed = record.is_current() or record.is_upcoming()
    return (kind.explicit or kind.is_statement) and (record.pinned or can_be_briefed)


def _flags(views: Views, is_owner: bool) -> str:
    """The flags of a command that reaches this store, with "STORE" for what must not be told.

    Any other caller may be on another machine, and a database's URL may hold a password.
    """
    store = str(views.path) if views.path and is_owner else "STORE"
    flags = ["--store", store]
    if views.tenant != "default":
        flags += ["--tenant", views.tenant]
    return shlex.join(flags)
