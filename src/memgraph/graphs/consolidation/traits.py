"""Questions about a pair of memories, on which both code and the guards rely."""

import re

from memgraph.graphs.consolidation.pairs import Pair
from memgraph.kinds import KINDS
from memgraph.records import Record
from memgraph.text.cues import names
from memgraph.text.similarity import statement
from memgraph.text.terms import query_terms, words

SAME_MEANING = 0.8  # closeness


def comparable(pair: Pair) -> bool:
    """Only like can repeat like: a run on Monday is not the run on Friday."""
    return pair.new.kind == pair.old.kind and when(pair.new) == when(pair.old)


def when(record: Record) -> str | None:
    dated = KINDS[record.kind].merge == "occurrence"
    return record.details.get("when") or (str(record.timestamp.date()) if dated else None)


def can_conflict(pair: Pair) -> bool:
    """What happened stays so, and a plan does not change what is true today."""
    earlier, later = sorted((pair.old, pair.new), key=lambda record: record.timestamp)
    passing = later.kind in ("foresight", "state") and earlier.kind == "fact"
    return KINDS[earlier.kind].merge == "claim" and not passing


def one_breath(pair: Pair) -> bool:
    return bool(set(pair.new.sources) & set(pair.old.sources))


def two_people(pair: Pair) -> bool:
    """ "I am a nurse" from Ana and from Bram."""
    differ = pair.new.name and pair.old.name and pair.new.name != pair.old.name
    return bool(differ) and "i" in statement(pair.new.text).words


def numbers(record: Record) -> set[str]:
    return set(re.findall(r"\d+", record.text))


def news(pair: Pair) -> int:
    """How many content words the new one has that the old lacks."""
    known = statement(pair.old.text).topic
    return sum(known.isdisjoint(stems) for stems in query_terms(pair.new.text))


def proper_names(record: Record) -> frozenset[str]:
    first = words(record.text)[:1] if re.match(r"(?!The |O |A )[A-ZÀ-Ý]", record.text) else []
    return frozenset([*first, *words(" ".join(names(record.text)))])
