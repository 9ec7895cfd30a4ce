"""Records in an order that is kept up as they change, so that no write costs a sort."""

from bisect import bisect_left
from typing import Any

from memgraph.core.records import Record

Rank = tuple[Any, ...]


class Ranking:
    def __init__(self) -> None:
        self._ranks: list[Rank] = []  # ascending, as `bisect` needs
        self._records: list[Record] = []
        self._by_id: dict[str, Rank] = {}

    def best_first(self) -> list[Record]:
        return self._records[::-1]

    def put(self, record: Record, rank: Rank, number: int) -> None:
        """Of two with the same rank, the one with the lower number is better."""
        self.drop(record.id)
        rank = self._by_id[record.id] = (*rank, -number)
        place = bisect_left(self._ranks, rank)
        self._ranks.insert(place, rank)
        self._records.insert(place, record)

    def drop(self, id: str) -> None:
        if rank := self._by_id.pop(id, None):
            place = bisect_left(self._ranks, rank)
            del self._ranks[place], self._records[place]
