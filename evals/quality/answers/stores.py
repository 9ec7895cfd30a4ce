"""The two stores of a conversation: one that a model has read, and one with only the messages."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from langchain_core.language_models import BaseChatModel

from evals.quality.answers.cost import Meter, Reading
from evals.quality.retrieval.subject import Memgraph, as_messages
from evals.support.corpora.talk import Conversation
from memgraph import Memory

# Messages that were added in the same order have the same passages, under the same numbers.
_BORROW_VECTORS = """
INSERT OR IGNORE INTO vectors
SELECT ours.owner, model, passage, (SELECT seq FROM main.owners), sentences, data
FROM lender.vectors AS vectors
JOIN lender.passages AS theirs ON theirs.owner = vectors.owner AND theirs.number = passage
JOIN passages AS ours USING (number, start, stop, digest)
WHERE NOT EXISTS (SELECT 1 FROM lender.jobs WHERE kind = 'embed_replies')  -- or there are gaps
"""


@dataclass(frozen=True)
class Stores:
    talk: Conversation
    extracted: Path
    plain: Path
    options: dict[str, Any]  # for every `Memory`

    @property
    def reading(self) -> Reading | None:
        path = self.extracted.with_suffix(".cost")
        return Reading.model_validate_json(path.read_bytes()) if path.exists() else None

    def extract(self, model: BaseChatModel) -> None:
        meter = Meter()
        with self._scratch(None, model=model.model_copy(update={"callbacks": [meter]})) as memory:
            Memgraph(memory).ingest(self.talk)
            _keep(memory, self.extracted)
        self.extracted.with_suffix(".cost").write_text(meter.reading(self.talk).model_dump_json())

    @contextmanager
    def open_extracted(self, model: BaseChatModel | None) -> Iterator[Memory]:
        if not self.extracted.exists():
            raise SystemExit(f"There is no {self.extracted}. Pass --model, or another --stores.")
        with self._scratch(self.extracted, model=model) as memory:
            if self.talk.id not in memory.users():
                raise SystemExit(f"{self.extracted} has no user {self.talk.id}.")
            with closing(_read_only(self.extracted)) as sql:
                if sql.execute("SELECT 1 FROM jobs WHERE kind = 'extract'").fetchone():
                    raise SystemExit(f"{self.extracted} has not been read to the end.")
            yield memory

    @contextmanager
    def open_plain(self) -> Iterator[Memory]:
        """It is made anew by today's code, with whatever vectors there are already."""
        with TemporaryDirectory() as folder:
            path = Path(folder) / "plain.db"
            with Memory(path, background=False, **self.options) as memory:
                memory.add(as_messages(self.talk), user_id=self.talk.id)
            for lender in filter(Path.exists, (self.extracted, self.plain)):
                with closing(sqlite3.connect(path, uri=True)) as sql, sql:
                    sql.execute("ATTACH ? AS lender", (_address(lender),))
                    sql.execute(_BORROW_VECTORS)
            with Memory(path, background=False, **self.options) as memory:
                if (status := memory.flush()).failed:
                    raise SystemExit("\n".join(status.reasons))
                _keep(memory, self.plain)
                yield memory

    @contextmanager
    def _scratch(self, original: Path | None, model: BaseChatModel | None) -> Iterator[Memory]:
        """A copy, since a turn leaves notes that a later run would be given again."""
        with TemporaryDirectory() as folder:
            path = Path(folder) / "copy.db"
            if original:
                with closing(_read_only(original)) as old, closing(sqlite3.connect(path)) as new:
                    old.backup(new)
            with Memory(path, model=model, background=False, **self.options) as memory:
                yield memory


def _keep(memory: Memory, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    for ending in ("", "-wal", "-shm"):
        Path(f"{path}{ending}").unlink(missing_ok=True)
    memory.backup(path)


def _address(path: Path) -> str:
    return f"{path.absolute().as_uri()}?mode=ro"


def _read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(_address(path), uri=True)
