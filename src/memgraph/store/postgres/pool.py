"""Connections that belong to the process that made them. A fork's child leaves them alone."""

import os
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

import psycopg
from pgvector.psycopg import register_vector
from psycopg_pool import ConnectionPool

from memgraph.store.postgres.schema import use_schema

POOL_SIZE = 10
KEPT_FOR_READS = 2  # writers may all be waiting on locks
WAIT_SECONDS = 15  # for a connection: enough to ride out a restart
PREPARE_AFTER = 5  # runs of a statement; psycopg's default

_connections: weakref.WeakSet[psycopg.Connection[Any]] = weakref.WeakSet()


class OwnConnection(psycopg.Connection[Any]):
    """A connection that a fork's child cannot reach."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        _connections.add(self)


class Pool(ConnectionPool[OwnConnection]):
    """It starts nothing until `open()`.

    A fork's child has none of the pool's threads, and may have copied their locks while they were
    held. So whatever a child can still reach of its parent's pool does nothing.
    """

    def __init__(self, options: dict[str, Any]) -> None:
        self._process = os.getpid()
        self.writers = threading.Semaphore(POOL_SIZE - KEPT_FOR_READS)
        super().__init__(
            connection_class=OwnConnection,
            kwargs=options,
            min_size=1,
            max_size=POOL_SIZE,
            timeout=WAIT_SECONDS,
            reconnect_timeout=WAIT_SECONDS,  # or its pauses would grow past any wait
            configure=_configure,
            check=self._check_or_sweep,
            open=False,
        )

    def putconn(self, conn: OwnConnection) -> None:
        if self._process == os.getpid():
            super().putconn(conn)

    def __del__(self) -> None:
        """Its owner closes it. The inherited method would take locks, and wait for threads."""

    def _check_or_sweep(self, raw: OwnConnection) -> None:
        """After a restart all are dead, and the pool would pause after each that it tries."""
        try:
            self.check_connection(raw)
        except psycopg.Error:
            self.check()
            raise


def _configure(raw: psycopg.Connection[Any]) -> None:
    with raw.transaction():
        use_schema(raw)
        register_vector(raw)
    if _owns_its_session(raw):
        raw.prepare_threshold = PREPARE_AFTER


def _owns_its_session(raw: psycopg.Connection[Any]) -> bool:
    """A pooler greets its client with a made-up process id, since no one process will serve it."""
    ((serving,),) = raw.execute("SELECT pg_backend_pid()")
    return bool(serving == raw.info.backend_pid)


def _let_go_of_sockets() -> None:
    """A child's copy of a socket would keep a dead parent's transaction open, locks and all.

    Closing the connection would end the parent's session too. Closing only the descriptor would
    free a number that libpq still holds. So the number is pointed at nothing.
    """
    for raw in list(_connections):
        # The error comes from one that is closed or lost, and so has no socket.
        with suppress(psycopg.OperationalError), Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), raw.fileno(), inheritable=False)


if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(after_in_child=_let_go_of_sockets)
