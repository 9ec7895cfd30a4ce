"""The notes on what threads' prompts have been given. Losing one only makes a thread start anew."""

from collections.abc import Callable, Mapping
from typing import Any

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

    def of_turn(self, owner: Owner, thread: str, key: str) -> list[Note]:
        return self._where(owner, thread, "turn = :turn", turn=key)

    def since(self, owner: Owner, thread: str, moment: float) -> list[Note]:
        return self._where(owner, thread, "blank = 0 AND at >= :moment", moment=moment)

    def of_session(self, owner: Owner, mark: str) -> list[Note]:
        begins = f"substr(thread, 1, {len(mark)}) = :mark"
        query = f"SELECT body FROM notes WHERE {_OWN} AND {begins} ORDER BY at"
        found = self._db.all(query, mark=mark, **_whose(owner))
        return [Note.model_validate_json(body) for (body,) in found]

    def _where(self, owner: Owner, thread: str, condition: str, **values: Any) -> list[Note]:
        query = f"SELECT body FROM notes WHERE {_OWN} AND thread = :thread AND {condition}"
        with self._db.connection() as sql:
            found = sql.all(query, thread=thread, **values, **_whose(owner))
        return [Note.model_validate_json(body) for (body,) in found]

    def save(
        self, owner: Owner, thread: str, note: Note, epochs: Mapping[Owner, int], instead: bool
    ) -> None:
        place = {"thread": thread, "turn": note.key, "request_id": note.request_id, **_whose(owner)}
        with self._db.write() as sql:
            for read in sorted(epochs):  # in one order, so that two cannot deadlock
                if owners.find(sql, read, lock=True)[1].epoch != epochs[read]:
                    raise StaleWriteError("Memory was erased from during this turn.")
            if instead:
                sql.run(
                    f"DELETE FROM notes WHERE {_OWN} AND thread = :thread AND turn = :turn "
                    "AND request_id = :request_id",
                    **place,
                )
            sql.run(
                "INSERT INTO notes VALUES "
                "(:tenant, :user, :thread, :id, :request_id, :turn, :at, :blank, :shared, :body) "
                "ON CONFLICT (tenant, user_hash, thread, id, request_id) "
                "DO UPDATE SET at = excluded.at, body = excluded.body",
                id=note.id,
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
    """Empty those that tell something of the owner's memory, whoever's thread they are in.

    Were they removed, their turns could be taken for those of another thread that began alike.
    """
    found = sql.all(
        "SELECT user_hash, thread, body FROM notes "
        f"WHERE ({_OWN}) OR (tenant = :tenant AND shared = 1)",
        **_whose(owner),
    )
    emptied = []
    for user, thread, body in found:
        note = Note.model_validate_json(body)
        if (user == fingerprint(owner.user_id) or owner.user_id in note.cites) and tells(note):
            stub = note.emptied()
            place = {"thread": thread, "id": note.id, "request_id": note.request_id}
            left = {"stub": stub.id, "body": stub.model_dump_json(exclude_defaults=True)}
            emptied.append({"tenant": owner.tenant, "user": user, **place, **left})
    sql.many(
        "UPDATE notes SET id = :stub, body = :body, blank = 1, shared = 0 "
        f"WHERE {_OWN} AND thread = :thread AND id = :id AND request_id = :request_id",
        emptied,
    )


def remove(sql: Sql, owner: Owner) -> None:
    """Leave no sign of the owner's threads."""
    sql.run(f"DELETE FROM notes WHERE {_OWN}", **_whose(owner))


def _whose(owner: Owner) -> dict[str, str]:
    return {"tenant": owner.tenant, "user": fingerprint(owner.user_id)}
