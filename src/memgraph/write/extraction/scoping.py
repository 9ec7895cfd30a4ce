"""Which memories of a scope's talk are about the person, and so hold in every scope."""

from memgraph.core.language import ANY
from memgraph.core.records import Record
from memgraph.models.numbering import by_number
from memgraph.store.index.entities import USER, entity_key
from memgraph.write.proposals.replies import Item


def stays_with_the_person(memory: Record, item: Item, known: list[Record]) -> bool:
    """The model decides. Where it has not, only what is plainly personal leaves the scope."""
    if memory.claimed_by:  # a project's files and tools do not speak for the person elsewhere
        return False
    for change in item.changes or ():
        old = by_number(known, change.id)
        if change.how == "repeats" and old and old.scope is None:
            return True  # a copy within the scope would outlive any change to the original
    if item.personal is not None:
        return item.personal
    of_the_user = entity_key(memory.subject or "") in (USER, entity_key(memory.name or USER))
    return memory.pinned or (of_the_user and memory.predicate in ANY.identifying)
