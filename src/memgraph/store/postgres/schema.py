"""The schema `memgraph`. Steps are only ever appended; the table `format` counts those applied."""

from typing import Any

import psycopg

from memgraph.core.errors import StoreError
from memgraph.store.postgres.dialect import Connection
from memgraph.store.sql.refiling import add_stems, refile
from memgraph.store.sql.settling import settle_requests
from memgraph.store.sql.tables import FORMAT, FORMAT_1, FORMAT_2, FORMAT_3

_LOCK = int.from_bytes(b"mgph")


def _create_tables(raw: psycopg.Connection[Any]) -> None:
    statements = FORMAT_1.format(
        owner='TEXT COLLATE "C"',
        # The tenant's length keeps ("a/b", "c") apart from ("a", "b/c").
        owner_id="""TEXT COLLATE "C" PRIMARY KEY GENERATED ALWAYS AS
            (length(tenant)::text || '/' || tenant || '/' || user_id) STORED""",
        job_id="BIGINT GENERATED ALWAYS AS IDENTITY, PRIMARY KEY (owner, id)",
        bytes="BYTEA",
        vectors="halfvec[]",
        clustered="",
    )
    statements += """
    CREATE TABLE postings (
        owner TEXT COLLATE "C" NOT NULL,
        term TEXT COLLATE "C" NOT NULL,
        passage INTEGER NOT NULL,
        count SMALLINT NOT NULL,
        PRIMARY KEY (owner, term, passage) INCLUDE (count)
    );
    -- The planner's statistics would keep samples of the text, past its erasure.
    ALTER TABLE postings ALTER term SET STATISTICS 0;
    ALTER TABLE jobs ALTER error SET STATISTICS 0;
    ALTER TABLE records ALTER text SET STATISTICS 0, ALTER body SET STATISTICS 0,
        ALTER metadata SET STATISTICS 0, ALTER name SET STATISTICS 0;
    CREATE TABLE format (version INTEGER NOT NULL);
    INSERT INTO format VALUES (0)
    """
    raw.execute(statements.encode())


def _add_readings(raw: psycopg.Connection[Any]) -> None:
    raw.execute(FORMAT_2.format(owner='TEXT COLLATE "C"', clustered="").encode())
    raw.execute("ALTER TABLE readings ALTER refused SET STATISTICS 0")
    refile(Connection(raw))


def _keep_selections(raw: psycopg.Connection[Any]) -> None:
    raw.execute(FORMAT_3.format(owner='TEXT COLLATE "C"', clustered="").encode())
    raw.execute("ALTER TABLE notes ALTER body SET STATISTICS 0")
    _shorten_owners(raw)
    settle_requests(Connection(raw))
    add_stems(Connection(raw))


def _shorten_owners(raw: psycopg.Connection[Any]) -> None:
    """An index's entry holds 2,704 bytes: too few for a long tenant, user and session together."""
    whole = "length(tenant)::text || '/' || tenant || '/' || user_id"
    # `convert_to` is not allowed in a generated column. A digest has no "/", so it meets no name.
    digest = rf"encode(sha256(decode(replace({whole}, E'\\', E'\\\\'), 'escape')), 'hex')"
    raw.execute(
        f"""ALTER TABLE owners ADD COLUMN short TEXT COLLATE "C" GENERATED ALWAYS AS
        (CASE WHEN octet_length({whole}) <= 512 THEN {whole} ELSE {digest} END) STORED""".encode()
    )
    tables = raw.execute(
        "SELECT table_name FROM information_schema.columns "
        "WHERE table_schema = 'memgraph' AND column_name = 'owner'"
    ).fetchall()
    for old, new in raw.execute("SELECT id, short FROM owners WHERE id <> short").fetchall():
        for (table,) in tables:
            raw.execute(f"UPDATE {table} SET owner = %s WHERE owner = %s".encode(), [new, old])
    raw.execute(
        "ALTER TABLE owners DROP COLUMN id; ALTER TABLE owners RENAME short TO id; "
        "ALTER TABLE owners ADD PRIMARY KEY (id)"
    )


STEPS = [_create_tables, _add_readings, _keep_selections]


def prepare(raw: psycopg.Connection[Any]) -> None:
    """Create or upgrade the store, in one transaction, one process at a time."""
    if raw.info.parameter_status("server_encoding") != "UTF8":
        raise StoreError("The database must be in UTF-8. Create it with ENCODING 'UTF8'.")
    if _format(raw) == FORMAT:
        return
    with raw.transaction():
        raw.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
        raw.execute("CREATE EXTENSION IF NOT EXISTS vector")
        # `IF NOT EXISTS` would ask for the right to create one, even where it exists.
        if not raw.execute("SELECT FROM pg_namespace WHERE nspname = 'memgraph'").rowcount:
            raw.execute("CREATE SCHEMA memgraph")
        use_schema(raw)
        for step in STEPS[_format(raw) :]:
            step(raw)
        raw.execute("UPDATE format SET version = %s", [FORMAT])


def use_schema(raw: psycopg.Connection[Any]) -> None:
    """Find the tables and pgvector's types by name, until the transaction ends."""
    raw.execute(
        "SELECT set_config('search_path', "
        "'memgraph, ' || extnamespace::regnamespace || ', pg_temp', true) "
        "FROM pg_extension WHERE extname = 'vector'"
    )


def _format(raw: psycopg.Connection[Any]) -> int:
    exists = "SELECT FROM pg_tables WHERE schemaname = 'memgraph' AND tablename = 'format'"
    if not raw.execute(exists).rowcount:
        return 0
    ((found,),) = raw.execute("SELECT version FROM memgraph.format")
    if found > FORMAT:
        raise StoreError(
            f"This database comes from a newer memgraph (format {found}; this one reads up to "
            f"{FORMAT}). Upgrade memgraph to open it."
        )
    return int(found)
