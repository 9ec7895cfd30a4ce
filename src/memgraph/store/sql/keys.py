"""The server's keys, by their hashes."""

from memgraph.store.protocol import StoredKey
from memgraph.store.sql.database import Database

_SELECT = "SELECT tenant, id, hash, user_id, name, created, revoked FROM api_keys"


class SqlKeys:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, key: StoredKey) -> None:
        with self._db.write() as sql:
            sql.run(
                "INSERT INTO api_keys VALUES (:tenant, :id, :hash, "
                ":user_id, :name, :created, :revoked)",
                **key._asdict(),
            )

    def find(self, hash: str) -> StoredKey | None:
        with self._db.connection() as sql:
            row = sql.one(f"{_SELECT} WHERE hash = :hash", hash=hash)
        return StoredKey(*row) if row else None

    def of(self, tenant: str) -> list[StoredKey]:
        with self._db.connection() as sql:
            rows = sql.all(f"{_SELECT} WHERE tenant = :tenant ORDER BY created", tenant=tenant)
        return list(map(StoredKey._make, rows))

    def revoke(self, tenant: str, id: str, when: float) -> bool:
        query = (
            "UPDATE api_keys SET revoked = coalesce(revoked, :when) "
            "WHERE tenant = :tenant AND id = :id"
        )
        with self._db.write() as sql:
            return sql.run(query, tenant=tenant, id=id, when=when) > 0

    def tenants(self, limit: int) -> list[str]:
        with self._db.connection() as sql:
            rows = sql.all("SELECT DISTINCT tenant FROM api_keys LIMIT :limit", limit=limit)
        return [tenant for (tenant,) in rows]
