"""The server's keys, by their hashes."""

from memgraph.store.protocol import StoredKey
from memgraph.store.sql.database import Database

_SELECT = "SELECT tenant, id, hash, user_id, name, created, revoked FROM api_keys"


class SqlKeys:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, key: StoredKey) -> None:
        self._db.run(
            "INSERT INTO api_keys VALUES (:tenant, :id, :hash, "
            ":user_id, :name, :created, :revoked)",
            **key._asdict(),
        )

    def find(self, hash: str) -> StoredKey | None:
        row = self._db.one(f"{_SELECT} WHERE hash = :hash", hash=hash)
        return StoredKey(*row) if row else None

    def of(self, tenant: str) -> list[StoredKey]:
        rows = self._db.all(f"{_SELECT} WHERE tenant = :tenant ORDER BY created", tenant=tenant)
        return list(map(StoredKey._make, rows))

    def revoke(self, tenant: str, id: str, when: float) -> bool:
        query = (
            "UPDATE api_keys SET revoked = coalesce(revoked, :when) "
            "WHERE tenant = :tenant AND id = :id"
        )
        return self._db.run(query, tenant=tenant, id=id, when=when) > 0

    def tenants(self, limit: int) -> list[str]:
        rows = self._db.all("SELECT DISTINCT tenant FROM api_keys LIMIT :limit", limit=limit)
        return [tenant for (tenant,) in rows]
