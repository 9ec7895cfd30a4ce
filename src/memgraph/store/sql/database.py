"""What a database provides to the shared SQL.

The shared SQL is PostgreSQL's, with two hints for SQLite: `INDEXED BY` names an index, and
`CROSS JOIN` fixes the order in which tables are read.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

from memgraph.models.closeness import Vectors
from memgraph.store.protocol import Numbers

Key = Any  # stands for one tenant's user, and leads the key of each of their rows
Row = tuple[Any, ...]


class Sql(Protocol):
    """A connection. It takes `:name` parameters, and drops the other database's hints and locks."""

    def all(self, query: str, /, **values: Any) -> list[Row]: ...

    def one(self, query: str, /, **values: Any) -> Any:
        """The first row, or `None`."""

    def run(self, query: str, /, **values: Any) -> int:
        """Count the rows that changed."""

    def many(self, query: str, rows: Iterable[Mapping[str, Any]]) -> None: ...

    def pack(self, vectors: Vectors) -> object: ...

    def unpack(self, data: Any, rows: int) -> Vectors: ...

    def add_terms(self, key: Key, passages: Mapping[int, Sequence[str]]) -> None: ...

    def remove_terms(self, key: Key, passages: Collection[int] | None) -> None:
        """Of those passages, or of all."""

    def postings(self, key: Key, terms: Collection[str], after: int) -> dict[str, Numbers]: ...

    def exclude_writers(self) -> None:
        """Until this transaction ends, no other may change any owner."""


class Database(Protocol):
    def connection(self) -> AbstractContextManager[Sql]:
        """For single statements."""

    def read(self) -> AbstractContextManager[Sql]:
        """One consistent snapshot."""

    def write(self) -> AbstractContextManager[Sql]:
        """One transaction. It must lock an owner's row before any other row of that owner."""

    def scrub(self) -> list[str]:
        """Remove what deleted rows have left behind, and say in sentences what may remain."""

    def backup(self, target: Path) -> None: ...

    def check(self) -> None: ...

    def close(self) -> None: ...

    def all(self, query: str, /, **values: Any) -> list[Row]:
        with self.connection() as sql:
            return sql.all(query, **values)

    def one(self, query: str, /, **values: Any) -> Any:
        with self.connection() as sql:
            return sql.one(query, **values)

    def run(self, query: str, /, **values: Any) -> int:
        """One statement that writes, as a transaction of its own."""
        with self.write() as sql:
            return sql.run(query, **values)
