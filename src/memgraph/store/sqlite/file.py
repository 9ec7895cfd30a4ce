"""Connections and transactions, safe across threads and processes."""

import os
import shutil
import sqlite3
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from memgraph.core import forks
from memgraph.core.errors import StoreError

BUSY_SECONDS = 120  # long enough for another process's erasure to rewrite a large file
LOCK_POLL_SECONDS = 0.002  # about as long as a commit takes
LOG_BYTES = 8 * 2**20  # a log that a long read has let grow is cut back to this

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
        scratch = tempfile.mkdtemp() if path == ":memory:" else None
        self.path = Path(f"{scratch}/memory.db" if scratch else path).expanduser().absolute()
        self._idle: list[sqlite3.Connection] = []
        self._writing = threading.Lock()
        self._closed = False
        self._release = weakref.finalize(self, _release, self._idle, scratch, os.getpid())
        # Even an unused copy of a connection would spoil the child's own locks on the file.
        forks.prepare_with(self, lambda file: _close_all(file._idle))
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            # Never open a file that exists: closing it would drop this process's SQLite locks.
            with suppress(FileExistsError):
                self.path.touch(mode=0o600, exist_ok=False)
        except (OSError, ValueError) as error:
            raise StoreError(
                f"Cannot create {self.path}: {error}. Choose a writable folder."
            ) from error
        beside = f"{self.path.resolve()}-lock"  # one for every name that the file goes by
        self._process_lock = forks.PerProcess(lambda: FileLock(beside, BUSY_SECONDS, mode=0o600))

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        if self._closed:
            raise StoreError("This Memory is closed. Open a new one.")
        try:
            with forks.delayed():
                try:
                    sql = self._idle.pop()
                except IndexError:
                    sql = self._connect()
                try:
                    yield sql
                finally:
                    sql.rollback()
                    self._idle.append(sql)
                    if self._closed:
                        _close_all(self._idle)
        except sqlite3.Error as error:
            # SQLITE_IOERR_WRITE and its like go by their first two words.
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
        """The only connection, in any process, that may write or checkpoint for now."""
        # Threads queue on a lock of their own, which is fairer and quicker than polling.
        with forks.delayed(), self._writing, self._among_processes(), self.connection() as sql:
            yield sql

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        with self.writer() as sql:
            sql.execute("BEGIN IMMEDIATE")
            yield sql
            sql.commit()

    def close(self) -> None:
        self._closed = True
        self._release()

    @contextmanager
    def _among_processes(self) -> Iterator[None]:
        """Before 3.51.3, SQLite can corrupt a file if a write meets another's checkpoint."""
        if self._closed:
            raise StoreError("This Memory is closed. Open a new one.")
        try:
            self._process_lock.get().acquire(poll_interval=LOCK_POLL_SECONDS)
        except OSError as error:
            cause = "SQLITE_BUSY" if isinstance(error, TimeoutError) else "SQLITE_READONLY"
            raise StoreError(f"Cannot lock {self.path}: {error}. {_ADVICE[cause]}") from error
        try:
            yield
        finally:
            lock = self._process_lock.get()
            # The lock's file is removed while it is still held. Whoever has opened it meanwhile
            # notices that, and makes another.
            with suppress(OSError):  # Windows removes it on release instead
                Path(lock.lock_file).unlink()
            lock.release()

    def _connect(self) -> sqlite3.Connection:
        sql = sqlite3.connect(
            self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        sql.execute("PRAGMA synchronous = FULL")
        sql.execute("PRAGMA fullfsync = ON")  # on macOS, a plain sync stops at the disk's cache
        sql.execute("PRAGMA secure_delete = ON")
        sql.execute(f"PRAGMA journal_size_limit = {LOG_BYTES}")
        return sql


def _close_all(idle: list[sqlite3.Connection]) -> None:
    with forks.delayed(), suppress(IndexError):
        while True:
            idle.pop().close()


def _release(idle: list[sqlite3.Connection], scratch: str | None, creator: int) -> None:
    _close_all(idle)
    if scratch and os.getpid() == creator:  # a child must leave its parent's store alone
        shutil.rmtree(scratch, ignore_errors=True)
