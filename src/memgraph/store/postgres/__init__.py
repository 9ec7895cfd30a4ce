"""The store as a schema in a PostgreSQL database, which many machines can share.

A pooler may give each transaction another server connection, and lend this one to a stranger
afterwards. So no setting is kept in the session: every statement runs in a transaction that brings
its own.
"""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, LiteralString

import psycopg
from psycopg.conninfo import conninfo_to_dict

from memgraph.core.errors import InputError, StoreError, describe
from memgraph.store.postgres.dialect import Connection
from memgraph.store.postgres.pool import OwnConnection, Pool
from memgraph.store.postgres.reclaiming import reclaim
from memgraph.store.postgres.schema import prepare
from memgraph.store.sql.database import Database

# `pg_temp` is named so that it comes last: another client may have left a temporary `jobs`.
# The timeouts keep a machine that freezes inside a write from holding its user's lock for ever.
_SETTINGS = """
    SET LOCAL search_path = memgraph, pg_temp;
    SET LOCAL lock_timeout = '2min';
    SET LOCAL idle_in_transaction_session_timeout = '5min'
"""


class Postgres(Database):
    def __init__(self, url: str) -> None:
        try:
            given = conninfo_to_dict(url)
        except psycopg.Error:  # its message may repeat the password
            raise InputError(
                "The store's URL is malformed. Write postgresql://USER:PASSWORD@HOST/DATABASE, "
                "with special characters percent-encoded."
            ) from None
        self._options: dict[str, Any] = {
            "connect_timeout": 10,
            "client_encoding": "UTF8",
            **given,
            "autocommit": True,
            "prepare_threshold": None,  # a prepared statement lives in the session
        }
        self._pools: dict[int, Pool] = {}  # by process: a fork copies this, but not its threads
        self._closed = False
        weakref.finalize(self, _close_dropped, self._pools).atexit = False
        with _explained(), OwnConnection.connect(**self._options) as raw:
            prepare(raw)

    def connection(self) -> AbstractContextManager[Connection]:
        return self._transaction("READ COMMITTED")

    def read(self) -> AbstractContextManager[Connection]:
        return self._transaction("REPEATABLE READ")

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._pool().writers, self._transaction("READ COMMITTED") as sql:
            yield sql

    def scrub(self) -> list[str]:
        with _explained(), self._pool().connection() as raw:
            return reclaim(raw)

    def backup(self, target: Path) -> None:
        raise InputError("Back up a PostgreSQL store with `pg_dump`, or with `memgraph export`.")

    def check(self) -> None:
        self.one("SELECT version FROM format")

    def close(self) -> None:
        self._closed = True
        if pool := self._pools.get(os.getpid()):
            pool.close()

    @contextmanager
    def _transaction(self, isolation: LiteralString) -> Iterator[Connection]:
        """It begins in one round trip, settings and all. The pool commits it, or rolls it back."""
        with _explained(), self._pool().connection() as raw:
            raw.execute(f"BEGIN ISOLATION LEVEL {isolation}; {_SETTINGS}")
            yield Connection(raw)

    def _pool(self) -> Pool:
        """This process's pool. It is found without a lock, which a fork could copy while held."""
        if self._closed:
            raise StoreError("This Memory is closed. Open a new one.")
        process = os.getpid()
        if process not in self._pools:
            self._pools.setdefault(process, Pool(self._options))  # of two threads, the first wins
        pool = self._pools[process]
        with _explained():
            pool.open()  # only the first call does anything
        return pool


def _close_dropped(pools: dict[int, Pool]) -> None:
    """On a new thread: the collector can run on any, even one that closing has to wait for."""
    if (pool := pools.get(os.getpid())) and not pool.closed:
        threading.Thread(target=pool.close, name="memgraph-closing", daemon=True).start()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        # Only the first line: the details of an error can quote a row.
        reason = error.diag.message_primary or describe(error)
        advice = ""
        if "vector" in reason or "halfvec" in reason:
            advice = " Check that pgvector 0.7 or later is installed."
        elif isinstance(error, psycopg.OperationalError) and not error.sqlstate:
            advice = " Check the server and the URL."
        raise StoreError(f"Cannot use the PostgreSQL store: {reason}.{advice}") from error
