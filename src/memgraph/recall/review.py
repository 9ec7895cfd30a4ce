"""Looking at what memory believes: the profile, plans, and a memory's history."""

from datetime import date
from itertools import takewhile

from memgraph.core.forks import LazyModule
from memgraph.core.kinds import KINDS
from memgraph.core.records import Record, now
from memgraph.core.results import Profile
from memgraph.memory.services import Services
from memgraph.store.protocol import Owner

nx = LazyModule("networkx")  # slow to import, and only a history needs it

# A profile is for reading at a glance. It counts what it leaves out.
MOST_TRAITS = 30
MOST_STATES = 10


def profile(services: Services, owner: Owner, scope: str | None) -> Profile:
    traits, states = traits_and_states(services, owner, scope)
    instructions = [own for own in always(services, owner, scope) if KINDS[own.kind].order]
    return Profile(
        traits=_veiled(services, owner, traits[:MOST_TRAITS]),
        states=_veiled(services, owner, states[:MOST_STATES]),
        instructions=_veiled(services, owner, instructions),
        omitted=len(traits[MOST_TRAITS:]) + len(states[MOST_STATES:]),
    )


def traits_and_states(
    services: Services, owner: Owner, scope: str | None
) -> tuple[list[Record], list[Record]]:
    """All that is true now and is nobody's mere claim, what matters most first."""
    moment = now()
    parts: dict[str, list[Record]] = {"traits": [], "states": []}
    with services.searcher.index(owner) as index:
        for record in index.by_importance():
            part = KINDS[record.kind].profile
            if not part or record.claimed_by:
                continue
            if record.is_current(moment) and record.applies_in(scope):
                parts[part].append(record)
    return parts["traits"], parts["states"]


def always(services: Services, owner: Owner, scope: str | None) -> list[Record]:
    """The instructions and the pinned memories that hold now."""
    moment = now()
    with services.searcher.index(owner) as index:
        # They come first by importance, so the rest need not be looked at.
        found = takewhile(lambda own: own.pinned or KINDS[own.kind].order, index.by_importance())
        return [
            record
            for record in found
            if record.is_current(moment)
            and record.applies_in(scope)
            and not (KINDS[record.kind].order and record.claimed_by)
        ]


def upcoming(services: Services, owner: Owner, scope: str | None) -> list[Record]:
    """Live plans, and facts that are dated ahead, soonest first."""
    live = [
        record
        for record in services.searcher.shown(owner, scope)
        if (KINDS[record.kind].plan and record.is_current())
        or (record.is_upcoming() and record.is_current(record.timestamp))
    ]
    live.sort(key=lambda record: begins(record) or str(record.expires_at or date.max))
    return _veiled(services, owner, live)


def begins(record: Record) -> str:
    """The ISO day from which something upcoming holds; empty for a plan with no date."""
    if KINDS[record.kind].plan:
        return str(record.details.get("from", ""))
    return str(record.timestamp.date())


def scopes(services: Services, owner: Owner) -> list[str]:
    with services.searcher.index(owner) as index:
        return sorted(filter(None, index.timeline.scopes))


def history(services: Services, owner: Owner, id: str) -> list[Record]:
    """A memory with all that it replaced, was replaced by or conflicts with, oldest first."""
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


def _veiled(services: Services, owner: Owner, records: list[Record]) -> list[Record]:
    """Copies whose quotes lack any words that are hidden."""
    return _copies(list(filter(None, map(services.searcher.veil(owner).show, records))))


def _copies(records: list[Record]) -> list[Record]:
    """The cache's own records must not reach a caller, who may change them."""
    return [record.model_copy(deep=True) for record in records]
