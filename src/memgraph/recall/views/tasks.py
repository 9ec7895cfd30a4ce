"""What one user has to do or has ahead, and what of that was closed of late."""

from datetime import date

from pydantic import BaseModel

from memgraph.core.kinds import KINDS
from memgraph.core.records import ENDINGS, Record
from memgraph.core.results import Upcoming
from memgraph.recall import review
from memgraph.store.user import UserStore

MOST_CLOSED = 10


class Tasks(BaseModel):
    today: date
    """The user's own."""
    open: list[Upcoming]
    closed: list[Record]
    """The latest first."""


def tasks(user: UserStore, scope: str | None) -> Tasks:
    closed = [own for own in user.shown(scope) if KINDS[own.kind].plan and own.reason in ENDINGS]
    closed.sort(key=lambda own: own.closed_at or own.recorded_at, reverse=True)
    shown = filter(None, map(user.veil().show, closed[:MOST_CLOSED]))
    today = user.today()
    return Tasks(
        today=today,
        open=review.upcoming(user, scope, today),
        closed=[own.model_copy(deep=True) for own in shown],
    )
