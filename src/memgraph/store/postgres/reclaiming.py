"""Frees the rows that an erasure has deleted, as far as the role may."""

from typing import Any

import psycopg
from psycopg.sql import SQL, Identifier

_WITH_WORDS = ["records", "postings", "vectors", "readings", "jobs"]

# A table's owner may vacuum it, and so may the database's.
_OWNED = """SELECT relname FROM pg_class, pg_database
    WHERE relnamespace = 'memgraph'::regnamespace AND relname = ANY(%s)
    AND datname = current_database()
    AND (pg_has_role(relowner, 'USAGE') OR pg_has_role(datdba, 'USAGE'))"""
_OLDER_TRANSACTIONS = """SELECT FROM pg_stat_activity
    WHERE datname = current_database() AND pid != pg_backend_pid()
    AND backend_type = 'client backend' AND greatest(age(backend_xmin), age(backend_xid)) > 0"""

_ALWAYS = (
    "PostgreSQL keeps the erased words in its write-ahead log, in replicas and backups, and in "
    "freed space, until each is written over. `VACUUM FULL` rewrites the tables."
)


def reclaim(raw: psycopg.Connection[Any]) -> list[str]:
    """Say in sentences what may remain. `VACUUM FULL` is not run: it locks out every tenant."""
    remains = [_ALWAYS]
    owned = [name for (name,) in raw.execute(_OWNED, [_WITH_WORDS])]
    if others := [name for name in _WITH_WORDS if name not in owned]:
        remains.append(
            f"This role may not vacuum the tables {', '.join(others)}, so their deleted rows "
            "remain until their owner or autovacuum does."
        )
    if raw.execute(_OLDER_TRANSACTIONS).rowcount:
        remains.append(
            "An older transaction is still open, so the deleted rows may remain until a vacuum "
            "after its end."
        )
    if owned:
        tables = SQL(", ").join(Identifier("memgraph", name) for name in owned)
        raw.execute(SQL("VACUUM (INDEX_CLEANUP ON) {}").format(tables))
    return remains
