"""The shared SQL as psycopg takes it, with keywords in a table and vectors in pgvector's type."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import psycopg
from pgvector import HalfVector

from memgraph.models.closeness import Vectors
from memgraph.store import encoding
from memgraph.store.protocol import Numbers
from memgraph.store.sql.database import Row


@cache
def _spelled(query: str) -> bytes:
    without_hints = re.sub(r"INDEXED BY \w+", "", query)
    return re.sub(r"(?<!:):(\w+)", r"%(\1)s", without_hints).encode()  # :name, but not ::type


class Connection:
    def __init__(self, raw: psycopg.Connection[Any]) -> None:
        self._cursor = raw.cursor(binary=True)

    def all(self, query: str, /, **values: Any) -> list[Row]:
        return self._cursor.execute(_spelled(query), values).fetchall()

    def one(self, query: str, /, **values: Any) -> Any:
        return self._cursor.execute(_spelled(query), values).fetchone()

    def run(self, query: str, /, **values: Any) -> int:
        return self._cursor.execute(_spelled(query), values).rowcount

    def many(self, query: str, rows: Iterable[Mapping[str, Any]]) -> None:
        if rows := list(rows):
            self._cursor.executemany(_spelled(query), rows)

    def pack(self, vectors: Vectors) -> list[HalfVector]:
        """The same whole numbers that SQLite keeps, so that both rank alike."""
        return list(map(HalfVector, encoding.pack(vectors)))

    def unpack(self, data: list[HalfVector], rows: int) -> Vectors:
        return np.array([row.to_numpy() for row in data]).astype(np.int8)

    def add_terms(self, key: str, passages: Mapping[int, Sequence[str]]) -> None:
        with self._cursor.copy("COPY postings FROM STDIN") as copy:
            for number, terms in passages.items():
                for term, count in Counter(terms).items():
                    copy.write_row((key, term, number, count))

    def remove_terms(self, key: str, passages: Collection[int] | None) -> None:
        only = "" if passages is None else "AND passage = ANY(:passages)"
        query = f"DELETE FROM postings WHERE owner = :key {only}"
        self.run(query, key=key, passages=list(passages or ()))

    def postings(self, key: str, terms: Collection[str], after: int) -> dict[str, Numbers]:
        found = self.all(
            "SELECT term, array_agg(passage), array_agg(count) FROM postings "
            "WHERE owner = :key AND term = ANY(:terms) AND passage > :after GROUP BY term",
            key=key,
            terms=list(terms),
            after=after,
        )
        return {term: np.sort(np.repeat(numbers, counts)) for term, numbers, counts in found}

    def exclude_writers(self) -> None:
        self.run("LOCK TABLE owners IN EXCLUSIVE MODE")
