"""One user's knowledge graph in NetworkX: entities, joined by the triples of facts."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from memgraph.core.language import fold
from memgraph.core.records import Record
from memgraph.core.results import Edge
from memgraph.store.index.aliases import ALIAS, USER, Alias, Aliases, aliases_in, entity_key

if TYPE_CHECKING:
    from networkx import MultiGraph

__all__ = ["ALIAS", "USER", "EntityGraph", "entity_key"]

LONGEST_NAME = 6  # words

Usable = Callable[[Record], bool]


class EntityGraph:
    """NetworkX is slow to import, so an empty graph answers without it."""

    def __init__(self, user_id: str) -> None:
        self._user_id = user_id
        self._triples: dict[str, Record] = {}
        self._ends: dict[str, tuple[str, str]] = {}  # the entities that each of those joins
        self._unlinked: list[Record] = []
        # By entity, predicate and id: the graph's own edges are slow to sift by the thousand.
        self._filed: dict[str, dict[str, dict[str, Record]]] = {}
        self._by_folded: dict[str, str] = {}  # names with accents
        self._givers: dict[str, Record] = {}  # the records that give an alias
        self._aliases = Aliases(user_id, [])
        self._aliases_changed = False

    @cached_property
    def _graph(self) -> "MultiGraph":
        from networkx import MultiGraph

        return MultiGraph()

    def add(self, record: Record) -> None:
        """Take in a new or changed record. It counts once `settle` has been called."""
        known = self._givers.get(record.id)
        given = aliases_in(record)
        self._aliases_changed |= given != (aliases_in(known) if known else [])
        if given or known:
            self._givers[record.id] = record
        if record.subject and record.predicate and record.object:
            self._triples[record.id] = record
            self._unlinked.append(record)

    def settle(self) -> None:
        """After a batch of `add`. If aliases have merged or parted entities, lay the edges anew."""
        if self._aliases_changed:
            given = [alias for record in self._givers.values() for alias in aliases_in(record)]
            self._aliases, self._aliases_changed = Aliases(self._user_id, given), False
            if any(self._ends_of(self._triples[id]) != ends for id, ends in self._ends.items()):
                self._graph.clear()
                self._filed, self._unlinked = {}, list(self._triples.values())
        for record in self._unlinked:
            self._link(record)
        self._unlinked = []

    def resolve(self, name: str, within: Record | None = None) -> str:
        """The key of the entity that a name means in that record, or else outside any scope."""
        if within is None:
            return self._aliases.resolve(name, None)
        return self._aliases.resolve(name, within.scope, aliases_in(within))

    def find(self, name: str) -> str:
        """The entity that a person means, who may have left out its accents."""
        key = self.resolve(name)
        if key in self._filed or not self._by_folded:
            return key
        return self.resolve(self._by_folded.get(fold(key), name))

    def about(self, key: str) -> Mapping[str, Mapping[str, Record]]:
        """Every triple, current or not, that touches an entity: by predicate, and then by id."""
        return self._filed.get(key, {})

    def between(self, first: str, second: str) -> list[Record]:
        """The triples that join the entities with those keys, in order of arrival."""
        edges = self._graph.get_edge_data(first, second, default={})
        return [edge["record"] for edge in edges.values()]

    def _ends_of(self, record: Record) -> tuple[str, str]:
        return self.resolve(record.subject or "", record), self.resolve(record.object or "", record)

    def _link(self, record: Record) -> None:
        ends = self._ends[record.id] = self._ends_of(record)
        self._graph.add_edge(*ends, key=record.id, record=record)
        for end in ends:
            by_predicate = self._filed.setdefault(end, {})
            by_predicate.setdefault(record.predicate or "", {})[record.id] = record
        for name in (record.subject, record.object):
            if name and not name.isascii():
                self._by_folded.setdefault(fold(entity_key(name)), name)

    def named_in(self, text: str) -> list[str]:
        found = text.split()
        spans = (
            " ".join(found[start : start + length]).removesuffix("'s").removesuffix("’s")
            for start in range(len(found) if self._filed else 0)
            for length in range(1, LONGEST_NAME + 1)
        )
        keys = dict.fromkeys(map(self.find, spans))
        return [key for key in keys if self._meant_by(key, lambda _: True)]

    def _meant_by(self, key: str, usable: Usable) -> list[str]:
        """Whom a question may mean: by a shared nickname, each bearer that the reader can see."""
        meant = [key]
        for alias, other in self._aliases.other_meanings(key):
            if other not in meant and other in self._filed and self._sees(alias, other, usable):
                meant.append(other)
        return [own for own in meant if own in self._filed]

    def _sees(self, alias: Alias, key: str, usable: Usable) -> bool:
        """An alias outlasts the fact that gave it, so any other fact of its scope will do."""
        facts = (record for triples in self._filed[key].values() for record in triples.values())
        of_its_scope = (record for record in facts if record.scope == alias.scope)
        return usable(self._givers[alias.given_by]) or any(map(usable, of_its_scope))

    def edges(self, usable: Usable) -> list[Edge]:
        """Oldest first. An entity goes by the first of its names, unless another does too."""
        triples = (record for _, _, record in self._graph.edges(data="record") if usable(record))
        edges = sorted((_edge(r) for r in triples if r.predicate != ALIAS), key=lambda e: e.since)
        names: dict[str, str] = {}
        for edge in edges:
            subject, object = self._ends[edge.fact_id]
            names.setdefault(subject, edge.subject)
            names.setdefault(object, edge.object)
        bearers = Counter(map(entity_key, names.values()))
        for key, name in names.items():
            if bearers[entity_key(name)] > 1:
                names[key] = self._aliases.spellings.get(key, name)
        for edge in edges:
            edge.subject, edge.object = (names[end] for end in self._ends[edge.fact_id])
        return edges

    def ends(self, edge: Edge) -> tuple[str, str]:
        """The keys of its subject and its object."""
        return self._ends[edge.fact_id]

    def degree(self, key: str) -> int:
        return len(self._graph[key])

    def walk(
        self, start: Iterable[str], depth: int, usable: Usable
    ) -> Iterator[tuple[list[str], list[Edge]]]:
        """Each edge within reach, once, at the end of a shortest path, with the entities passed."""
        meant = (own for key in start for own in self._meant_by(key, usable))
        frontier = {key: ([key], list[Edge]()) for key in meant}
        reached, crossed = set(frontier), set()
        while frontier and depth > 0:
            following = {}
            for here, (passed, path) in frontier.items():
                for _, there, record in self._graph.edges(here, data="record"):
                    if record.id in crossed or not usable(record):
                        continue
                    crossed.add(record.id)
                    edge = _edge(record)
                    edge.backwards = self._ends[record.id][0] != here
                    yield (step := ([*passed, there], [*path, edge]))
                    if there not in reached:
                        reached.add(there)
                        following[there] = step
            frontier, depth = following, depth - 1


def _edge(fact: Record) -> Edge:
    triple = fact.model_dump(include={"subject", "predicate", "object"})
    return Edge(**triple, fact_id=fact.id, since=fact.timestamp, until=fact.ends_at)
