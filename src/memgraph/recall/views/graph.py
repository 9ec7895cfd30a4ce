"""One user's knowledge graph with what lasts first, and the entity that a typed name means."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from pydantic import BaseModel
from rapidfuzz import fuzz

from memgraph.core.kinds import KINDS
from memgraph.core.language import ANY, fold
from memgraph.core.payloads import Statement
from memgraph.core.records import BY_NAME, Record, now
from memgraph.core.results import Edge
from memgraph.recall.marks import is_disputed
from memgraph.store.index.entities import ALIAS, USER, EntityGraph
from memgraph.store.index.importance import importance
from memgraph.store.user import UserStore

MOST_SUGGESTIONS = 8
LIKELIEST_USERS = 4
ALIKE = 70  # of 100, which lets a slip or two into a name: "Sao Palo"
_ONCE_TRUE = (None, "replaced", "contradicted", *BY_NAME)  # others close what never held


class ShownEdge(Edge):
    """An edge, with what the page says of its fact."""

    ended: bool
    disputed: bool
    scope: str | None


class Entity(BaseModel):
    name: str
    """As the edges have it."""
    aliases: list[str]


class Graph(BaseModel):
    edges: list[ShownEdge]
    """All that have ever held, up to the time asked for. What matters most is first."""
    entities: list[Entity]
    """The one with the most edges is first."""
    centre: str | None
    """The entity that the name means, wholly or in part."""
    guessed: bool
    """The name means the user, and nothing says that the centre is them."""
    suggestions: list[str]
    """Others that it may mean."""


def graph(user: UserStore, name: str, as_of: datetime | None, scope: str | None) -> Graph:
    """The whole graph, from which the page picks what to draw.

    Args:
        user: Whose graph.
        name: What was typed to centre the picture. It may be empty.
        as_of: Facts that began later are left out, and `ended` is judged at this time.
        scope: Leaves out the facts of the other scopes.
    """
    moment = as_of or now()
    with user.index() as index:
        facts = {
            record.id: record
            for record in index.shown().values()
            if _has_held(record, moment) and record.applies_in(scope)
        }
        edges = index.entities.edges(lambda record: record.id in facts)
        by_key = _entities(index.entities, edges, list(facts.values()))
        disputed = {id for id, fact in facts.items() if is_disputed(index, fact, moment)}
        key = index.entities.find(name) if name else None
        speakers = [own for role, own in index.timeline.speakers if role == "user" and own]

    entities = list(by_key.values())
    guessed = False
    if key == USER:
        meant = _the_user(by_key, edges, speakers, user.owner.user_id)
        guessed = not meant
        meant = meant or _most_told_of(entities, edges)
        centre, others = (meant[0] if meant else None), meant[1:]
    else:
        centre, others = _meant_by(name, by_key.get(key or ""), entities)
    uses = Counter(edge.predicate for edge in edges)
    edges.sort(key=lambda edge: _rank(facts[edge.fact_id], uses), reverse=True)
    return Graph(
        edges=[_shown(edge, facts[edge.fact_id], moment, disputed) for edge in edges],
        guessed=guessed,
        entities=entities,
        centre=centre.name if centre else None,
        suggestions=[entity.name for entity in others[:MOST_SUGGESTIONS]],
    )


def _has_held(record: Record, moment: datetime) -> bool:
    called_off = record.valid_until and record.valid_until < record.timestamp
    return record.reason in _ONCE_TRUE and record.timestamp <= moment and not called_off


def _shown(edge: Edge, fact: Record, moment: datetime, disputed: set[str]) -> ShownEdge:
    ended = not fact.is_current(moment)
    in_doubt = fact.id in disputed and not ended
    return ShownEdge(**dict(edge), ended=ended, disputed=in_doubt, scope=fact.scope)


def _the_user(
    by_key: dict[str, Entity], edges: list[Edge], speakers: list[str], user_id: str
) -> list[Entity]:
    """The entities that are the user, as "user" or by a name, the best connected first."""
    nameless = by_key.get(USER)
    own_edges = (edge for edge in edges if nameless and edge.subject == nameless.name)
    names = [edge.object for edge in own_edges if edge.predicate == "has_name" and not edge.until]
    if len(speakers) == 1:  # of several, any may be somebody else
        names += speakers
    if not nameless:  # an id such as "ana.souza@example.org" is only a hint
        names.append(" ".join(re.findall(r"[^\W\d_]+", user_id.partition("@")[0])))
    entities = list(by_key.values())
    # A namesake is less well connected than the user, so each name gives only its first bearer.
    bearers = [next((own for own in entities if _bears(own, name)), None) for name in names]
    return [entity for entity in entities if entity is nameless or entity in bearers]


def _bears(entity: Entity, name: str) -> bool:
    """One name is the other, or its first words, as "Ana" is of "Ana Souza"."""
    spaced = f"{fold(name)} "
    return any(
        f"{own} ".startswith(spaced) or spaced.startswith(f"{own} ") for own in _spellings(entity)
    )


def _most_told_of(entities: list[Entity], edges: list[Edge]) -> list[Entity]:
    by_name = {entity.name: entity for entity in entities}
    subjects = Counter(edge.subject for edge in edges)
    return [by_name[name] for name, _ in subjects.most_common(LIKELIEST_USERS)]


def _meant_by(
    name: str, named: Entity | None, entities: list[Entity]
) -> tuple[Entity | None, list[Entity]]:
    """The entity to centre on, and others to suggest. `named` has exactly that name or alias."""
    if not name:
        return None, []
    matching = _matching(name, entities)
    if named:
        return named, [entity for entity in matching if entity is not named]
    if matching:
        return matching[0], matching[1:]
    return None, _alike(name, entities)  # a guess at a misspelling is only ever suggested


def _rank(fact: Record, uses: Counter[str]) -> tuple[object, ...]:
    """Where somebody lives comes before the ninety films that they like, however new those are."""
    pinned, grade, _, last_said = importance(fact)
    lasting = KINDS[fact.kind].merge == "claim" and not fact.expires_at
    defining = fact.predicate in ANY.identifying
    rarity = -uses[fact.predicate or ""]
    return pinned, lasting, defining, grade, rarity, last_said


def _entities(known: EntityGraph, edges: list[Edge], records: list[Record]) -> dict[str, Entity]:
    """The ends of those edges, by the graph's own key, with the other names that records use."""
    ends = Counter[tuple[str, str]]()
    for edge in edges:
        ends.update(zip(known.ends(edge), (edge.subject, edge.object), strict=True))
    entities = {key: Entity(name=name, aliases=[]) for (key, name), _ in ends.most_common()}
    for record in records:
        for name in _names_in(record):
            entity = entities.get(known.resolve(name, record))
            if entity and name not in (entity.name, USER, *entity.aliases):
                entity.aliases.append(name)
    return entities


def _names_in(record: Record) -> Iterator[str]:
    is_withdrawn_alias = record.predicate == ALIAS and record.valid_until
    if not is_withdrawn_alias:
        yield from filter(None, (record.subject, record.object))
    for entity in Statement(record).entities:
        yield from (entity["name"], *entity.get("aliases", ()))


def _spellings(entity: Entity) -> list[str]:
    return [fold(name) for name in (entity.name, *entity.aliases)]


def _matching(name: str, entities: list[Entity]) -> list[Entity]:
    """Those with a word that begins so, whatever the accents. Whole names and words lead."""
    typed = fold(name)

    def begins_a_word(entity: Entity) -> bool:
        return any(f" {typed}" in f" {spelling}" for spelling in _spellings(entity))

    def is_only_a_part(entity: Entity) -> tuple[bool, bool]:
        spellings = _spellings(entity)
        return typed not in spellings, not any(f" {typed} " in f" {own} " for own in spellings)

    return sorted(filter(begins_a_word, entities), key=is_only_a_part)


def _alike(name: str, entities: list[Entity]) -> list[Entity]:
    """Those of which the name may be a misspelling, the likeliest first."""

    def likeness(entity: Entity) -> float:
        return max(fuzz.WRatio(fold(name), spelling) for spelling in _spellings(entity))

    alike = [entity for entity in entities if likeness(entity) >= ALIKE]
    return sorted(alike, key=likeness, reverse=True)
