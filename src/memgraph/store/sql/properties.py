"""What holds for the whole store, as JSON values by name."""

import json
from typing import Any

from memgraph.store.sql.database import Database


class SqlProperties:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, name: str) -> Any:
        row = self._db.one("SELECT value FROM properties WHERE name = :name", name=name)
        return json.loads(row[0]) if row else None

    def set(self, name: str, value: Any) -> None:
        self._db.run(
            "INSERT INTO properties VALUES (:name, :value) "
            "ON CONFLICT (name) DO UPDATE SET value = excluded.value",
            name=name,
            value=json.dumps(value),
        )
