"""What a memory gains when it is said again."""

from datetime import datetime

from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Dates, Details, Statement
from memgraph.core.records import Record, affirmed, labels

MOST_EVIDENCE = 100  # the latest sources and times are kept, so that a daily remark stays small


def add_evidence(memory: Record, repeat: Record) -> None:
    """Give the memory the repeat's sources and times, and whatever else it lacked."""
    if memory.claimed_by and not repeat.claimed_by:  # the user has now said it themselves
        memory.claimed_by, memory.role, memory.name = None, repeat.role, repeat.name
    _add_sources(memory, repeat)
    _add_metadata(memory, repeat)
    _add_content(memory, repeat)
    _add_times(memory, repeat)
    del Details(memory).outdated_reading  # it no longer rests on that reading alone


def set_affirmed(record: Record, times: list[datetime]) -> None:
    """Note the later times at which it was said again, in place of those that it had."""
    del Details(record).affirmed
    if times:
        Details(record).affirmed = [time.isoformat() for time in times[-MOST_EVIDENCE:]]


def _add_sources(memory: Record, repeat: Record) -> None:
    memory.sources = list(dict.fromkeys(memory.sources + repeat.sources))[-MOST_EVIDENCE:]
    quotes = repeat.quotes | memory.quotes
    memory.quotes = {id: quote for id, quote in quotes.items() if id in memory.sources}


def _add_metadata(memory: Record, repeat: Record) -> None:
    """A filter on the metadata of either must find it, even where they differ on a key."""
    memory.metadata = repeat.metadata | memory.metadata
    if any(repeat.metadata.items() <= known.items() for known in labels(memory)):
        return
    by_source = dict(Details(memory).repeated_under)
    if repeat.sources:
        by_source[repeat.sources[0]] = repeat.metadata
    Details(memory).repeated_under = {id: by_source[id] for id in memory.sources if id in by_source}


def _add_content(memory: Record, repeat: Record) -> None:
    memory.confidence = max(filter(None, (memory.confidence, repeat.confidence)), default=None)
    memory.category = memory.category or repeat.category
    memory.pinned = memory.pinned or repeat.pinned
    if repeat.subject and not memory.subject:
        memory.subject = repeat.subject
        memory.predicate = repeat.predicate
        memory.object = repeat.object
    if entities := Statement(repeat).entities:
        others = [known for known in Statement(memory).entities if known not in entities]
        Statement(memory).entities = [*entities, *others]


def _add_times(memory: Record, repeat: Record) -> None:
    ours, theirs = Statement(memory), Statement(repeat)
    if ours.repeats and not theirs.repeats:  # a mention of one time does not end the series
        repeat = repeat.model_copy(update={"expires_at": memory.expires_at})
    elif theirs.repeats and not (ours.repeats or ours.when):
        ours.repeats, ours.from_ = theirs.repeats, theirs.from_
    if memory.expires_at and repeat.expires_at:
        memory.expires_at = max(memory.expires_at, repeat.expires_at)
    else:
        memory.expires_at = None
    if KINDS[memory.kind].happens_once and Dates(memory).when:
        return  # an event keeps its date, however often it is told
    times = sorted({memory.timestamp, *affirmed(memory), repeat.timestamp, *affirmed(repeat)})
    memory.timestamp = times[0]
    set_affirmed(memory, times[1:])
