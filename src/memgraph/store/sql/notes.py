"""The notes on what threads' prompts have been given. Losing one only makes a thread start anew."""

from collections.abc import Callable, Collection, Mapping

from memgraph.core.errors import StaleWriteError
from memgraph.core.text.hashes import fingerprint
from memgraph.core.threads.notes import Note
from memgraph.store.protocol import Owner
from memgraph.store.sql import owners
from memgraph.store.sql.database import Database, Sql

_OWN = "tenant = :tenant AND user_hash = :user"


class SqlNotes:
    def __init__(self, db: Database) -> None:
        self._db = db

    def of(self, owner: Owner, thread: str, keys: Collection[str]) -> list[Note]:
        with self._db.connection() as sql:
            found = sql.all(
                f"SELECT body FROM notes WHERE {_OWN} AND thread = :thread "
                "AND (blank = 0 OR turn = ANY(:keys))",
                thread=thread,
                keys=list(keys),
                **_whose(owner),
            )
        return [Note.model_validate_json(body) for (body,) in found]

    def save(
        self, owner: Owner, thread: str, note: Note, epochs: Mapping[Owner, int], instead: bool
    ) -> None:
        place = {"thread": thread, "turn": note.key, **_whose(owner)}
        with self._db.write() as sql:
            for read in sorted(epochs):  # in one order, so that two cannot deadlock
                if owners.find(sql, read, lock=True)[1].epoch != epochs[read]:
                    raise StaleWriteError("Memory was erased from during this turn.")
            if instead:
                sql.run(
                    f"DELETE FROM notes WHERE {_OWN} AND thread = :thread AND turn = :turn", **place
                )
            sql.run(
                "INSERT INTO notes VALUES "
                "(:tenant, :user, :thread, :id, :request_id, :turn, :at, :blank, :shared, :body) "
                "ON CONFLICT (tenant, user_hash, thread, id, request_id) "
                "DO UPDATE SET at = excluded.at, body = excluded.body",
                id=note.id,
                request_id=note.request_id,
                at=note.at,
                blank=int(note.is_blank),
                shared=int(bool(note.cites.keys() - {owner.user_id})),
                body=note.model_dump_json(exclude_defaults=True),
                **place,
            )

    def prune(self, owner: Owner, before: float) -> None:
        idle = f"SELECT thread FROM notes WHERE {_OWN} GROUP BY thread HAVING max(at) < :before"
        with self._db.connection() as sql:
            threads = [thread for (thread,) in sql.all(idle, before=before, **_whose(owner))]
        if threads:
            with self._db.write() as sql:
                query = f"DELETE FROM notes WHERE {_OWN} AND thread = ANY(:threads)"
                sql.run(query, threads=threads, **_whose(owner))


def drop(sql: Sql, owner: Owner, tells: Callable[[Note], bool]) -> None:
    """Remove those that tell something of the owner's memory, whoever's thread they are in."""
    found = sql.all(
        "SELECT user_hash, thread, id, body FROM notes "
        f"WHERE ({_OWN}) OR (tenant = :tenant AND shared = 1)",
        **_whose(owner),
    )
    doomed = []
    for user, thread, id, body in found:
        note = Note.model_validate_json(body)
        if (user == fingerprint(owner.user_id) or owner.user_id in note.cites) and tells(note):
            doomed.append({"tenant": owner.tenant, "user": user, "thread": thread, "id": id})
    sql.many(f"DELETE FROM notes WHERE {_OWN} AND thread = :thread AND id = :id", doomed)


def _whose(owner: Owner) -> dict[str, str]:
    return {"tenant": owner.tenant, "user": fingerprint(owner.user_id)}
