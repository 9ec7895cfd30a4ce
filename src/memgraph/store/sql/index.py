"""What search reads: the change feed, keyword postings and vectors."""

from collections.abc import Collection, Sequence

from memgraph.models.closeness import Vectors
from memgraph.store import encoding
from memgraph.store.protocol import Delta, Entry, Numbers, Owner, Passage, Version
from memgraph.store.sql import jobs, owners, rows
from memgraph.store.sql.database import Database, Key, Sql

# Passages are embedded in order, so the highest one with a vector is a watermark. Any below it
# that were put off lie within the range of the job `embed_replies`.
_UNEMBEDDED = """passages WHERE owner = :key AND number > (
    SELECT coalesce(max(passage), 0) FROM vectors WHERE owner = :key AND model = :model
)"""


class SqlIndex:
    def __init__(self, db: Database) -> None:
        self._db = db

    def state(self, owner: Owner) -> tuple[Version, str]:
        row = self._db.one(
            "SELECT seq, memories, epoch, (SELECT model FROM embedder) FROM owners "
            "WHERE tenant = :tenant AND user_id = :user_id",
            **owner._asdict(),
        )
        if not row:
            return Version(), ""
        seq, memories, epoch, model = row
        return Version(seq, memories, epoch), model or ""

    def changes(self, owner: Owner, since: Version, model: str) -> Delta:
        with self._db.read() as sql:
            key, version = owners.find(sql, owner)
            changed = {"key": key, "seq": since.seq if version.epoch == since.epoch else 0}
            entries = sql.all(
                """SELECT p.number, r.id, r.kind, r.role, r.name, nullif(r.session_id, ''),
                    r.agent_id, r.metadata, r.at, r.day, r.ends, r.archived,
                    p.stop - p.start, p.terms, p.cues, p.digest, r.scope
                FROM records r INDEXED BY records_by_change
                CROSS JOIN passages p INDEXED BY passages_by_record
                WHERE p.owner = r.owner AND p.record = r.number AND r.owner = :key AND r.seq > :seq
                ORDER BY p.number""",
                **changed,
            )
            memories = sql.all(
                "SELECT text, body FROM records INDEXED BY records_by_change "
                "WHERE owner = :key AND seq > :seq AND kind != 'message' ORDER BY number",
                **changed,
            )
            vectors = sql.all(
                "SELECT passage, data, sentences FROM vectors INDEXED BY vectors_by_change "
                "WHERE owner = :key AND seq > :seq AND model = :model",
                model=model,
                **changed,
            )
            vectors.sort(key=lambda row: row[0])
            return Delta(
                version,
                list(map(Entry._make, entries)),
                [encoding.from_json(*row) for row in memories],
                [(number, sql.unpack(data, count)) for number, data, count in vectors],
            )

    def postings(self, owner: Owner, terms: Collection[str], after: int) -> dict[str, Numbers]:
        with self._db.connection() as sql:
            key, _ = owners.find(sql, owner)
            return sql.postings(key, terms, after) if key else {}

    def embedder(self) -> tuple[str, Vectors | None] | None:
        row = self._db.one("SELECT model, probe FROM embedder")
        if not row:
            return None
        model, probe = row
        return model, encoding.unpack(probe, rows=1) if probe else None

    def use_embedder(self, model: str, probe: Vectors | None, *, force: bool = False) -> None:
        with self._db.write() as sql:
            sql.exclude_writers()
            if not force and sql.one("SELECT 1 FROM records LIMIT 1"):
                return
            sql.run("DELETE FROM embedder")
            blob = None if probe is None else encoding.pack(probe).tobytes()
            sql.run("INSERT INTO embedder VALUES (1, :model, :probe)", model=model, probe=blob)
            sql.run("DELETE FROM vectors WHERE model != :model", model=model)
            sql.run("UPDATE owners SET epoch = epoch + 1")
            # Whatever was written during a reindex still needs its new vectors.
            for key, last in sql.all("SELECT id, passages FROM owners"):
                if missing := _first_unembedded(sql, key, model):
                    jobs.enqueue(sql, key, "embed", None, range(missing, last + 1))

    def vectors(self, owner: Owner, model: str, numbers: Collection[int]) -> dict[int, Vectors]:
        with self._db.connection() as sql:
            found = sql.all(
                "SELECT passage, data, sentences FROM vectors "
                f"WHERE owner = {owners.OWNER} AND model = :model AND passage = ANY(:numbers)",
                model=model,
                numbers=list(numbers),
                **owner._asdict(),
            )
            return {number: sql.unpack(data, count) for number, data, count in found}

    def waiting(self, owner: Owner, model: str) -> int:
        with self._db.connection() as sql:
            key, _ = owners.find(sql, owner)
            return int(sql.one(f"SELECT count(*) FROM {_UNEMBEDDED}", key=key, model=model)[0])

    def unembedded(self, owner: Owner, model: str, limit: int) -> list[Passage]:
        with self._db.read() as sql:
            key, _ = owners.find(sql, owner)
            query = f"SELECT number FROM {_UNEMBEDDED} ORDER BY number LIMIT :limit"
            found = sql.all(query, key=key, model=model, limit=limit)
            return rows.passages(sql, key, [number for (number,) in found]) if found else []

    def save_vectors(
        self,
        owner: Owner,
        model: str,
        vectors: Sequence[tuple[Passage, Vectors]],
        put_off: Sequence[int] = (),
    ) -> None:
        with self._db.write() as sql:
            key, _ = owners.find(sql, owner, lock=True)
            due = _first_unembedded(sql, key, model)
            first_passage, _ = vectors[0]
            if not due or due < min([first_passage.number, *put_off]):
                return  # a batch that a reindex has overtaken would leave a gap
            _insert(sql, owner, model, vectors)
            if put_off:
                jobs.enqueue(sql, key, "embed_replies", None, range(put_off[0], put_off[-1] + 1))

    def put_off(self, owner: Owner, model: str, limit: int) -> list[int]:
        found = self._db.all(
            f"""SELECT p.number FROM jobs j INDEXED BY jobs_by_owner CROSS JOIN passages p
            WHERE j.owner = {owners.OWNER} AND j.kind = 'embed_replies' AND p.owner = j.owner
            AND p.number > j.cursor AND p.number <= j.last AND NOT EXISTS (
                SELECT 1 FROM vectors
                WHERE owner = p.owner AND model = :model AND passage = p.number
            ) ORDER BY p.number LIMIT :limit""",
            model=model,
            limit=limit,
            **owner._asdict(),
        )
        return [number for (number,) in found]

    def save_late_vectors(
        self, owner: Owner, model: str, vectors: Sequence[tuple[Passage, Vectors]]
    ) -> None:
        with self._db.write() as sql:
            key, _ = owners.find(sql, owner, lock=True)
            # Not for a user who has been erased since, nor after a reindex.
            if key and sql.one("SELECT 1 FROM embedder WHERE model = :model", model=model):
                _insert(sql, owner, model, vectors)


def _first_unembedded(sql: Sql, key: Key, model: str) -> int | None:
    (number,) = sql.one(f"SELECT min(number) FROM {_UNEMBEDDED}", key=key, model=model)
    return None if number is None else int(number)


def _insert(sql: Sql, owner: Owner, model: str, vectors: Sequence[tuple[Passage, Vectors]]) -> None:
    """Only for passages that are still there: some may have been erased meanwhile."""
    key, version = owners.advance(sql, owner)
    sql.many(
        "INSERT INTO vectors SELECT owner, :model, number, :seq, :sentences, :data "
        "FROM passages WHERE owner = :key AND number = :number AND digest = :digest "
        "ON CONFLICT DO NOTHING",
        (
            {
                "key": key,
                "model": model,
                "seq": version.seq,
                "number": passage.number,
                "digest": passage.digest,
                "sentences": len(matrix),
                "data": sql.pack(matrix),
            }
            for passage, matrix in vectors
        ),
    )
