import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from memgraph import Memory

ROOT = Path(__file__).parent.parent
CHAT = ROOT / "examples" / "chat.jsonl"

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture
def store(tmp_path):
    return tmp_path / "memory.db"


@pytest.fixture
def open_memory(store):
    opened = []

    def open_(path=store, **options):
        opened.append(Memory(path, **{"background": False} | options))
        return opened[-1]

    yield open_
    for memory in opened:
        memory.close()


@pytest.fixture
def memory(open_memory):
    return open_memory()


@pytest.fixture(scope="session")
def chat():
    """The example chat, stored for the user "ana". Tests only read it."""
    with Memory(":memory:", background=False) as memory:
        memory.add(map(json.loads, CHAT.read_text(encoding="utf-8").splitlines()), user_id="ana")
        yield memory


@pytest.fixture
def cli(store):
    def run(*arguments, **environment):
        return subprocess.run(
            [sys.executable, "-m", "memgraph", *map(str, arguments)],
            env=os.environ | {"MEMGRAPH_STORE": str(store), "MEMGRAPH_USER": "ana"} | environment,
            capture_output=True,
            text=True,
            timeout=120,
        )

    return run


@pytest.fixture
def talk(open_memory):
    """Opens a memory on a scripted model, adds the messages for "ana", and flushes."""

    def talk_(messages, model, **options):
        memory = open_memory(model=model, **options)
        memory.add(messages, user_id="ana")
        assert memory.flush().reasons == []
        return memory

    return talk_
