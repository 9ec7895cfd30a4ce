"""A cache of vectors on disk, so that a corpus is embedded once."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

from memgraph.models.local import LocalEmbeddings

CACHE = Path.home() / ".cache" / "memgraph" / "vectors.db"


class CachedEmbeddings(LocalEmbeddings):
    """The default embedder. Queries are always embedded."""

    def __init__(self, path: Path = CACHE) -> None:
        super().__init__()
        self._path = path
        path.parent.mkdir(parents=True, exist_ok=True)

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        with closing(sqlite3.connect(self._path, timeout=60)) as sql, sql:
            sql.execute("CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB)")
            query = "SELECT text, vector FROM vectors WHERE text = ?"
            known = dict(row for text in texts for row in sql.execute(query, (text,)))
            if missing := [text for text in texts if text not in known]:
                vectors = np.array(super().embed_documents(missing), np.float16)
                new = dict(zip(missing, map(np.ndarray.tobytes, vectors), strict=True))
                sql.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", new.items())
                known |= new
        return [np.frombuffer(known[text], np.float16).tolist() for text in texts]
