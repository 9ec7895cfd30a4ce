"""PostgreSQL's connections across a fork, and when their owner is dropped.

Most tests use the database object itself, since no public call stops inside a transaction.
"""

import gc
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from itertools import count

import psycopg
import pytest

from memgraph import StoreError
from memgraph.store.postgres import Postgres
from memgraph.store.postgres.pool import KEPT_FOR_READS, POOL_SIZE
from tests.helpers import eventually, texts

FORK = multiprocessing.get_context("fork")
HANG_SECONDS = 60


@pytest.fixture
def store(postgres):
    """With no pooler, the server's sessions are the pool's connections."""
    return postgres.empty_store()


@pytest.fixture
def db(store):
    with closing(Postgres(store)) as opened:
        yield opened


def in_a_child(work):
    (child := FORK.Process(target=work)).start()
    child.join(HANG_SECONDS)
    status = child.exitcode
    child.kill()
    assert status == 0


@contextmanager
def locked(db):
    """Another thread holds the pool's inner locks, as its own threads do for moments."""
    locks = db._pool()._lock, db._pool()._sched._lock, db._pool()._tasks.mutex
    del db  # so that a child can drop it
    with ThreadPoolExecutor(1) as thread, ExitStack() as releases:
        for lock in locks:
            thread.submit(lock.acquire).result()
            releases.callback(thread.submit, lock.release)
        yield


def insert(sql, name):
    sql.run("INSERT INTO properties VALUES (:name, '')", name=name)


def write(db, name):
    with db.write() as sql:
        insert(sql, name)


def written(db):
    with db.read() as sql:
        return {name for (name,) in sql.all("SELECT name FROM properties")}


def session(db):
    with db.connection() as sql:
        return sql.one("SELECT pg_backend_pid()")[0]


def sessions(store):
    with psycopg.connect(store) as sql:
        others = "backend_type = 'client backend' AND pid != pg_backend_pid()"
        return {pid for (pid,) in sql.execute(f"SELECT pid FROM pg_stat_activity WHERE {others}")}


def test_a_child_uses_and_closes_its_parents_memory(memory, store):
    memory.add("I keep bees.", user_id="ana")

    def child():
        memory.add("I sell honey.", user_id="ana")
        memory.close()

    before = sessions(store)
    in_a_child(child)
    assert set(texts(memory.list(user_id="ana"))) == {"I keep bees.", "I sell honey."}
    assert before & sessions(store)


def test_forks_among_busy_threads_lose_nothing(db):
    numbers, stop = count(), threading.Event()

    def keep_writing():
        while not stop.is_set():
            write(db, f"parent {next(numbers)}")

    with ThreadPoolExecutor() as threads:
        writers = [threads.submit(keep_writing) for _ in range(3)]
        try:
            for number in range(10):
                in_a_child(lambda number=number: (write(db, f"child {number}"), db.close()))
        finally:
            stop.set()
    for writer in writers:
        writer.result()
    assert written(db) == {f"child {n}" for n in range(10)} | {
        f"parent {n}" for n in range(next(numbers))
    }


def test_a_child_writes_while_its_parent_has_every_writers_place(db):
    with ExitStack() as parent:
        taken = [parent.enter_context(db.write()) for _ in range(POOL_SIZE - KEPT_FOR_READS)]
        in_a_child(lambda: write(db, "child"))
        for sql in taken:
            assert sql.one("SELECT name FROM properties") == ("child",)


@pytest.mark.parametrize("ending", ["close", "drop"])
def test_a_child_takes_none_of_the_locks_that_it_copied(store, ending):
    held = [Postgres(store)]
    before = session(held[0])

    def child():
        assert session(held[0]) != before
        if ending == "close":
            held[0].close()
        held.clear()
        gc.collect()

    with locked(held[0]):
        in_a_child(child)
    assert before in sessions(store)
    held[0].close()


def test_a_child_cannot_end_its_parents_transaction(db):
    with ExitStack() as transaction:
        insert(transaction.enter_context(db.write()), "parent")

        def child():
            with pytest.raises(StoreError):
                transaction.close()
            assert written(db) == set()

        with locked(db):
            in_a_child(child)
    assert written(db) == {"parent"}


def test_a_killed_parents_locks_do_not_live_on_in_its_child(db, store):
    test_end, orphan_end = FORK.Pipe()

    def parent():
        with db.write() as sql:
            sql.exclude_writers()
            if not os.fork():
                test_end.close()
                orphan_end.poll(HANG_SECONDS)  # it lives until the test ends
                os._exit(0)
            os.kill(os.getpid(), signal.SIGKILL)

    (killed := FORK.Process(target=parent)).start()
    with test_end, orphan_end, db.write() as sql:
        eventually(lambda: killed.exitcode == -signal.SIGKILL)
        sql.run("SET LOCAL lock_timeout = '20s'")
        sql.exclude_writers()


def test_a_dropped_database_frees_its_threads_and_connections(store):
    threads, connections = set(threading.enumerate()), sessions(store)
    dropped = [Postgres(store) for _ in range(3)]
    assert len(set(map(session, dropped)) - connections) == 3
    dropped.clear()
    eventually(lambda: set(threading.enumerate()) <= threads and sessions(store) <= connections)
