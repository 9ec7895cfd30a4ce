"""The store as one SQLite file."""

import sqlite3
from contextlib import closing
from pathlib import Path

from memgraph.errors import StoreError
from memgraph.storage.protocol import Erasure, Owner
from memgraph.storage.sqlite import erasing
from memgraph.storage.sqlite.database import Database
from memgraph.storage.sqlite.index import SqliteIndex
from memgraph.storage.sqlite.jobs import SqliteJobs
from memgraph.storage.sqlite.records import SqliteRecords
from memgraph.storage.sqlite.schema import prepare


class SqliteStorage:
    def __init__(self, path: str) -> None:
        self._db = Database(path)
        try:
            prepare(self._db)
        except BaseException:
            self._db.close()
            raise
        self.records = SqliteRecords(self._db)
        self.index = SqliteIndex(self._db)
        self.jobs = SqliteJobs(self._db)

    def erase(self, owner: Owner, erasure: Erasure) -> None:
        erasing.erase(self._db, owner, erasure)

    def backup(self, target: Path) -> None:
        # In one step, which reads a single snapshot and holds up no writer.
        with self._db.connection() as sql, closing(sqlite3.connect(target)) as copy:
            sql.backup(copy)

    def check(self) -> None:
        with self._db.read() as sql:
            (verdict,) = sql.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise StoreError(f"{self._db.path} is damaged ({verdict}). Restore it from a backup.")

    def close(self) -> None:
        self._db.close()
