import json
import os
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import psycopg
import pytest
import time_machine
from hypothesis import HealthCheck, settings

from evals.support.postgres import Pooler, Server, find_pooler, find_programs
from evals.support.server import serving
from memgraph import Memory
from memgraph.formats import ingest
from memgraph.models.local import models_folder
from tests import commands
from tests.files import as_bytes
from tests.helpers import loopback
from tests.protocols import OpenAI, Responses

ROOT = Path(__file__).parent.parent
CHAT = ROOT / "examples" / "chat.jsonl"

os.environ["TZ"] = (
    "UTC"  # the default zone is the machine's, here and in any process that is started
)
os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"  # or that SDK sends each run to its makers

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")


def pytest_generate_tests(metafunc):
    """Tests marked `conformance` run on both backends, unless they look at the file."""
    marks = {mark.name for mark in metafunc.definition.iter_markers()}
    if "conformance" in marks and "file" not in marks and "backend" in metafunc.fixturenames:
        metafunc.parametrize("backend", ["sqlite", "postgres"])


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Whatever needs the server is marked `postgres`, so that it can be run by itself."""
    for item in items:
        on_postgres = getattr(item, "callspec", None) and item.callspec.params.get("backend")
        if on_postgres == "postgres" or "postgres" in item.fixturenames:
            item.add_marker("postgres")


@pytest.fixture(scope="session")
def postgres():
    if not (programs := find_programs()):
        pytest.skip(
            "No PostgreSQL with pgvector: put initdb on PATH, or name its folder in POSTGRES_BIN"
        )
    with Server(programs) as server:
        with psycopg.connect(server.empty_store()) as sql:
            found = sql.execute(
                "SELECT FROM pg_available_extensions WHERE name = 'vector'"
            ).rowcount
        if not (found or os.environ.get("POSTGRES_BIN")):  # one that was named must fail instead
            pytest.skip("The PostgreSQL on PATH has no pgvector: name another in POSTGRES_BIN")
        yield server


@pytest.fixture(scope="session")
def pooled_postgres(postgres):
    """The server behind PgBouncer, which is the harder case, or bare where there is none."""
    if program := find_pooler():
        with Pooler(program, postgres, size=4) as pooler:
            yield pooler
    else:
        yield postgres


@pytest.fixture
def backend():
    return "sqlite"


@pytest.fixture
def store(backend, tmp_path, request):
    if backend == "postgres":
        return request.getfixturevalue("pooled_postgres").empty_store()
    return tmp_path / "memory.db"


@pytest.fixture
def traces(store, backend):
    """Where a word is: in any byte of a file, or in any row of PostgreSQL."""

    def in_files(word):
        return [p.name for p in store.parent.iterdir() if word.encode() in p.read_bytes().lower()]

    def in_rows(word):
        with psycopg.connect(store, prepare_threshold=None) as sql:
            tables = sql.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'memgraph'")
            query = "SELECT FROM memgraph.{} t WHERE t::text ~* %s"
            return [t for (t,) in tables if sql.execute(query.format(t), [word]).rowcount]

    return in_files if backend == "sqlite" else in_rows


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


@pytest.fixture
def on():
    """Sets the clock, to a time in UTC. A bare day stands for its noon."""
    with time_machine.travel(datetime(2026, 6, 1, 12, tzinfo=UTC).timestamp()) as clock:

        def move(time):
            moment = datetime.fromisoformat(time if "T" in time else f"{time}T12:00")
            clock.move_to(moment.replace(tzinfo=UTC).timestamp())

        yield move


@pytest.fixture
def read(tmp_path, memory):
    """Ingests a file twice, and lists the user's records. `read.counts` has the first report."""

    def read_(content, user_id="ana", **options):
        (path := tmp_path / "chat").write_bytes(as_bytes(content))
        read_.counts = ingest(memory, path, user_id=user_id, **options)
        assert ingest(memory, path, user_id=user_id, **options).added == 0
        return list(memory.list(user_id=user_id))

    return read_


@pytest.fixture(scope="session")
def chat_store(tmp_path_factory):
    """The example chat, stored for the user "ana". Tests only read it."""
    path = tmp_path_factory.mktemp("chat") / "memory.db"
    with Memory(path, background=False) as memory:
        memory.add(map(json.loads, CHAT.read_text(encoding="utf-8").splitlines()), user_id="ana")
        memory.flush()
    return path


@pytest.fixture(scope="session")
def chat(chat_store):
    with Memory(chat_store, background=False) as memory:
        yield memory


@pytest.fixture
def cli(store):
    """Runs `memgraph` on the test's store, as "ana". Other keywords are environment variables."""

    def run(*arguments, input="", new_process=False, **environment):
        way = commands.in_a_new_process if new_process else commands.in_this_process
        defaults = {"MEMGRAPH_STORE": str(store), "MEMGRAPH_USER": "ana"}
        return way(arguments, input, defaults | environment)

    return run


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    path = tmp_path_factory.mktemp("served") / "memory.db"
    with Memory(path, background=False) as memory:
        memory.remember("The user is ready.", user_id="first")  # so the server loads its embedder
        with serving(path) as server:
            yield server, memory


@pytest.fixture
def served(shared_server):
    """A running server, its memory, and a user that is this test's own."""
    server, memory = shared_server
    reach = {"url": server.url, "headers": server.headers, "home": server.home}
    return SimpleNamespace(**reach, memory=memory, user=uuid4().hex)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A home folder in which no assistant has been set up."""
    models = models_folder()
    for name in [name for name in os.environ if name.startswith(("OPENCLAW_", "HERMES_HOME"))]:
        monkeypatch.delenv(name)
    (folder := tmp_path / "a home").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("MEMGRAPH_CACHE", models)
    return folder


@pytest.fixture
def hosted(monkeypatch):
    """A model that knows only what memory tells it."""

    def reply(request):
        api = OpenAI() if "messages" in request else Responses()
        prompt = request.get("messages") or [request.get("instructions"), *request["input"]]
        told = any("Miso" in str(part).partition("<memory")[2] for part in prompt)
        return api.reply("I remember Miso." if told else "I know of no cat.")

    with loopback(reply) as url:
        for name, value in {
            "OPENAI_BASE_URL": url,
            "OPENAI_API_KEY": "x",
            "MEMGRAPH_MODEL": "openai:m",
        }.items():
            monkeypatch.setenv(name, value)
        yield


@pytest.fixture
def talk(open_memory):
    """Opens a memory on a scripted model, adds the messages for "ana", and flushes."""

    def talk_(messages, model, **options):
        memory = open_memory(model=model, **options)
        memory.add(messages, user_id="ana")
        assert memory.flush().reasons == []
        return memory

    return talk_


@pytest.fixture
def tiny(tmp_path):
    """An invented conversation in the benchmark's format."""
    talk = {
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": [
            {
                "speaker": "Ines",
                "dia_id": "D1:1",
                "text": "I took up the oboe.",
                "blip_caption": "an oboe",
            },
            {"speaker": "Bram", "dia_id": "D1:2", "text": "Lovely."},
        ],
        "session_2_date_time": "2:00 pm on 9 May, 2023",
    }
    qa = [
        {
            "question": "Who has an oboe?",
            "answer": "Ines",
            "evidence": ["D1:01; D:1:2", "D9:9"],
            "category": 1,
        },
        {"question": "Uncited?", "answer": 3, "evidence": [], "category": 3},
        {"question": "Where did Bram buy his oboe?", "evidence": ["D1:1"], "category": 5},
    ]
    (path := tmp_path / "tiny.json").write_text(
        json.dumps([{"sample_id": "c", "conversation": talk, "qa": qa}])
    )
    return path
