"""Queues stored talk to be read again, and estimates what reading costs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Details
from memgraph.core.records import Record
from memgraph.core.results import Usage
from memgraph.models.prompts import load_prompts
from memgraph.store.protocol import Changes, Stretch
from memgraph.store.tenant import TenantStore
from memgraph.store.user import UserStore
from memgraph.write.extraction import guidance, recollection, rereading, segments

# From the recorded replies of a capable model; docs/evaluation.md has the run.
REPLY_TOKENS = 600
KNOWN_GROWTH = 120  # the tokens that one segment adds to the memories shown with the next


def stretches(user: UserStore, session_id: str | None) -> list[Stretch]:
    """Each session whole, or only that one, in the order in which they began."""
    sessions: dict[str | None, list[Record]] = {}
    for record in _sources(user.records(), session_id):
        sessions.setdefault(record.session_id, []).append(record)
    found = []
    with user.index() as index:
        for records in sorted(sessions.values(), key=lambda records: records[0].timestamp):
            first, last = index.timeline.spans[records[0].id], index.timeline.spans[records[-1].id]
            found.append(Stretch(user.id, records[0].session_id, first[0] - 1, last[-1]))
    return found


def from_the_first_of(user: UserStore, messages: list[Record]) -> list[Stretch]:
    """What to queue so that those messages, which a reading has passed over, are read after all."""
    numbers = defaultdict[str | None, list[int]](list)  # of passages, by session
    for message in messages:
        with user.index() as index:
            numbers[message.session_id] += index.timeline.spans[message.id]
    for waiting in user.unread():  # a stretch takes the place of these
        if waiting.session_id in numbers:
            numbers[waiting.session_id].append(waiting.cursor + 1)
    return [Stretch(user.id, id, min(own) - 1, max(own)) for id, own in numbers.items()]


def _sources(records: Iterable[Record], session_id: str | None) -> list[Record]:
    return [own for own in records if own.is_source and session_id in (None, own.session_id)]


def queue(user: UserStore, session_id: str | None) -> None:
    """Queue the talk, and mark the memories that the new reading may replace."""

    def plan() -> Changes:
        records = list(user.records())
        again = {source.id for source in _sources(records, session_id)}
        marked = rereading.replaceable(records, again)
        for record in marked:
            Details(record).outdated_reading = True
        return Changes(updated=marked, read_again=stretches(user, session_id))

    user.change(plan)


def estimate(store: TenantStore, unread: Iterable[Stretch]) -> Usage:
    """The calls and tokens of extraction, by cutting the same segments that a run would."""
    count, total = store.settings.token_counter, Usage()
    prompts = load_prompts(store.settings.prompts)
    prompt = count("".join(text for _, text in prompts["extract"]))
    prompt += count(guidance.text(prompts, store.settings))
    known: dict[str, int] = {}  # the tokens of each user's memories so far
    for stretch in unread:
        user = store.user(stretch.user_id)
        if user.id not in known:
            known[user.id] = _tokens_known(user)
        for talk in _tokens_of_segments(user, stretch):
            shown = min(known[user.id], recollection.KNOWN_TOKENS)
            total += Usage(calls=1, input_tokens=prompt + shown + talk, output_tokens=REPLY_TOKENS)
            known[user.id] += KNOWN_GROWTH
    return total


def _tokens_known(user: UserStore) -> int:
    return sum(
        user.settings.token_counter(record.text) + recollection.ENTRY_TOKENS
        for record in user.memories()
        if KINDS[record.kind].is_statement and record.is_current()
    )


def _tokens_of_segments(user: UserStore, stretch: Stretch) -> Iterator[int]:
    """For each segment that the model would be asked to read."""
    cursor = stretch.cursor
    while turns := segments.waiting(user, stretch.session_id, cursor, stretch.last):
        topics = segments.topics(user, turns)
        segment = turns[: segments.find_end(turns, stretch.last, True, topics)]
        earlier = segments.before(user, segment[0])
        if segments.worth_reading(earlier, segment):
            yield user.settings.token_counter(str(segments.for_prompt({}, earlier, segment)))
        cursor = segment[-1].number
