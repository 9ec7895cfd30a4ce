"""Looking at what memory believes: the profile, plans, and a memory's history."""

import networkx as nx

from memgraph.records import Record, now
from memgraph.results import Profile
from memgraph.search.entities import USER, entity_key
from memgraph.services import Services
from memgraph.storage.protocol import Owner

MOST_TRAITS = 30
MOST_STATES = 10


def profile(services: Services, owner: Owner) -> Profile:
    held = [
        r for r in services.searcher.memories(owner) if r.is_current(now()) and not r.claimed_by
    ]

    def standing(record: Record) -> tuple[object, ...]:
        selves = {USER, entity_key(owner.user_id), entity_key(record.name or USER)}
        own = entity_key(record.subject or USER) in selves
        return own, min(len(record.sources), 5) * (record.confidence or 1), record.timestamp

    traits = sorted((r for r in held if r.kind == "fact"), key=standing, reverse=True)
    states = sorted((r for r in held if r.kind == "state"), key=lambda r: r.timestamp, reverse=True)
    return Profile(traits=_copies(traits[:MOST_TRAITS]), states=_copies(states[:MOST_STATES]))


def upcoming(services: Services, owner: Owner) -> list[Record]:
    """Live foresight, soonest first."""
    live = [
        r for r in services.searcher.memories(owner) if r.kind == "foresight" and r.is_current()
    ]
    return _copies(sorted(live, key=lambda r: r.details.get("from") or str(r.expires_at or "9")))


def history(services: Services, owner: Owner, id: str) -> list[Record]:
    records = {record.id: record for record in services.searcher.memories(owner)}
    if id not in records:
        return services.storage.records.get(owner, [id])
    links = nx.Graph()
    links.add_node(id)
    for record in records.values():
        undone = [step["superseded_by"] for step in record.details.get("undone", ())]
        others = [record.superseded_by, *record.conflicts_with, *undone]
        links.add_edges_from((record.id, other) for other in others if other in records)
    related = (records[other] for other in nx.node_connected_component(links, id))
    return _copies(sorted(related, key=lambda record: (record.timestamp, record.recorded_at)))


def _copies(records: list[Record]) -> list[Record]:
    return [record.model_copy(deep=True) for record in records]
