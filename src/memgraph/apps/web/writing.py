"""Routes that change memory. Each is named after its call of `Memory`."""

from memgraph.apps.web import bodies
from memgraph.apps.web.access import User, UserOrAll, Who
from memgraph.core.records import Record
from memgraph.core.results import Receipt, Status, Upkeep

routes = bodies.router()


@routes.post("/add")
def add(body: bodies.Add, caller: Who, user: User) -> list[Record]:
    return caller.memory.add(user_id=user, **dict(body))


@routes.post("/remember")
def remember(body: bodies.Remember, caller: Who, user: User) -> Record:
    return caller.memory.remember(user_id=user, **dict(body))


@routes.post("/add_case")
def add_case(body: bodies.AddCase, caller: Who, user: User) -> Record:
    return caller.memory.add_case(user_id=user, **dict(body))


@routes.post("/revise_case")
def revise_case(body: bodies.ReviseCase, caller: Who, user: User) -> Record:
    return caller.memory.revise_case(user_id=user, **dict(body))


@routes.post("/correct")
def correct(body: bodies.Correct, caller: Who, user: User) -> Record:
    return caller.memory.correct(user_id=user, **dict(body))


@routes.post("/end")
def end(body: bodies.End, caller: Who, user: User) -> Record:
    return caller.memory.end(user_id=user, **dict(body))


@routes.post("/undo")
def undo(body: bodies.ById, caller: Who, user: User) -> Record:
    return caller.memory.undo(user_id=user, **dict(body))


@routes.post("/pin")
def pin(body: bodies.Pin, caller: Who, user: User) -> Record:
    return caller.memory.pin(user_id=user, **dict(body))


@routes.post("/expire")
def expire(body: bodies.Expire, caller: Who, user: User) -> Record:
    return caller.memory.expire(user_id=user, **dict(body))


@routes.post("/forget")
def forget(body: bodies.Forget, caller: Who, user: User) -> Receipt:
    receipt = caller.memory.forget(user_id=user, **dict(body))
    if caller.bound_to is not None:  # it is warned, but may not learn who the other users are
        receipt.left_behind = {}
    return receipt


@routes.post("/maintain")
def maintain(body: bodies.Maintain, caller: Who, user: UserOrAll) -> Upkeep:
    return caller.memory.maintain(user_id=user, **dict(body))


@routes.post("/restore")
def restore(body: bodies.Restore, caller: Who, user: User) -> dict[str, int]:
    return {"restored": caller.memory.restore(user_id=user, **dict(body))}


@routes.post("/flush")
def flush(caller: Who, user: UserOrAll, body: bodies.Flush | None = None) -> Status:
    return caller.memory.flush(user_id=user, **dict(body or {}))


@routes.post("/reextract")
def reextract(body: bodies.Reextract, caller: Who, user: User) -> Status:
    return caller.memory.reextract(user_id=user, **dict(body))
