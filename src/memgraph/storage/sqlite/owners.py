"""The row that stands for one tenant's user, and holds that user's counters."""

from sqlite3 import Connection

from memgraph.storage.protocol import Owner, Version

OWNER = "(SELECT id FROM owners WHERE tenant = ? AND user_id = ?)"


def find(sql: Connection, owner: Owner) -> tuple[int, Version]:
    """The owner's key and version. A stranger gets a key that no row has."""
    row = sql.execute(
        "SELECT id, seq, memories, epoch FROM owners WHERE tenant = ? AND user_id = ?", owner
    ).fetchone()
    return (row[0], Version(*row[1:])) if row else (0, Version())


def advance(sql: Connection, owner: Owner) -> tuple[int, Version]:
    """Take the next place in the owner's change sequence."""
    if not sql.execute(
        "UPDATE owners SET seq = seq + 1 WHERE tenant = ? AND user_id = ?", owner
    ).rowcount:
        key = sql.execute(
            "INSERT INTO owners (tenant, user_id, seq) VALUES (?, ?, 1)", owner
        ).lastrowid
        # A user who was erased and returns must not look like the old one to any cache.
        sql.execute("UPDATE owners SET epoch = id << 24 WHERE id = ?", (key,))
    return find(sql, owner)
