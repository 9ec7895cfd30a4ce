"""Behind PgBouncer in transaction mode, strangers take turns on the same server connections."""

import psycopg
import pytest

from evals.support.postgres import Pooler, find_pooler
from tests.helpers import texts

SESSION = """
    SELECT name, setting FROM pg_settings WHERE source = 'session'
    UNION ALL SELECT 'prepared', statement FROM pg_prepared_statements
    UNION ALL SELECT 'lock', objid::text FROM pg_locks WHERE locktype = 'advisory'
    UNION ALL SELECT 'connection', pg_backend_pid()::text
"""


@pytest.fixture
def store(postgres):
    """With one connection to the server, every client meets what any other has left there."""
    if not (program := find_pooler()):
        pytest.skip("No PgBouncer: put it on PATH, or name the program in PGBOUNCER")
    with Pooler(program, postgres, size=1) as pooler:
        yield pooler.empty_store()


@pytest.fixture
def stranger(store):
    with psycopg.connect(store, autocommit=True, prepare_threshold=None) as connection:
        yield connection


def use(memory):
    for number in range(8):  # psycopg would prepare a statement on its sixth run
        memory.add(f"Hive {number} has swarmed.", user_id="ana")
        memory.flush()
        assert f"Hive {number} has swarmed." in texts(memory.recall("hive", user_id="ana"))
    memory.forget(user_id="ana", matching="swarmed")
    assert texts(memory.recall("hive", user_id="ana")) == []


def test_the_session_is_left_as_it_was_found(stranger, open_memory):
    before = set(stranger.execute(SESSION))
    use(open_memory())
    assert set(stranger.execute(SESSION)) == before


@pytest.mark.parametrize(
    "statement",
    [
        "DISCARD ALL",
        "SET search_path = ''",
        "CREATE TEMPORARY TABLE owners (); CREATE TEMPORARY TABLE format ()",
    ],
)
def test_what_a_stranger_leaves_does_no_harm(statement, stranger, open_memory):
    stranger.execute("CREATE EXTENSION IF NOT EXISTS vector")
    stranger.execute(statement)
    memory = open_memory()
    memory.add("I keep bees.", user_id="bo")
    stranger.execute("DISCARD ALL")
    stranger.execute(statement)
    use(memory)
