"""On PostgreSQL, an erasure reclaims the deleted rows, and says what remains."""

import psycopg


def dead_rows(url):
    with psycopg.connect(url, autocommit=True) as sql:
        sql.execute("CREATE EXTENSION IF NOT EXISTS pgstattuple")
        return sql.execute(
            "SELECT dead_tuple_count FROM pgstattuple('memgraph.records')"
        ).fetchone()


def test_postgres_reclaims_the_rows_and_says_what_remains(postgres, open_memory):
    memory = open_memory(url := postgres.empty_store())
    memory.add(["The gate word is plover", "The shed word is heron", "I row"], user_id="ana")
    (warning,) = memory.forget(user_id="ana", matching="plover").warnings
    assert "write-ahead log" in warning and dead_rows(url) == (0,)

    with psycopg.connect(url) as reader:
        reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        reader.execute("SELECT FROM memgraph.records")
        assert "older transaction" in memory.forget(user_id="ana", matching="heron").warnings[-1]


def test_postgres_says_when_the_role_may_not_reclaim(postgres, open_memory):
    open_memory(url := postgres.empty_store()).add("The gate word is plover", user_id="ana")
    with psycopg.connect(url, autocommit=True) as sql:
        sql.execute("CREATE ROLE clerk LOGIN IN ROLE pg_read_all_data, pg_write_all_data")
    clerk = open_memory(f"{url}{'&' if '?' in url else '?'}user=clerk")
    assert "may not vacuum" in clerk.forget(user_id="ana", matching="plover").warnings[-1]
