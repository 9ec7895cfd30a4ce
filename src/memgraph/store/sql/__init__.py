"""The storage protocol in SQL, written once for every `Database`."""

from collections.abc import Callable
from pathlib import Path

from memgraph.core.errors import StaleWriteError
from memgraph.core.records import Record
from memgraph.store.protocol import Erasure, Owner
from memgraph.store.sql import erasing, owners, rows
from memgraph.store.sql.database import Database
from memgraph.store.sql.index import SqlIndex
from memgraph.store.sql.jobs import SqlJobs
from memgraph.store.sql.keys import SqlKeys
from memgraph.store.sql.notes import SqlNotes
from memgraph.store.sql.overview import SqlOverview
from memgraph.store.sql.properties import SqlProperties
from memgraph.store.sql.records import SqlRecords
from memgraph.store.sql.zones import SqlZones

ERASE_ATTEMPTS = 20  # while other writes change the very records that are to go


class SqlStorage:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.records = SqlRecords(db)
        self.index = SqlIndex(db)
        self.jobs = SqlJobs(db)
        self.notes = SqlNotes(db)
        self.zones = SqlZones(db)
        self.keys = SqlKeys(db)
        self.overview = SqlOverview(db)
        self.properties = SqlProperties(db)

    def erase(self, owner: Owner, plan: Callable[[list[Record]], Erasure]) -> list[str]:
        for attempts_left in reversed(range(ERASE_ATTEMPTS)):
            # Planning takes longest, so it is never done while others have to wait.
            with self._db.read() as sql:
                key, version = owners.find(sql, owner)
                held = [record for record, _ in rows.dump(sql, key)]
            prepared = erasing.prepare(plan(held), version)
            try:
                with self._db.write() as sql:
                    erasing.erase(sql, owner, prepared)
                break
            except StaleWriteError:
                if not attempts_left:
                    raise
        return self._db.scrub()

    def backup(self, target: Path) -> None:
        self._db.backup(target)

    def check(self) -> None:
        self._db.check()

    def close(self) -> None:
        self._db.close()
