"""Which users' indexes this process keeps in memory."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from memgraph.core import forks
from memgraph.store.index.user_index import UserIndex
from memgraph.store.protocol import Owner, Storage


class IndexCache:
    """Keeps the most recently used indexes, within a budget of bytes."""

    def __init__(self, storage: Storage, budget: float) -> None:
        self._storage = storage
        self._budget = budget
        self._indexes: OrderedDict[Owner, UserIndex] = OrderedDict()
        self._sizes: dict[Owner, int] = {}
        self._total = 0
        self._lock = threading.Lock()

    def fetch(self, owners: Iterable[Owner]) -> list[UserIndex]:
        with forks.delayed(), self._lock:
            indexes = [self._indexes.get(o) or UserIndex(self._storage, o) for o in owners]
            for index in indexes:
                self._indexes[index.owner] = index
                self._indexes.move_to_end(index.owner)
        return indexes

    @contextmanager
    def using(self, indexes: list[UserIndex], catch_up: bool = True) -> Iterator[None]:
        """They are locked for as long as the block runs."""
        with forks.delayed(), ExitStack() as locks:
            for index in sorted(indexes, key=lambda index: index.owner):  # one order: no deadlock
                locks.enter_context(index.lock)
                if catch_up:
                    index.catch_up()
            yield
            self._evict(indexes)

    def drop(self, owner: Owner) -> None:
        with forks.delayed(), self._lock:
            self._indexes.pop(owner, None)
            self._total -= self._sizes.pop(owner, 0)

    def _evict(self, in_use: list[UserIndex]) -> None:
        with self._lock:
            for index in in_use:
                if self._indexes.get(index.owner) is index:
                    self._total += index.nbytes - self._sizes.get(index.owner, 0)
                    self._sizes[index.owner] = index.nbytes
            while len(self._indexes) > len(in_use) and self._total > self._budget:
                self._total -= self._sizes.pop(self._indexes.popitem(last=False)[0], 0)
