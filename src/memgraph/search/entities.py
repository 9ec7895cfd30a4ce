"""One user's knowledge graph in NetworkX: entities, joined by the triples of facts."""

from collections.abc import Callable, Iterable, Iterator

import networkx as nx

from memgraph.records import Edge, Record
from memgraph.text.terms import words

USER = "user"
LONGEST_NAME = 6  # words

_SELF = {"i", "me", "eu", "the user", "usuario", "o usuario", "a usuaria"}


def entity_key(name: str) -> str:
    key = " ".join(words(name)) + "".join(sign for sign in name if sign in "+#")  # C, C++, C#
    return USER if key in _SELF else key


class EntityGraph:
    def __init__(self, user_id: str) -> None:
        self._graph = nx.MultiGraph()
        self._aliases = {entity_key(user_id): USER}

    def add(self, record: Record) -> None:
        if record.subject and record.predicate and record.object:
            ends = self.resolve(record.subject), self.resolve(record.object)
            self._graph.add_edge(*ends, key=record.id, record=record)

    def resolve(self, name: str) -> str:
        key = entity_key(name)
        return self._aliases.get(key, key)

    def named_in(self, text: str) -> list[str]:
        found = text.split()
        spans = (
            " ".join(found[start : start + length]).removesuffix("'s").removesuffix("’s")
            for start in range(len(found) if self._graph else 0)
            for length in range(1, LONGEST_NAME + 1)
        )
        return [key for key in dict.fromkeys(map(self.resolve, spans)) if key in self._graph]

    def degree(self, key: str) -> int:
        return len(self._graph[key])

    def walk(
        self, start: Iterable[str], depth: int, usable: Callable[[Record], bool]
    ) -> Iterator[tuple[list[str], list[Edge]]]:
        """Each edge within reach, once, at the end of a shortest path, with the entities passed."""
        frontier = {key: ([key], list[Edge]()) for key in start if key in self._graph}
        reached, crossed = set(frontier), set()
        while frontier and depth > 0:
            following = {}
            for here, (passed, path) in frontier.items():
                for _, there, record in self._graph.edges(here, data="record"):
                    if record.id in crossed or not usable(record):
                        continue
                    crossed.add(record.id)
                    edge = Edge(
                        subject=record.subject,
                        predicate=record.predicate,
                        object=record.object,
                        fact_id=record.id,
                        backwards=self.resolve(record.subject) != here,
                    )
                    yield (step := ([*passed, there], [*path, edge]))
                    if there not in reached:
                        reached.add(there)
                        following[there] = step
            frontier, depth = following, depth - 1
