"""What the consolidation graph takes and returns."""

from typing_extensions import TypedDict

from memgraph.core.kinds import OnConflict
from memgraph.core.records import Record
from memgraph.core.results import Usage
from memgraph.write.proposals.pairs import Review


class Input(TypedDict, total=False):
    user_id: str
    new: list[str | Record]  # a string stands for a fact that is stated now
    review: Review
    on_conflict: OnConflict
    defer: bool  # do not call the judge now


class Decision(TypedDict, total=False):
    added: list[Record]
    updated: list[Record]
    results: list[Record]  # for each new memory in words, the record that now stands for it
    stored: bool  # they are in the store already, and only lacked a verdict
    based_on: int  # the version of the user's memories that all this was decided against
    model_error: str  # the judge failed, so only what code could decide is applied
    cost: Usage
