"""The tables, a format at a time. Each database fills in its types, and adds its keyword index."""

FORMAT = 3

FORMAT_1 = """
CREATE TABLE embedder (
    one BIGINT PRIMARY KEY CHECK (one = 1),
    model TEXT NOT NULL,
    probe {bytes}
);

CREATE TABLE owners (
    id {owner_id},
    tenant TEXT NOT NULL,
    user_id TEXT NOT NULL,
    passages BIGINT NOT NULL DEFAULT 0,
    seq BIGINT NOT NULL DEFAULT 0,
    memories BIGINT NOT NULL DEFAULT 0,
    epoch BIGINT NOT NULL DEFAULT 0,
    UNIQUE (tenant, user_id)
);

CREATE TABLE records (
    owner {owner} NOT NULL,
    number BIGINT NOT NULL,  -- of its first passage
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    session_id TEXT NOT NULL,  -- '' for none
    agent_id TEXT,
    role TEXT,
    name TEXT,
    metadata TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,  -- true from, in epoch seconds
    day BIGINT NOT NULL,  -- the calendar day where it was said, as an ordinal
    ends DOUBLE PRECISION,  -- true until
    archived BIGINT NOT NULL,
    source BIGINT NOT NULL,  -- extraction reads it
    seq BIGINT NOT NULL,
    body TEXT NOT NULL,  -- JSON: sources, every time, triple, details
    text TEXT NOT NULL,
    PRIMARY KEY (owner, number),
    UNIQUE (owner, id)
);
CREATE INDEX records_by_change ON records (owner, seq);
CREATE INDEX sources_by_session ON records (owner, session_id, number) WHERE source = 1;

CREATE TABLE passages (
    owner {owner} NOT NULL,
    number BIGINT NOT NULL,
    record BIGINT NOT NULL,
    start BIGINT NOT NULL,
    stop BIGINT NOT NULL,
    terms BIGINT NOT NULL,
    cues BIGINT NOT NULL,
    digest BIGINT NOT NULL,
    PRIMARY KEY (owner, number)
) {clustered};
CREATE INDEX passages_by_record ON passages (owner, record);

CREATE TABLE vectors (
    owner {owner} NOT NULL,
    model TEXT NOT NULL,
    passage BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    sentences BIGINT NOT NULL,
    data {vectors} NOT NULL,
    PRIMARY KEY (owner, model, passage)
);
CREATE INDEX vectors_by_change ON vectors (owner, seq);

CREATE TABLE jobs (
    id {job_id},
    owner {owner} NOT NULL,
    kind TEXT NOT NULL,
    session_id TEXT NOT NULL,
    part BIGINT NOT NULL DEFAULT 0,  -- above 0: a stretch that failed and was set aside
    cursor BIGINT NOT NULL,  -- the work is the passages after this one, up to the last
    last BIGINT NOT NULL,
    flushed BIGINT NOT NULL DEFAULT 0,
    revision BIGINT NOT NULL DEFAULT 0,
    due DOUBLE PRECISION,  -- NULL: it waits for a flush
    attempts BIGINT NOT NULL DEFAULT 0,
    error TEXT,
    lease TEXT,
    leased_until DOUBLE PRECISION NOT NULL DEFAULT 0,
    UNIQUE (owner, kind, session_id, part)
);
CREATE INDEX jobs_by_due ON jobs (kind, due);
CREATE INDEX jobs_by_owner ON jobs (owner, kind, due);
CREATE INDEX jobs_by_lease ON jobs (owner, kind, leased_until);

-- Hashes of erased records, so that replaying a thread or a file cannot bring them back.
CREATE TABLE erased (
    tenant TEXT NOT NULL,
    user_hash TEXT NOT NULL,
    mark TEXT NOT NULL,
    PRIMARY KEY (tenant, user_hash, mark)
) {clustered};

CREATE TABLE totals (
    owner {owner} NOT NULL,
    name TEXT NOT NULL,
    count BIGINT NOT NULL,
    PRIMARY KEY (owner, name)
) {clustered};
CREATE TABLE api_keys (
    tenant TEXT NOT NULL,
    id TEXT NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    user_id TEXT,
    name TEXT NOT NULL,
    created DOUBLE PRECISION NOT NULL,
    revoked DOUBLE PRECISION,
    PRIMARY KEY (tenant, id)
);
"""

FORMAT_2 = """
-- What extraction made of each message. A long message is read in several segments.
CREATE TABLE readings (
    owner {owner} NOT NULL,
    id TEXT NOT NULL,
    segment BIGINT NOT NULL,  -- its first passage
    outcome TEXT NOT NULL,
    made_by TEXT,
    refused TEXT NOT NULL,  -- JSON: the text and the reason of each refused item
    PRIMARY KEY (owner, id, segment)
) {clustered};

-- What holds for the whole store, such as how each chat model did in its probe.
CREATE TABLE properties (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL  -- JSON
) {clustered};

-- A project within a user's memory. NULL stands for everywhere.
ALTER TABLE records ADD COLUMN scope TEXT;
CREATE INDEX records_by_time ON records (owner, at, number);
CREATE INDEX open_forget_requests ON records (owner) WHERE kind = 'forget_request' AND ends IS NULL
"""

FORMAT_3 = """
-- JSON, on a segment's first message: where it ended, and the memories shown with it.
ALTER TABLE readings ADD COLUMN seen TEXT;

ALTER TABLE owners ADD COLUMN timezone TEXT;
-- The ISO time of the user's message that last came with a new offset.
ALTER TABLE owners ADD COLUMN offset_seen TEXT;

-- What each thread's prompt has been given. A user needs no row in `owners` to have some.
CREATE TABLE notes (
    tenant TEXT NOT NULL,
    user_hash TEXT NOT NULL,
    thread TEXT NOT NULL,
    id TEXT NOT NULL,
    request_id TEXT NOT NULL,
    turn TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    blank BIGINT NOT NULL,
    shared BIGINT NOT NULL,  -- it has words of other users' memory
    body TEXT NOT NULL,
    PRIMARY KEY (tenant, user_hash, thread, id, request_id)
);
CREATE INDEX shared_notes ON notes (tenant) WHERE shared = 1
"""
