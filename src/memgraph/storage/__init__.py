"""Where records, vectors and jobs are kept. No SQL lives outside this package."""

import os

from memgraph.errors import InputError
from memgraph.storage.protocol import Storage
from memgraph.storage.sqlite import SqliteStorage


def open_storage(store: str | os.PathLike[str]) -> Storage:
    if not isinstance(store, str | os.PathLike) or not os.fspath(store).strip():
        raise InputError("store must be the path of a file, such as 'memory.db'.")
    if "://" in os.fspath(store):
        raise InputError("store must be the path of a file, not a URL.")
    return SqliteStorage(os.fspath(store))
