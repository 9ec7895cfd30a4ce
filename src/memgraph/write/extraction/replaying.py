"""A past reading's segment and memories, for trying another prompt or model on them."""

from memgraph.core.errors import NotFoundError
from memgraph.core.records import Record
from memgraph.store.protocol import Seen
from memgraph.store.user import UserStore
from memgraph.write.extraction import segments
from memgraph.write.proposals.turns import Turn


def as_it_was(user: UserStore, id: str) -> tuple[list[Turn], list[Record]]:
    """The segment and the memories, less whatever has been forgotten since."""
    message = next(iter(user.get([id])), None)
    readings = user.storage.records.readings(user.owner, id)
    if not (message and readings and (seen := _seen(user, message, readings[0].segment))):
        raise NotFoundError(
            f"This user has no message {id!r} with a reading to replay. `reextract` makes one.",
            "replay",
        )
    turns = segments.waiting(user, message.session_id, readings[0].segment - 1, seen.last)
    return turns, _shown(user, seen.known)


def _seen(user: UserStore, message: Record, segment: int) -> Seen | None:
    store = user.storage.records
    opening = store.conversation(user.owner, message.session_id, segment - 1, 1)
    readings = store.readings(user.owner, opening[0].record.id) if opening else []
    return next((reading.seen for reading in readings if reading.segment == segment), None)


def _shown(user: UserStore, ids: list[str]) -> list[Record]:
    held = {record.id: record for record in filter(None, map(user.veil().show, user.get(ids)))}
    return [held[id] for id in ids if id in held]
