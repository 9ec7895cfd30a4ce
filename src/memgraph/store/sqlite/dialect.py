"""The shared SQL as SQLite spells it, and keywords in FTS5."""

import json
import re
import sqlite3
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from memgraph.models.closeness import Vectors
from memgraph.store import encoding
from memgraph.store.protocol import Numbers
from memgraph.store.sql.database import Row

_LAST_PASSAGE = 2**32 - 1  # a keyword row's id has the passage in its low half; see `_rowid`

_SPELLINGS = {
    r"= ANY\((:\w+)\)": r"IN (SELECT value FROM json_each(\1))",
    r"FOR UPDATE( OF \w+ SKIP LOCKED)?": "",  # a writer holds the whole file
    r"\bleast\(": "min(",
    r"\bgreatest\(": "max(",
}


@cache
def _spelled(query: str) -> str:
    for pattern, replacement in _SPELLINGS.items():
        query = re.sub(pattern, replacement, query)
    return query


def _rowid(key: int, passage: int) -> int:
    """FTS5 has one integer for a key, so the owner and the passage share it."""
    return key << 32 | passage


class Connection:
    def __init__(self, raw: sqlite3.Connection) -> None:
        self._raw = raw

    def all(self, query: str, /, **values: Any) -> list[Row]:
        return self._execute(query, values).fetchall()

    def one(self, query: str, /, **values: Any) -> Any:
        return next(iter(self.all(query, **values)), None)

    def run(self, query: str, /, **values: Any) -> int:
        return self._execute(query, values).rowcount

    def many(self, query: str, rows: Iterable[Mapping[str, Any]]) -> None:
        self._raw.executemany(_spelled(query), rows)

    def pack(self, vectors: Vectors) -> bytes:
        return encoding.pack(vectors).tobytes()

    def unpack(self, data: bytes, rows: int) -> Vectors:
        return encoding.unpack(data, rows)

    def add_terms(self, key: int, passages: Mapping[int, Sequence[str]]) -> None:
        rows = []
        for number, terms in passages.items():
            # The owner leads each term, so that one user's search never reads another's postings.
            rows.append((_rowid(key, number), " ".join(f"{key}:{term}" for term in terms)))
        self._raw.executemany("INSERT INTO keywords (rowid, terms) VALUES (?, ?)", rows)

    def remove_terms(self, key: int, passages: Collection[int] | None) -> None:
        spans = [(0, _LAST_PASSAGE)] if passages is None else [(n, n) for n in passages]
        self._raw.executemany(
            "DELETE FROM keywords WHERE rowid BETWEEN ? AND ?",
            [(_rowid(key, first), _rowid(key, last)) for first, last in spans],
        )

    def postings(self, key: int, terms: Collection[str], after: int) -> dict[str, Numbers]:
        # Terms are looked up as values and never parsed, so no query can be FTS5 syntax.
        found = self.all(
            """SELECT value, (
                SELECT group_concat(doc & 0xffffffff) FROM postings
                WHERE term = :key || ':' || value AND doc > (:key << 32 | :after)
            ) FROM json_each(:terms)""",
            key=key,
            after=after,
            terms=list(terms),
        )
        return {term: np.fromstring(text, np.int64, sep=",") for term, text in found if text}

    def exclude_writers(self) -> None:
        """Every write does."""

    def _execute(self, query: str, values: dict[str, Any]) -> sqlite3.Cursor:
        for name, value in values.items():
            if isinstance(value, list):
                values[name] = json.dumps(value, ensure_ascii=False)
        return self._raw.execute(_spelled(query), values)
