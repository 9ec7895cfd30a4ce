"""What one user has said against the agent's attempts, and what a like task is told of that."""

from pydantic import BaseModel

from memgraph.core.records import Record
from memgraph.recall import briefing
from memgraph.recall.briefing.layout import Layout
from memgraph.recall.briefing.lessons import is_criticised
from memgraph.store.user import UserStore


class Lessons(BaseModel):
    cases: list[Record]
    """Those that drew a complaint, the latest first."""
    told: str
    """What an agent is told of lessons and skills, if a task was given."""


def lessons(user: UserStore, scope: str | None, task: str) -> Lessons:
    cases = [own for own in user.shown(scope) if own.kind == "case" and own.is_current()]
    shown = filter(None, map(user.veil().show, cases))
    found = [own.model_copy(deep=True) for own in shown if is_criticised(own)]
    layout = Layout(sections=briefing.experience([user], task, briefing.Present([], scope=scope)))
    room = briefing.CONTEXT_TOKENS
    return Lessons(
        cases=sorted(found, key=lambda own: own.timestamp, reverse=True),
        told=layout.fit(room, room, user.settings.token_counter).text,
    )
