"""The file's format. Steps are only ever appended; `user_version` counts those applied."""

import sqlite3
import time

from sqlite_utils import Database as Tables
from sqlite_utils import Migrations

from memgraph.errors import StoreError
from memgraph.storage.sqlite.database import BUSY_SECONDS, Database

APPLICATION_ID = int.from_bytes(b"mgph")
FORMAT = 1

migrations = Migrations("memgraph")


@migrations()
def create_tables(db: Tables) -> None:
    statements = """
    CREATE TABLE embedder (
        one INTEGER PRIMARY KEY CHECK (one = 1),
        model TEXT NOT NULL,
        probe BLOB
    );

    CREATE TABLE owners (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        tenant TEXT NOT NULL,
        user_id TEXT NOT NULL,
        passages INTEGER NOT NULL DEFAULT 0,
        seq INTEGER NOT NULL DEFAULT 0,
        memories INTEGER NOT NULL DEFAULT 0,
        epoch INTEGER NOT NULL DEFAULT 0,
        UNIQUE (tenant, user_id)
    );

    CREATE TABLE records (
        owner INTEGER NOT NULL,
        number INTEGER NOT NULL,  -- of its first passage
        id TEXT NOT NULL,
        kind TEXT NOT NULL,
        session_id TEXT,
        at REAL NOT NULL,  -- true from, in epoch seconds
        day INTEGER NOT NULL,  -- the calendar day where it was said, as an ordinal
        ends REAL,  -- true until
        archived INTEGER NOT NULL,
        source INTEGER NOT NULL,  -- extraction reads it
        seq INTEGER NOT NULL,
        body TEXT NOT NULL,  -- JSON: sources, every time, triple, details
        text TEXT NOT NULL,
        PRIMARY KEY (owner, number),
        UNIQUE (owner, id)
    );
    CREATE INDEX records_by_change ON records (owner, seq);
    CREATE INDEX sources_by_session ON records (owner, session_id, number) WHERE source = 1;

    CREATE TABLE passages (
        owner INTEGER NOT NULL,
        number INTEGER NOT NULL,
        record INTEGER NOT NULL,
        start INTEGER NOT NULL,
        stop INTEGER NOT NULL,
        terms INTEGER NOT NULL,
        cues INTEGER NOT NULL,
        digest INTEGER NOT NULL,
        PRIMARY KEY (owner, number)
    ) WITHOUT ROWID;
    CREATE INDEX passages_by_record ON passages (owner, record);

    -- The rowid is owner << 32 | passage, and each term starts with its owner's id, so that
    -- one user's search never reads another's postings.
    CREATE VIRTUAL TABLE keywords USING fts5 (
        terms, columnsize = 0, tokenize = "ascii tokenchars '-_.:/@+#~'"
    );
    CREATE VIRTUAL TABLE postings USING fts5vocab (keywords, instance);

    CREATE TABLE vectors (
        owner INTEGER NOT NULL,
        model TEXT NOT NULL,
        passage INTEGER NOT NULL,
        seq INTEGER NOT NULL,
        sentences INTEGER NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (owner, model, passage)
    );
    CREATE INDEX vectors_by_change ON vectors (owner, seq);

    CREATE TABLE jobs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        owner INTEGER NOT NULL,
        kind TEXT NOT NULL,
        session_id TEXT NOT NULL,
        part INTEGER NOT NULL DEFAULT 0,  -- above 0: a stretch that failed and was set aside
        cursor INTEGER NOT NULL,  -- the work is the passages after this one, up to the last
        last INTEGER NOT NULL,
        flushed INTEGER NOT NULL DEFAULT 0,
        revision INTEGER NOT NULL DEFAULT 0,
        due REAL,  -- NULL: it waits for a flush
        attempts INTEGER NOT NULL DEFAULT 0,
        error TEXT,
        lease TEXT,
        leased_until REAL NOT NULL DEFAULT 0,
        UNIQUE (owner, kind, session_id, part)
    );
    CREATE INDEX jobs_by_due ON jobs (kind, due);

    -- Hashes of erased records, so that replaying a thread or a file cannot bring them back.
    CREATE TABLE erased (
        tenant TEXT NOT NULL,
        user_hash TEXT NOT NULL,
        mark TEXT NOT NULL,
        PRIMARY KEY (tenant, user_hash, mark)
    ) WITHOUT ROWID;

    CREATE TABLE totals (
        owner INTEGER NOT NULL,
        name TEXT NOT NULL,
        count INTEGER NOT NULL,
        PRIMARY KEY (owner, name)
    ) WITHOUT ROWID
    """
    for statement in statements.split(";"):
        db.execute(statement)


def prepare(db: Database) -> None:
    """Create or upgrade the store. A file that is anything else is refused untouched."""
    with db.read() as sql:
        if _format(db, sql) == FORMAT:
            return
    _enable_wal(db)
    with db.write() as sql:
        _format(db, sql)
        migrations.apply(Tables(sql, execute_plugins=False))
        sql.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        sql.execute(f"PRAGMA user_version = {FORMAT}")
    db.path.chmod(0o600)  # it may have been an empty file that something else made


def _format(db: Database, sql: sqlite3.Connection) -> int:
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


def _enable_wal(db: Database) -> None:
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
                time.sleep(0.01)
