"""The steps of the file's format. They are only ever appended."""

import sqlite3

from sqlite_utils import Database as Tables
from sqlite_utils import Migrations

from memgraph.store.sql.refiling import add_stems, refile
from memgraph.store.sql.settling import settle_requests
from memgraph.store.sql.tables import FORMAT_1, FORMAT_2, FORMAT_3
from memgraph.store.sqlite.dialect import Connection

migrations = Migrations("memgraph")


@migrations()
def create_tables(db: Tables) -> None:
    statements = FORMAT_1.format(
        owner="INTEGER",
        owner_id="INTEGER PRIMARY KEY AUTOINCREMENT",
        job_id="INTEGER PRIMARY KEY AUTOINCREMENT",
        bytes="BLOB",
        vectors="BLOB",
        clustered="WITHOUT ROWID",
    )
    statements += """
    -- The rowid is owner << 32 | passage, and each term starts with its owner's id, so that
    -- one user's search never reads another's postings.
    CREATE VIRTUAL TABLE keywords USING fts5 (
        terms, columnsize = 0, tokenize = "ascii tokenchars '-_.:/@+#~'"
    );
    CREATE VIRTUAL TABLE postings USING fts5vocab (keywords, instance)
    """
    for statement in statements.split(";"):
        db.execute(statement)


@migrations()
def add_readings(db: Tables) -> None:
    for statement in FORMAT_2.format(owner="INTEGER", clustered="WITHOUT ROWID").split(";"):
        db.execute(statement)
    refile(Connection(db.conn))


@migrations()
def keep_selections(db: Tables) -> None:
    for statement in FORMAT_3.format(owner="INTEGER", clustered="WITHOUT ROWID").split(";"):
        db.execute(statement)
    settle_requests(Connection(db.conn))
    add_stems(Connection(db.conn))


def apply(sql: sqlite3.Connection) -> None:
    migrations.apply(Tables(sql, execute_plugins=False))
