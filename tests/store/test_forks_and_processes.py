"""Forks, short programs, dropped objects, and other programs on the same file."""

import gc
import os
import sqlite3
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock

from evals.faults import preload
from memgraph import Memory, StoreError
from tests.helpers import eventually, held, texts
from tests.scripted import Scripted, item, knows

forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="This system cannot fork")


def run(program, *arguments):
    """In a process of its own, since the test runner's has threads that are not ours."""
    command = [sys.executable, "-c", f"if True:{program}", *map(str, arguments)]
    subprocess.run(command, check=True, timeout=300)


@pytest.mark.slow
@forks
@pytest.mark.conformance
def test_forks_at_random_moments_lose_nothing_and_never_hang(store):
    run(" import sys, evals.faults.forks as forks; forks.run(sys.argv[1], 4)", store)


@pytest.mark.slow
@forks
@pytest.mark.conformance
def test_gunicorn_with_preload(store):
    assert preload.run(store, 12)["workers"] > 2


@pytest.mark.slow
@forks
@pytest.mark.parametrize("whose", ["Memory(sys.argv[1])", "parents"])
def test_a_child_writes_after_its_parent_has_closed(store, open_memory, whose):
    program = f"""
        import os, sys
        from memgraph import Memory
        parents = Memory(sys.argv[1])
        parents.add("before", user_id="ana")
        opened, closed = os.pipe(), os.pipe()
        if not os.fork():
            memory = {whose}
            memory.add("first", user_id="ana")
            os.write(opened[1], b".")
            os.read(closed[0], 1)
            for n in range(20):
                memory.add(f"honey {{n}}", user_id="ana")
            sys.exit()
        os.read(opened[0], 1)
        parents.close()
        os.write(closed[1], b".")
        sys.exit(os.wait()[1] != 0)
    """
    run(program, store)
    assert len(list(open_memory().list(user_id="ana"))) == 22


@forks
def test_a_child_leaves_its_parents_temporary_store_alone():
    program = """
        import os, sys
        from memgraph import Memory
        memory = Memory(":memory:", background=False)
        memory.add("I keep bees", user_id="ana")
        if not os.fork():
            sys.exit(memory.close())
        os.wait()
        assert len(list(memory.list(user_id="ana"))) == 1
    """
    run(program)


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["memory.close()", "pass"])
def test_a_short_program_keeps_the_reply_that_it_paid_for(store, open_memory, ending):
    program = f"""
        import sys, threading, time
        from memgraph import Memory
        from tests.scripted import Scripted, item
        asked = threading.Event()
        def extract(data):
            asked.set()
            time.sleep(6)
            return dict(memories=[item("I keep bees", "The user keeps bees.")])
        memory = Memory(sys.argv[1], model=Scripted(extract=extract), idle_seconds=0)
        memory.add("I keep bees", user_id="ana")
        asked.wait()
        {ending}
    """
    run(program, store)
    assert held(open_memory()) == ["The user keeps bees."]


def test_closing_hands_back_a_job_that_outlasts_the_timeout(open_memory):
    asked, let_go = threading.Event(), threading.Event()
    hanging = Scripted(extract=lambda data: (asked.set(), let_go.wait(), {"memories": []})[-1])
    memory = open_memory(model=hanging, background=True, idle_seconds=0, timeout=1)
    memory.add("I keep bees", user_id="ana")
    assert asked.wait(60)
    memory.close()
    other = open_memory(model=Scripted(extract=knows(item("I keep bees", "The user keeps bees."))))
    assert other.flush().reasons == [] and held(other) == ["The user keeps bees."]
    let_go.set()


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="Counts files as Linux lists them")
@pytest.mark.conformance
def test_dropped_memories_are_freed(store, memory):
    def in_use():
        gc.collect()
        return threading.active_count(), len(list(Path("/proc/self/fd").iterdir()))

    memory.add("I keep bees", user_id="ana")
    memory.flush()
    memory.close()  # SQLite keeps a closed connection's file open while the process has another
    threads, files = in_use()
    for _ in range(10):
        dropped = Memory(store, model=Scripted())
        assert dropped.recall("bees", user_id="ana").hits
    gone = weakref.ref(dropped)
    del dropped
    eventually(lambda: (now := in_use())[0] <= threads and now[1] <= files)
    assert gone() is None


def test_what_a_dropped_memory_handed_out_still_works(store, memory):
    memory.add("I keep bees", user_id="ana")
    records = Memory(store).list(user_id="ana")
    gc.collect()
    assert texts(records) == ["I keep bees"]


def test_a_write_waits_for_another_process_that_is_writing(store, memory):
    with ThreadPoolExecutor(1) as pool:
        with FileLock(f"{store}-lock"):
            writing = pool.submit(memory.add, "I keep bees", user_id="ana")
            with pytest.raises(TimeoutError):
                writing.result(0.3)
            assert list(memory.list(user_id="ana")) == []
        assert texts(writing.result()) == ["I keep bees"]


def test_others_write_while_an_erasure_waits_for_an_outside_reader(store, memory, traces):
    memory.add("My gate word is plover", user_id="ana")
    with closing(sqlite3.connect(store)) as reader, ThreadPoolExecutor(1) as pool:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM records").fetchall()
        erasing = pool.submit(memory.forget, user_id="ana", everything=True)
        eventually(lambda: not list(memory.list(user_id="ana")))
        for n in range(20):
            memory.add(f"honey {n}", user_id="bram")
        assert not erasing.done()
        reader.rollback()
        assert erasing.result().erased == {"message": 1}
    assert traces("plover") == [] and Path(f"{store}-wal").stat().st_size == 0


def test_an_erasure_says_when_a_reader_never_lets_go(store, memory, traces, monkeypatch):
    monkeypatch.setattr("memgraph.store.sqlite.READER_SECONDS", 0.2)
    memory.add("My gate word is plover", user_id="ana")
    with closing(sqlite3.connect(store)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM records").fetchall()
        with pytest.raises(StoreError, match="bytes remain until forget runs again"):
            memory.forget(user_id="ana", everything=True)
    memory.forget(user_id="ana", everything=True)
    assert traces("plover") == []
