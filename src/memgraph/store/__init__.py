"""Where records, vectors and jobs are kept. No SQL lives outside this package."""

import os

from memgraph.core.errors import InputError, StoreError, needs_extra
from memgraph.store.protocol import Storage
from memgraph.store.sql import SqlStorage
from memgraph.store.sqlite import Sqlite


def open_storage(store: str | os.PathLike[str]) -> Storage:
    if not isinstance(store, str | os.PathLike) or not (name := os.fspath(store)).strip():
        raise InputError("store must be the path of a file, such as 'memory.db'.")
    if name.startswith(("postgresql://", "postgres://")):
        try:
            from memgraph.store.postgres import Postgres
        except ImportError as error:
            raise StoreError(f"{error}. {needs_extra('postgres')}") from None
        return SqlStorage(Postgres(name))
    if "://" in name:
        raise InputError("store must be the path of a file, or a postgresql:// URL.")
    return SqlStorage(Sqlite(name))
