"""Brings a file to the current format. `user_version` counts the steps applied."""

import sqlite3
import time

from memgraph.core.errors import StoreError
from memgraph.store.sql.tables import FORMAT
from memgraph.store.sqlite.file import BUSY_SECONDS, File

RETRY_SECONDS = 0.01

APPLICATION_ID = int.from_bytes(b"mgph")


def prepare(db: File) -> None:
    """Create or upgrade the store. A file that is anything else is refused untouched."""
    with db.read() as sql:
        if _format(db, sql) == FORMAT:
            return
    _enable_wal(db)
    with db.write() as sql:
        _format(db, sql)  # checked again, now that no other process can change it
        from memgraph.store.sqlite import steps

        steps.apply(sql)
        sql.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        sql.execute(f"PRAGMA user_version = {FORMAT}")
    db.path.chmod(0o600)  # it may have been an empty file that something else made


def _format(db: File, sql: sqlite3.Connection) -> int:
    """The file's format, or 0 if it is empty. Raises if it is foreign or too new."""
    (application,) = sql.execute("PRAGMA application_id").fetchone()
    (found,) = sql.execute("PRAGMA user_version").fetchone()
    used = sql.execute("SELECT 1 FROM sqlite_master").fetchone()
    # SQLite takes a file of one byte for an empty database.
    if application != APPLICATION_ID and (used or db.path.stat().st_size == 1):
        raise StoreError(f"{db.path} is not a memgraph store. Choose another path.")
    if found > FORMAT:
        raise StoreError(
            f"{db.path} comes from a newer memgraph (format {found}; this one reads up to "
            f"{FORMAT}). Upgrade memgraph to open it."
        )
    return int(found)


def _enable_wal(db: File) -> None:
    """This pragma ignores the busy timeout, and several processes may be creating the store."""
    deadline = time.monotonic() + BUSY_SECONDS
    with db.connection() as sql:
        while True:
            try:
                sql.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if "BUSY" not in error.sqlite_errorname or time.monotonic() > deadline:
                    raise
                time.sleep(RETRY_SECONDS)
