"""What search reads: the change feed, keyword postings and vectors."""

import json
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from memgraph.storage import encoding
from memgraph.storage.protocol import Delta, Entry, Numbers, Owner, Passage, Vectors, Version
from memgraph.storage.sqlite import jobs, owners
from memgraph.storage.sqlite.database import Database
from memgraph.storage.sqlite.records import ANY, read_passages

# Passages are embedded in order, so the highest one with a vector is a watermark.
_UNEMBEDDED = """passages WHERE owner = :key AND number > (
    SELECT coalesce(max(passage), 0) FROM vectors WHERE owner = :key AND model = :model
)"""


class SqliteIndex:
    def __init__(self, db: Database) -> None:
        self._db = db

    def changes(self, owner: Owner, since: Version, model: str) -> Delta:
        with self._db.read() as sql:
            key, version = owners.find(sql, owner)
            if version == since:
                return Delta(version)
            scope = (key, since.seq if version.epoch == since.epoch else 0)
            entries = sql.execute(
                """SELECT p.number, r.id, r.kind, json_extract(body, '$.role'),
                    json_extract(body, '$.name'), r.session_id, json_extract(body, '$.agent_id'),
                    coalesce(json_extract(body, '$.metadata'), '{}'), r.at, r.day, r.ends,
                    r.archived, p.stop - p.start, p.terms, p.cues, p.digest
                FROM records r INDEXED BY records_by_change
                CROSS JOIN passages p INDEXED BY passages_by_record
                    ON p.owner = r.owner AND p.record = r.number
                WHERE r.owner = ? AND r.seq > ? ORDER BY p.number""",
                scope,
            )
            memories = sql.execute(
                "SELECT text, body FROM records INDEXED BY records_by_change "
                "WHERE owner = ? AND seq > ? AND kind != 'message' ORDER BY number",
                scope,
            )
            vectors = sql.execute(
                "SELECT passage, data, sentences FROM vectors INDEXED BY vectors_by_change "
                "WHERE owner = ? AND seq > ? AND model = ?",
                (*scope, model),
            )
            return Delta(
                version,
                list(map(Entry._make, entries)),
                [encoding.from_json(*row) for row in memories],
                [(number, encoding.unpack(data, rows)) for number, data, rows in vectors],
            )

    def postings(self, owner: Owner, terms: Iterable[str]) -> dict[str, Numbers]:
        # Terms are looked up as values and never parsed, so no query can be FTS5 syntax.
        with self._db.connection() as sql:
            rows = sql.execute(
                f"""SELECT value, (
                    SELECT group_concat(doc & 0xffffffff) FROM postings
                    WHERE term = {owners.OWNER} || ':' || value
                ) FROM json_each(?)""",
                (*owner, json.dumps(list(terms), ensure_ascii=False)),
            )
            return {term: np.fromstring(found, np.int64, sep=",") for term, found in rows if found}

    def embedder(self) -> tuple[str, Vectors | None] | None:
        with self._db.connection() as sql:
            row = sql.execute("SELECT model, probe FROM embedder").fetchone()
        return row and (row[0], row[1] and encoding.unpack(row[1], 1))

    def use_embedder(self, model: str, probe: Vectors | None, *, force: bool = False) -> None:
        with self._db.write() as sql:
            if not force and sql.execute("SELECT 1 FROM records").fetchone():
                return
            blob = None if probe is None else encoding.pack(probe)
            sql.execute("REPLACE INTO embedder VALUES (1, ?, ?)", (model, blob))
            sql.execute("DELETE FROM vectors WHERE model != ?", (model,))
            sql.execute("UPDATE owners SET epoch = epoch + 1")
            # Whatever was written during a reindex still needs its new vectors.
            for key, last in sql.execute("SELECT id, passages FROM owners").fetchall():
                (missing,) = sql.execute(
                    f"SELECT min(number) FROM {_UNEMBEDDED}", {"key": key, "model": model}
                ).fetchone()
                if missing:
                    jobs.enqueue(sql, key, "embed", None, range(missing, last + 1))

    def vectors(self, owner: Owner, model: str, numbers: Collection[int]) -> dict[int, Vectors]:
        with self._db.connection() as sql:
            rows = sql.execute(
                "SELECT passage, data, sentences FROM vectors "
                f"WHERE owner = {owners.OWNER} AND model = ? AND passage IN {ANY}",
                (*owner, model, json.dumps(list(numbers))),
            )
            return {number: encoding.unpack(data, count) for number, data, count in rows}

    def waiting(self, owner: Owner, model: str) -> int:
        with self._db.read() as sql:
            scope = {"key": owners.find(sql, owner)[0], "model": model}
            return int(sql.execute(f"SELECT count(*) FROM {_UNEMBEDDED}", scope).fetchone()[0])

    def unembedded(self, owner: Owner, model: str, limit: int) -> list[Passage]:
        with self._db.read() as sql:
            key, _ = owners.find(sql, owner)
            rows = sql.execute(
                f"SELECT number FROM {_UNEMBEDDED} ORDER BY number LIMIT :limit",
                {"key": key, "model": model, "limit": limit},
            ).fetchall()
            return read_passages(sql, key, [number for (number,) in rows]) if rows else []

    def save_vectors(
        self, owner: Owner, model: str, vectors: Sequence[tuple[Passage, Vectors]]
    ) -> None:
        rows = [(len(m), encoding.pack(m), p.number, encoding.digest(p.text)) for p, m in vectors]
        with self._db.write() as sql:
            if not owners.find(sql, owner)[0]:
                return
            key, version = owners.advance(sql, owner)
            # Only for passages that are still there: some may have been erased meanwhile.
            sql.executemany(
                "INSERT OR IGNORE INTO vectors SELECT owner, ?, number, ?, ?, ? "
                "FROM passages WHERE number = ? AND digest = ? AND owner = ?",
                [(model, version.seq, *row, key) for row in rows],
            )
