"""Queues stored talk to be read again, and estimates what reading costs."""

from collections.abc import Iterable, Iterator

from memgraph.core.kinds import KINDS, OUTDATED_READING
from memgraph.core.records import Record
from memgraph.core.results import Usage
from memgraph.memory.services import Services
from memgraph.models.deferred import guidance, recollection, rereading, segments
from memgraph.store.protocol import Changes, Owner, Stretch

# From the recorded replies of a capable model; docs/evaluation.md has the run.
REPLY_TOKENS = 600
KNOWN_GROWTH = 120  # the tokens that one segment adds to the memories shown with the next


def stretches(services: Services, owner: Owner, session_id: str | None) -> list[Stretch]:
    """Each session whole, or only that one, in the order in which they began."""
    sessions: dict[str | None, list[Record]] = {}
    for record in _sources(services.records(owner), session_id):
        sessions.setdefault(record.session_id, []).append(record)
    found = []
    with services.searcher.index(owner) as index:
        for records in sorted(sessions.values(), key=lambda records: records[0].timestamp):
            first, last = index.timeline.spans[records[0].id], index.timeline.spans[records[-1].id]
            found.append(Stretch(owner.user_id, records[0].session_id, first[0] - 1, last[-1]))
    return found


def _sources(records: Iterable[Record], session_id: str | None) -> list[Record]:
    return [own for own in records if own.is_source and session_id in (None, own.session_id)]


def queue(services: Services, owner: Owner, session_id: str | None) -> None:
    """Queue the talk, and mark the memories that the new reading may replace."""

    def plan() -> Changes:
        records = list(services.records(owner))
        again = {source.id for source in _sources(records, session_id)}
        marked = rereading.replaceable(records, again)
        for record in marked:
            record.details[OUTDATED_READING] = True
        return Changes(updated=marked, read_again=stretches(services, owner, session_id))

    services.change(owner, plan)


def estimate(services: Services, unread: Iterable[Stretch]) -> Usage:
    """The calls and tokens of extraction, by cutting the same segments that a run would."""
    count, total = services.settings.token_counter, Usage()
    prompt = count("".join(text for _, text in services.prompts["extract"]))
    prompt += count(guidance.text(services.prompts, services.settings))
    known: dict[Owner, int] = {}  # the tokens of each user's memories so far
    for stretch in unread:
        owner = Owner(services.tenant, stretch.user_id)
        if owner not in known:
            known[owner] = _tokens_known(services, owner)
        for talk in _tokens_of_segments(services, owner, stretch):
            shown = min(known[owner], recollection.KNOWN_TOKENS)
            total += Usage(calls=1, input_tokens=prompt + shown + talk, output_tokens=REPLY_TOKENS)
            known[owner] += KNOWN_GROWTH
    return total


def _tokens_known(services: Services, owner: Owner) -> int:
    return sum(
        services.settings.token_counter(record.text) + recollection.ENTRY_TOKENS
        for record in services.searcher.memories(owner)
        if KINDS[record.kind].is_statement and record.is_current()
    )


def _tokens_of_segments(services: Services, owner: Owner, stretch: Stretch) -> Iterator[int]:
    """For each segment that the model would be asked to read."""
    cursor = stretch.cursor
    while turns := segments.waiting(services, owner, stretch.session_id, cursor, stretch.last):
        topics = segments.topics(services, owner, turns)
        segment = turns[: segments.find_end(turns, stretch.last, True, topics)]
        earlier = segments.before(services, owner, segment[0])
        if segments.worth_reading(earlier, segment):
            yield services.settings.token_counter(str(segments.for_prompt({}, earlier, segment)))
        cursor = segment[-1].number
