import os
import resource
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

import psycopg
import pytest

from evals.faults import contention, kills
from memgraph import InputError, Memory, StoreError
from memgraph.formats import export, import_
from tests.helpers import eventually, everything, held, texts
from tests.scripted import Scripted, item, knows

BEES = item("I keep bees", "The user keeps bees.")


@pytest.mark.slow
@pytest.mark.conformance
def test_kills_lose_nothing(backend, tmp_path, request):
    numbers = count()

    def new_store():
        if backend == "postgres":
            return request.getfixturevalue("pooled_postgres").empty_store()
        return tmp_path / f"{next(numbers)}.db"

    done = kills.run(new_store, 8)
    assert done["writes kept"] > 8 and done["erasures kept"] > 0


@pytest.mark.slow
@pytest.mark.conformance
def test_threads_in_processes_contend(store):
    assert contention.run(store, 2) == {"writes kept": 48, "erasures kept": 16}


@pytest.mark.slow
@pytest.mark.conformance
def test_a_dead_workers_job_is_taken_over(store, open_memory):
    program = """if True:
        import os, sys, memgraph, tests.scripted as scripted
        model = scripted.Scripted(extract=lambda data: os._exit(9))
        memory = memgraph.Memory(sys.argv[1], model=model, lease_seconds=2, background=False)
        memory.add("I keep bees", user_id="ana")
        memory.flush()
    """
    assert subprocess.run([sys.executable, "-c", program, store]).returncode == 9
    memory = open_memory(model=Scripted(extract=knows(BEES)))
    assert memory.flush().reasons == [] and held(memory) == ["The user keeps bees."]


@pytest.mark.conformance
def test_many_workers_keep_each_users_jobs_in_order(open_memory):
    running, seen, lock = set(), [], threading.Lock()

    def extract(data):
        user, number = data["messages"][0]["text"].split()[-2:]
        with lock:
            seen.append((user, int(number), user in running))
            running.add(user)
        threading.Event().wait(0.02)
        running.discard(user)
        return {"memories": []}

    writer = open_memory()
    for n in range(5):
        for user in "abc":
            writer.add(f"I fired the pot {user} {n}", user_id=user, session_id=str(n))
    writer.flush()
    for _ in range(3):
        open_memory(model=Scripted(extract=extract), background=True)
    eventually(lambda: writer.status().pending == 0)
    assert sorted(seen, key=lambda call: call[0]) == [
        (user, n, False) for user in "abc" for n in range(5)
    ]


@contextmanager
def no_room_past(size):
    """Writes fail as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_refuses_the_whole_write_and_recovers(memory, store):
    memory.add("I keep bees", user_id="ana")
    long = [f"{n} honey " * 500 for n in range(20)]
    room = Path(f"{store}-wal").stat().st_size + 50_000  # enough for some of them
    with no_room_past(room), pytest.raises(StoreError, match=r"space.*nothing was written"):
        memory.add(long, user_id="ana")
    assert texts(memory.list(user_id="ana")) == ["I keep bees"]
    assert len(memory.add(long, user_id="ana")) == 20 and memory.check()["store"] is None


@contextmanager
def unprivileged():
    """Root may write anywhere."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


def test_a_read_only_folder():
    with tempfile.TemporaryDirectory() as folder:
        with Memory(store := Path(folder, "memory.db"), background=False) as memory:
            memory.add("I keep bees", user_id="ana")
        store.chmod(0o444)
        store.parent.chmod(0o555)
        for path in (store, store.with_name("new.db")):
            with unprivileged(), pytest.raises(StoreError, match="writable"):
                Memory(path, background=False).add("wax", user_id="ana")
        store.parent.chmod(0o700)
        store.chmod(0o600)
        with Memory(store, background=False) as memory:
            assert texts(memory.list(user_id="ana")) == ["I keep bees"]


@pytest.mark.parametrize("damage", ["cut short", "page zeroed", "record garbled"])
def test_a_corrupt_file_says_so(store, damage):
    with Memory(store, background=False) as memory:
        memory.add([f"honey {n}" for n in range(50)], user_id="ana")
    with closing(sqlite3.connect(store)) as sql:
        ((page,),) = sql.execute("SELECT rootpage FROM sqlite_master WHERE name = 'records'")
    data = store.read_bytes()
    store.write_bytes(
        {
            "cut short": data[: len(data) // 2],
            "page zeroed": data[: (page - 1) * 4096] + bytes(4096) + data[page * 4096 :],
            "record garbled": data.replace(b'"kind":', b'"k\0\0\0\0:'),
        }[damage]
    )
    with pytest.raises(StoreError, match="Restore it from a backup"), Memory(store) as memory:
        list(memory.list(user_id="ana"))


def test_postgresql_crashes_and_restarts(postgres, open_memory, monkeypatch):
    monkeypatch.setattr("memgraph.store.postgres.pool.WAIT_SECONDS", 3)
    memory = open_memory(postgres.empty_store(), model=Scripted(extract=knows(BEES)))
    memory.add("I keep bees", user_id="ana")
    postgres.crash()
    try:
        with pytest.raises(StoreError, match="Check the server"):
            memory.add("lost, and said so", user_id="ana")
    finally:
        postgres.start()
    assert memory.flush().reasons == [] and held(memory) == ["The user keeps bees."]
    assert texts(memory.list(user_id="ana", kinds=["message"])) == ["I keep bees"]


def test_postgresql_refuses_a_newer_format_and_repeats_no_password(postgres):
    Memory(url := postgres.empty_store()).close()
    with psycopg.connect(url) as sql:
        sql.execute("UPDATE memgraph.format SET version = 99")
    with pytest.raises(StoreError, match="newer memgraph"):
        Memory(url)
    for bad in (url.replace("@", ":plover@") + "_none", url.replace("@", ":plover%zz@")):
        with pytest.raises((StoreError, InputError)) as caught:
            Memory(bad)
        assert "plover" not in str(caught.value)


def test_export_and_import_move_a_store_to_postgresql(postgres, chat, open_memory, tmp_path):
    export(chat, path := tmp_path / "all.jsonl")
    import_(moved := open_memory(postgres.empty_store()), path)
    assert everything(moved) == everything(chat)
    assert "peanut" in moved.recall("What is my sister allergic to?", user_id="ana").context.lower()
