"""What becomes of the memories of an earlier reading, when talk is read again.

`reextract` marks them with `outdated_reading`. Each stays current until the segment that first
stated it has been read again, and is closed in the same commit that stores what takes its place.
A memory is *settled* once the user has ruled on it, and no new reading may undo that.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Details
from memgraph.core.records import ENDINGS, Record
from memgraph.core.text.similarity import overlap
from memgraph.store.user import UserStore
from memgraph.write.proposals.turns import Turn


def replaceable(records: Collection[Record], read_again: Collection[str]) -> list[Record]:
    """The memories that rest on those messages alone, and that the user has not touched.

    Args:
        records: All of a user's records, in order of arrival, so an episode is before its scene.
        read_again: The ids of the messages that will be read again.
    """
    texts = {record.id: record.text for record in records}
    settled_quotes = defaultdict(list)  # by the id of their message
    for record in _settled(records):
        for id, quote in record.quotes.items():
            settled_quotes[id].append(quote)

    def shares_settled_words(record: Record) -> bool:
        for id, quote in record.quotes.items():
            if any(overlap(quote, other, texts.get(id, "")) for other in settled_quotes[id]):
                return True
        return False

    chosen: dict[str, Record] = {}
    covered = set(read_again)
    for record in records:
        if not _came_of_a_reading(record):
            continue
        if record.pinned or record.reason in ("duplicate", "revised", "corrected"):
            continue
        if not KINDS[record.kind].retells and shares_settled_words(record):
            continue
        if record.sources and covered.issuperset(record.sources):
            chosen[record.id] = record
            covered.add(record.id)
    # What other talk has overturned must not come back as new.
    return [own for own in chosen.values() if not own.valid_until or own.superseded_by in chosen]


def outdated(user: UserStore, segment: list[Turn]) -> list[str]:
    """The ids of the marked memories that this segment's new reading replaces."""
    replaced, found = {turn.id for turn in segment}, []
    for record in user.memories():
        began_here = record.sources and record.sources[0] in replaced
        if began_here and Details(record).outdated_reading:
            replaced.add(record.id)  # a scene goes with its first episode
            found.append(record.id)
    return found


def settled(user: UserStore, segment: list[Turn]) -> list[Record]:
    """The memories from these messages that a new reading must leave as the user left them."""
    ids = {turn.id for turn in segment}
    memories = user.memories()
    return [record for record in _settled(memories) if not ids.isdisjoint(record.quotes)]


def _came_of_a_reading(record: Record) -> bool:
    kind = KINDS[record.kind]
    return bool(record.made_by or kind.retells == "talk") and not kind.outlasts_rereading


def _settled(records: Iterable[Record]) -> list[Record]:
    # A retelling borrows its quotes, so a ruling on it says nothing of those words.
    quoting = [record for record in records if record.quotes and not KINDS[record.kind].retells]
    # What closed a memory that the user then reopened must not close it again.
    overruled: set[str | None] = set()
    for record in quoting:
        overruled.update(step["superseded_by"] for step in Details(record).undone)
    return [record for record in quoting if record.id in overruled or _was_ruled_on(record)]


def _was_ruled_on(record: Record) -> bool:
    if record.kind == "forget_request" and (record.made_by or record.valid_until):
        return True  # it has been read, or withdrawn, and must not be made a second time
    closed_by_the_user = record.reason == "corrected" or (
        record.reason in ENDINGS and not record.superseded_by  # or else talk ended it
    )
    return closed_by_the_user or bool(Details(record).undone) or Details(record).edited
