"""The store as one SQLite file."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from memgraph.core.errors import StoreError
from memgraph.store.sql.database import Database
from memgraph.store.sqlite.dialect import Connection
from memgraph.store.sqlite.file import BUSY_SECONDS, File
from memgraph.store.sqlite.schema import prepare

READER_SECONDS = 60  # how long an erasure waits for others to finish reading
CHECKPOINT_MS = 100  # of that, at a stretch during which nobody can write
FIRST_PAUSE, LONGEST_PAUSE = 0.02, 1.0  # seconds between tries; each is twice the one before


class Sqlite(Database):
    def __init__(self, path: str) -> None:
        self._file = File(path)
        try:
            prepare(self._file)
        except BaseException:
            self._file.close()
            raise

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        with self._file.connection() as raw:
            yield Connection(raw)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._file.read() as raw:
            yield Connection(raw)

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._file.write() as raw:
            yield Connection(raw)

    def scrub(self) -> list[str]:
        """Deleted terms and old copies of rows linger until index, pages and log are rewritten."""
        try:
            with self._file.write() as raw:
                raw.execute("INSERT INTO keywords (keywords) VALUES ('optimize')")
            with self._file.writer() as raw:
                raw.execute("VACUUM")
            self._empty_the_log()
        except StoreError as error:
            raise StoreError(
                f"The records are erased, but their bytes remain until forget runs again. {error}"
            ) from error
        return []

    def _empty_the_log(self) -> None:
        """This waits for readers. Between tries it lets go of the file, so that others write."""
        deadline, pause = time.monotonic() + READER_SECONDS, FIRST_PAUSE
        while True:
            with self._file.writer() as raw:
                raw.execute(f"PRAGMA busy_timeout = {CHECKPOINT_MS}")
                try:
                    (blocked, *_) = raw.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                finally:
                    raw.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
            if not blocked:
                return
            if time.monotonic() > deadline:
                raise StoreError("Another program is holding a read open. Close it.")
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE)

    def backup(self, target: Path) -> None:
        # In one step, which reads a single snapshot and holds up no writer.
        with self._file.connection() as raw, closing(sqlite3.connect(target)) as copy:
            raw.backup(copy)

    def check(self) -> None:
        with self._file.read() as raw:
            (verdict,) = raw.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise StoreError(f"{self._file.path} is damaged ({verdict}). Restore it from a backup.")

    def close(self) -> None:
        self._file.close()
