"""One user's recall in a crowded PostgreSQL store: python -m evals.speed.scale_postgres FOLDER"""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psycopg

from evals.speed.measuring import seconds
from evals.speed.scale import Row, compared, times
from evals.speed.workload import SESSION, Corpus, Precomputed
from evals.support.postgres import Server
from evals.support.report import table
from memgraph import Memory

EACH = 500  # messages a user
MEASURED = "user0"
ORIGINALS = 10  # users 1 to 10 are written through `Memory`; the later ones are copies of them
FIRST_RECALLS = 50


class Bench:
    def __init__(self, corpus: Corpus, server: Server) -> None:
        self.corpus, self.questions = corpus, corpus.questions[:300]
        self.alone, self.among = server.new_database("alone"), server.new_database("among")
        self.open = partial(Memory, embeddings=Precomputed(), background=False)

    def fill(self, users: int) -> None:
        """The measured user talks while the crowd arrives, which scatters that user's rows."""
        with self.open(self.alone) as alone, self.open(self.among) as among:
            for user in range(1, ORIGINALS + 1):
                _write(among, _name(user), list(self.corpus.messages(EACH, user)))
            own = list(self.corpus.messages(EACH))
            sessions = [own[start : start + SESSION] for start in range(0, EACH, SESSION)]
            arrivals = np.array_split(np.arange(ORIGINALS + 1, users), len(sessions))
            for session, newcomers in zip(sessions, arrivals, strict=True):
                for memory in (alone, among):
                    _write(memory, MEASURED, session)
                _copy_users(self.among, {_name(user): _original_of(user) for user in newcomers})
        for url in (self.alone, self.among):
            with psycopg.connect(url, autocommit=True) as sql:
                sql.execute("VACUUM ANALYZE")  # or autovacuum would, during the measurement

    def measure(self, users: int) -> list[Row]:
        with self.open(self.alone) as alone, self.open(self.among) as among:
            works = [partial(memory.recall, user_id=MEASURED) for memory in (alone, among)]
            spent = times(works, self.questions)
            same = self._alike((alone, MEASURED), (among, MEASURED))
            faithful = self._alike((among, _name(users - 1)), (among, _original_of(users - 1)))
        first = [
            [self._first_recall(url, question) for url in (self.alone, self.among)]
            for question in self.questions[:FIRST_RECALLS]
        ]
        with psycopg.connect(self.among) as sql:
            ((messages, size),) = sql.execute(
                "SELECT count(*), pg_database_size(current_database()) "
                "FROM memgraph.records WHERE kind = 'message'"
            )
        return [
            compared(f"recall, one user of {users:,}, against alone", spent, "1.5"),
            compared("that user's first recall, against alone", np.transpose(first), ""),
            ("the same ranking as alone", same, "", "all"),
            ("a copied user ranks as its original", faithful, "", "all"),
            ("messages in the store", f"{messages:,}", "", ""),
            ("bytes a message", f"{size / messages:,.0f}", "", ""),
        ]

    def _alike(self, one: tuple[Memory, str], other: tuple[Memory, str]) -> str:
        def ranking(memory: Memory, user: str, question: str) -> list[str]:
            return [hit.id for hit in memory.recall(question, user_id=user).hits]

        same = sum(ranking(*one, q) == ranking(*other, q) for q in self.questions)
        return f"{same} of {len(self.questions)} queries"

    def _first_recall(self, url: str, question: str) -> float:
        """Milliseconds. With nothing cached in the process, it reads all of the user's rows."""
        with self.open(url) as memory:
            return 1000 * seconds(partial(memory.recall, question, user_id=MEASURED))


def _write(memory: Memory, user: str, messages: list[dict[str, Any]]) -> None:
    memory.add([message | {"id": message["timestamp"]} for message in messages], user_id=user)
    memory.flush(user_id=user)


def _name(user: int) -> str:
    """Not a bare number: a question about April 10 would then name the user "10"."""
    return f"user{user}"


def _original_of(user: int) -> str:
    return _name(1 + user % ORIGINALS)


def _copy_users(url: str, originals: dict[str, str]) -> None:
    """Give each new user every row of its original, inside the server, with the indexes live."""
    with psycopg.connect(url, autocommit=True) as sql:
        sql.execute("SET search_path = memgraph")
        tables = sql.execute(
            "SELECT table_name, string_agg(column_name, ', ') FILTER (WHERE column_name != 'owner')"
            " FROM information_schema.columns WHERE table_schema = 'memgraph'"
            " AND is_identity = 'NO' GROUP BY 1 HAVING bool_or(column_name = 'owner')"
        ).fetchall()
        for user, original in originals.items():
            ((source,),) = sql.execute("SELECT id FROM owners WHERE user_id = %s", [original])
            ((copy,),) = sql.execute(
                "INSERT INTO owners (tenant, user_id, passages, seq, memories, epoch) SELECT "
                "tenant, %s, passages, seq, memories, epoch FROM owners WHERE id = %s RETURNING id",
                [user, source],
            )
            for name, columns in tables:
                sql.execute(
                    f"INSERT INTO {name} (owner, {columns}) "
                    f"SELECT %s, {columns} FROM {name} WHERE owner = %s",
                    [copy, source],
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of PostgreSQL's programs")
    parser.add_argument("--data", type=Path, help="locomo10.json; downloaded if not given")
    parser.add_argument("--users", type=int, default=2000, help=f"with {EACH} messages each")
    args = parser.parse_args()
    if args.users <= ORIGINALS + 1:
        parser.error(f"--users must be above {ORIGINALS + 1}")
    with Server(args.programs) as server:
        bench = Bench(Corpus(args.data), server)
        bench.fill(args.users)
        print(table(["Work", "p50 / p95, ms", "Ratio", "Target"], bench.measure(args.users)))


if __name__ == "__main__":
    main()
