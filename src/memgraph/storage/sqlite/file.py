"""Connections and transactions, safe across threads and processes."""

import os
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memgraph.errors import StoreError

BUSY_SECONDS = 120

_ADVICE = {
    "SQLITE_NOTADB": "It is not a memgraph store. Choose another path.",
    "SQLITE_CORRUPT": "It is damaged. Restore it from a backup.",
    "SQLITE_FULL": "Free some disk space and try again; nothing was written.",
    "SQLITE_IOERR": "Check the disk and its free space; nothing was written.",
    "SQLITE_READONLY": "Make the file and its folder writable.",
    "SQLITE_CANTOPEN": "Check that the path is a file in a writable folder.",
    "SQLITE_BUSY": "Another program has kept it locked. Close that program and try again.",
}


class File:
    def __init__(self, path: str) -> None:
        # Every connection to SQLite's own ":memory:" would get a separate database.
        self._scratch = tempfile.TemporaryDirectory() if path == ":memory:" else None
        self.path = Path(f"{self._scratch.name}/memory.db" if self._scratch else path)
        self.path = self.path.expanduser().absolute()
        self._idle: dict[int, list[sqlite3.Connection]] = {}
        self._writers: dict[int, threading.Lock] = {}
        self._closed = False
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            # Never open a file that exists: closing it would drop this process's SQLite locks.
            with suppress(FileExistsError):
                self.path.touch(mode=0o600, exist_ok=False)
        except (OSError, ValueError) as error:
            raise StoreError(
                f"Cannot create {self.path}: {error}. Choose a writable folder."
            ) from error

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        if self._closed:
            raise StoreError("This Memory is closed. Open a new one.")
        idle = self._idle.setdefault(os.getpid(), [])  # a connection must not cross a fork
        try:
            try:
                sql = idle.pop()
            except IndexError:
                sql = self._connect()
            try:
                yield sql
            finally:
                sql.rollback()
                idle.append(sql)
                if self._closed:
                    self.close()
        except sqlite3.Error as error:
            code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            raise StoreError(f"Cannot use {self.path}: {error}. {_ADVICE.get(code, '')}") from error

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """One consistent snapshot."""
        with self.connection() as sql:
            sql.execute("BEGIN")
            yield sql

    @contextmanager
    def writer(self) -> Iterator[sqlite3.Connection]:
        """Threads queue on a lock, which is fairer and quicker than SQLite's sleep and retry."""
        with self._writers.setdefault(os.getpid(), threading.Lock()), self.connection() as sql:
            yield sql

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        with self.writer() as sql:
            sql.execute("BEGIN IMMEDIATE")
            yield sql
            sql.commit()

    def close(self) -> None:
        self._closed = True
        with suppress(IndexError):
            while True:
                self._idle.get(os.getpid(), []).pop().close()
        if self._scratch:
            self._scratch.cleanup()

    def _connect(self) -> sqlite3.Connection:
        sql = sqlite3.connect(
            self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        sql.execute("PRAGMA synchronous = FULL")
        sql.execute("PRAGMA fullfsync = ON")  # on macOS, a plain sync stops at the disk's cache
        sql.execute("PRAGMA secure_delete = ON")
        return sql
