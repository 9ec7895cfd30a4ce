"""Reading one user's knowledge graph."""

from datetime import datetime
from functools import partial
from itertools import islice

from memgraph.core.records import Record
from memgraph.core.results import Edge, GraphPath
from memgraph.store.index.user_index import UserIndex
from memgraph.store.user import UserStore

MOST_PATHS = 1000


def related(
    user: UserStore, entity: str, depth: int, as_of: datetime | None, scope: str | None
) -> list[GraphPath]:
    with user.index() as index:
        start = [index.entities.find(entity)]
        walk = index.entities.walk(start, depth, partial(_holds, index, as_of, scope))
        return [GraphPath(edges=edges) for _, edges in islice(walk, MOST_PATHS)]


def edges(user: UserStore, as_of: datetime | None, scope: str | None) -> list[Edge]:
    with user.index() as index:
        return index.entities.edges(partial(_holds, index, as_of, scope))


def _holds(index: UserIndex, as_of: datetime | None, scope: str | None, record: Record) -> bool:
    return record.is_current(as_of) and record.applies_in(scope) and not index.is_hidden(record)
