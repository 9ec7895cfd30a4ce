import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from memgraph import InputError, Memory, StoreError
from tests.helpers import eventually, said, texts

pytestmark = pytest.mark.conformance


@pytest.mark.file
def test_the_files_are_for_their_owner_alone(memory, store):
    memory.add("hello", user_id="ana")
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in store.parent.iterdir()}
    assert modes == {"memory.db": 0o600, "memory.db-wal": 0o600, "memory.db-shm": 0o600}


@pytest.mark.parametrize("content", [b"x", b"Dear diary,\n" * 200])
@pytest.mark.file
def test_a_file_that_is_no_store_is_refused_untouched(store, content):
    store.write_bytes(content)
    with pytest.raises(StoreError, match="not a memgraph store"):
        Memory(store)
    assert store.read_bytes() == content


@pytest.mark.file
def test_another_programs_database_is_refused_untouched(store):
    with closing(sqlite3.connect(store)) as sql:
        sql.execute("CREATE TABLE invoices (total)")
    before = store.read_bytes()
    with pytest.raises(StoreError, match="not a memgraph store"):
        Memory(store)
    assert store.read_bytes() == before


@pytest.mark.file
def test_a_store_from_a_newer_version_is_refused(store):
    Memory(store).close()
    with closing(sqlite3.connect(store)) as sql:
        sql.execute("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match=r"newer memgraph.*Upgrade"):
        Memory(store)


def test_a_folder_is_no_store(tmp_path):
    with pytest.raises(StoreError, match="is a file"):
        Memory(tmp_path)


@pytest.mark.parametrize(
    "option",
    [
        {"timezone": "Mars/Olympus"},
        {"backgrund": False},
        {"weights": {"luck": 1}},
        {"embeddings": "minilm"},
    ],
)
def test_a_bad_option_is_refused(store, option):
    with pytest.raises(InputError):
        Memory(store, **option)


def test_a_closed_memory_says_so(memory):
    memory.close()
    with pytest.raises(StoreError, match="closed"):
        memory.add("hello", user_id="ana")


def test_users_and_tenants_are_sealed_off(open_memory):
    ours, theirs = open_memory(), open_memory(tenant="other")
    secret = ours.remember(
        "Ana's code is plover", user_id="ana", subject="Ana", predicate="has_code", object="plover"
    )
    for memory, user in ((ours, "bram"), (theirs, "ana")):
        assert memory.recall("plover", user_id=user).hits == []
        assert memory.get(secret.id, user_id=user) is None
        assert memory.related("Ana", user_id=user) == list(memory.list(user_id=user)) == []
    assert theirs.status().pending == 0


def test_other_users_data_does_not_move_the_scores(memory):
    memory.add([said("I drink green tea"), said("My kettle broke")], user_id="ada")

    def scores():
        return [
            hit.score for hit in memory.recall("tea kettle", user_id="ada", as_of="2026-04-01").hits
        ]

    before = scores()
    memory.add([f"tea, cup {n}" for n in range(100)], user_id="bram")
    assert scores() == before


def test_the_background_worker_embeds_and_extraction_waits_for_a_model(open_memory):
    memory = open_memory(background=True)
    memory.add("I keep bees", user_id="ana")
    eventually(lambda: memory.status().pending == 1)
    assert "no model configured" in memory.flush().reasons[0]


@pytest.mark.slow
@pytest.mark.file
def test_a_program_that_ends_while_the_worker_embeds_ends_cleanly(store, open_memory):
    program = """if True:
        import sys, threading, memgraph
        from memgraph.models.local import LocalEmbeddings

        class Watched(LocalEmbeddings):
            def embed_documents(self, texts):
                super().embed_documents(texts[:1])
                loaded.set()
                return super().embed_documents(texts)

        loaded = threading.Event()
        memory = memgraph.Memory(sys.argv[1], embeddings=Watched())
        memory.add([f"I keep {n} bees at the end of the garden" for n in range(200)], user_id="ana")
        loaded.wait()
    """
    assert subprocess.run([sys.executable, "-c", program, store], timeout=120).returncode == 0
    assert not any("embed" in reason for reason in open_memory().status().reasons)


def test_threads_see_their_own_writes(open_memory):
    memory = open_memory(background=True)

    def write_then_read(n):
        memory.add(f"parcel PK{n} arrived", user_id=f"user{n % 2}")
        return texts(memory.recall(f"PK{n}", user_id=f"user{n % 2}", k=1))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(write_then_read, range(40))) == [
            [f"parcel PK{n} arrived"] for n in range(40)
        ]


@pytest.mark.slow
def test_processes_create_and_share_one_store(store, open_memory):
    program = """if True:
        import sys, memgraph
        with memgraph.Memory(sys.argv[1], background=False) as memory:
            for n in range(20):
                shared = {"role": "user", "content": f"shared {n}", "id": n}
                memory.add([shared, f"writer W{sys.argv[2]} line {n}"], user_id="ana")
    """

    def start(n):
        return subprocess.Popen([sys.executable, "-c", program, store, str(n)])

    assert [process.wait() for process in [start(0), start(1), start(2)]] == [0, 0, 0]
    memory = open_memory()
    assert memory.recall("W3", user_id="ana", mode="keyword").hits == []
    assert start(3).wait() == 0
    assert len(memory.recall("W3", user_id="ana", mode="keyword", k=50).hits) == 20
    assert len(list(memory.list(user_id="ana"))) == 20 + 4 * 20


def test_a_cache_that_caught_up_equals_one_built_afresh(open_memory):
    warm, uncached = open_memory(), open_memory(cache_mb=0)
    for n, topic in enumerate(["bees", "honey", "a sting", "bees again", "wax"]):
        warm.add(said(f"Today it was all about {topic}", f"2026-03-10T09:0{n}"), user_id="ana")
        warm.recall("bees", user_id="ana")
    found = [m.recall("bees", user_id="ana", as_of="2026-04-01") for m in (warm, uncached)]
    assert found[0].hits == found[1].hits
