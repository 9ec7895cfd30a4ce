"""All that holds of one user now, with no limit on its length."""

from pydantic import BaseModel, Field

from memgraph.core import fields
from memgraph.core.kinds import KINDS
from memgraph.core.records import Record, now
from memgraph.store.user import UserStore


class Standing(BaseModel):
    """Each memory is in one part, and what matters most is first."""

    instructions: list[Record] = Field(default_factory=list)
    pinned: list[Record] = Field(default_factory=list)
    states: list[Record] = Field(default_factory=list)
    traits: list[Record] = Field(default_factory=list)
    own_kinds: dict[str, list[Record]] = Field(default_factory=dict)
    """The records of the application's schemas, by kind."""
    claims: list[Record] = Field(default_factory=list)
    """What rests on the word of an assistant, a tool or a document."""


def standing(user: UserStore, scope: str | None) -> Standing:
    """What holds in that scope, or with `None` in any scope."""
    found, moment = Standing(), now()
    with user.index() as index:
        for record in index.by_importance():
            if record.is_current(moment) and record.applies_in(scope) and _stands(record):
                _part_for(record, found).append(record.model_copy(deep=True))
    return found


def _stands(record: Record) -> bool:
    """Whether it says how things are. Events, plans and retellings have views of their own."""
    kind = KINDS[record.kind]
    return bool(record.pinned or kind.order or kind.profile or fields.has_fields(record))


def _part_for(record: Record, found: Standing) -> list[Record]:
    kind = KINDS[record.kind]
    if kind.order:  # no briefing has somebody else's instruction, even if it is pinned
        return found.claims if record.claimed_by else found.instructions
    if record.pinned:
        return found.pinned
    if record.claimed_by:
        return found.claims
    if fields.has_fields(record):
        return found.own_kinds.setdefault(record.kind, [])
    return found.states if kind.profile == "states" else found.traits
