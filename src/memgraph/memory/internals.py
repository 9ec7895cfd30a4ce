"""What memgraph's own adapters need of a `Memory`, beyond its public calls."""

from itertools import islice
from typing import Any

from memgraph.memory.base import Base
from memgraph.memory.reading import Reading
from memgraph.operations.keys import Keyring
from memgraph.operations.mirror import Mirror
from memgraph.operations.shelf import Shelf
from memgraph.operations.transfer import Transfer
from memgraph.results import Page
from memgraph.settings import Settings


def settings(memory: Base) -> Settings:
    return memory._settings


def keyring(memory: Base) -> Keyring:
    return Keyring(memory._storage.keys)


def shelf(memory: Base, user_id: str) -> Shelf:
    return Shelf(memory._services, memory._owner(user_id))


def mirror(memory: Base, name: str, user_id: str) -> Mirror:
    return Mirror(memory._services, memory._owner(user_id), name, memory._worker.notify)


def transfer(memory: Base) -> Transfer:
    return Transfer(memory._services, memory._worker.notify)


def page(memory: Reading, user_id: str, cursor: int | None, limit: int, **options: Any) -> Page:
    """`Memory.list`, from a cursor."""
    found = list(islice(memory._listed(user_id, cursor, limit + 1, **options), limit + 1))
    more = len(found) > limit
    return Page(records=[r for _, r in found[:limit]], next=found[limit - 1][0] if more else None)
