"""A user's zone is in their row of `owners`, and so goes when they do."""

from datetime import datetime
from zoneinfo import ZoneInfo

from memgraph.core.zones import Zone
from memgraph.store.protocol import Owner
from memgraph.store.sql import owners
from memgraph.store.sql.database import Database

_WHERE = "WHERE tenant = :tenant AND user_id = :user_id"


class SqlZones:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, owner: Owner) -> Zone:
        with self._db.connection() as sql:
            row = sql.one(f"SELECT timezone, offset_seen FROM owners {_WHERE}", **owner._asdict())
        chosen, seen = row or (None, None)
        return Zone(chosen and ZoneInfo(chosen), seen and datetime.fromisoformat(seen))

    def choose(self, owner: Owner, zone: ZoneInfo | None) -> None:
        with self._db.write() as sql:
            if zone:
                owners.advance(sql, owner)  # it may be the first that is known of the user
            name = zone.key if zone else None
            sql.run(f"UPDATE owners SET timezone = :name {_WHERE}", name=name, **owner._asdict())

    def see(self, owner: Owner, said_at: datetime) -> None:
        with self._db.write() as sql:
            seen = said_at.isoformat()
            sql.run(f"UPDATE owners SET offset_seen = :seen {_WHERE}", seen=seen, **owner._asdict())
