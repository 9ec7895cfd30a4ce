"""The row that stands for one tenant's user, and holds that user's counters."""

import secrets

from memgraph.store.protocol import Owner, Version
from memgraph.store.sql.database import Key, Sql

_WHERE = "WHERE tenant = :tenant AND user_id = :user_id"
OWNER = f"(SELECT id FROM owners {_WHERE})"

# Of a new owner's counters. Two starts will not meet, and a 64-bit column has room to grow.
_START_BITS = 52


def whose(user_id: str | None) -> str:
    """The condition on `owners` for one user, or for all of the tenant's."""
    return "tenant = :tenant" if user_id is None else "tenant = :tenant AND user_id = :user_id"


def find(sql: Sql, owner: Owner, lock: bool = False) -> tuple[Key, Version]:
    """The owner's key and version. A stranger's key is `None`, which no row has."""
    query = f"SELECT id, seq, memories, epoch FROM owners {_WHERE}"
    if lock:
        query += " FOR UPDATE"
    row = sql.one(query, **owner._asdict())
    return (row[0], Version(*row[1:])) if row else (None, Version())


def advance(sql: Sql, owner: Owner) -> tuple[Key, Version]:
    """Lock the owner, and take the next place in their change sequence."""
    while not sql.run(f"UPDATE owners SET seq = seq + 1 {_WHERE}", **owner._asdict()):
        # A user who was erased and returns must not look like the old one to a cache or a plan.
        sql.run(
            "INSERT INTO owners (tenant, user_id, epoch, memories) "
            "VALUES (:tenant, :user_id, :start, :start) "
            # It names no index: on PostgreSQL, two first writes can collide on either of two.
            "ON CONFLICT DO NOTHING",
            start=1 + secrets.randbits(_START_BITS),
            **owner._asdict(),
        )
    key, version = find(sql, owner)
    if version.seq == 1:  # a stranger until now, for whom any plan was made on the empty version
        return key, Version(seq=1)
    return key, version


def last_passage(sql: Sql, key: Key) -> int:
    return int(sql.one("SELECT passages FROM owners WHERE id = :key", key=key)[0])
