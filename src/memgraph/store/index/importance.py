"""How much a memory matters, whatever the query."""

from datetime import datetime

from memgraph.core.kinds import KINDS
from memgraph.core.language import ANY
from memgraph.core.payloads import Statement
from memgraph.core.records import Record, last_affirmed
from memgraph.store.index.entities import USER, entity_key

# On extraction's scale of 1 to 3. What a call stored has no grade, and gets one from its triple.
USUAL, IDENTITY = 2, 3


def importance(record: Record) -> tuple[bool, int, bool, datetime]:
    """A key to sort by, greatest for what matters most. Age only parts equals."""
    selves = (USER, entity_key(record.user_id), entity_key(record.name or USER))
    about_the_user = entity_key(record.subject or USER) in selves
    says_who_they_are = about_the_user and record.predicate in ANY.identifying
    grade = Statement(record).importance or (IDENTITY if says_who_they_are else USUAL)
    always = record.pinned or KINDS[record.kind].order
    return always, grade, about_the_user, last_affirmed(record)


def is_defining(record: Record) -> bool:
    """It says who the user is."""
    return record.kind == "fact" and not record.claimed_by and importance(record)[1] >= IDENTITY
