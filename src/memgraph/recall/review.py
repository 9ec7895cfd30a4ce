"""Looking at what memory believes: the profile, plans, the graph, and a memory's history."""

from datetime import date, datetime
from functools import partial
from itertools import islice, takewhile

from memgraph.core import forks
from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Dates, Details
from memgraph.core.records import Record, now
from memgraph.core.results import Edge, GraphPath, Profile
from memgraph.store.index.user_index import UserIndex
from memgraph.store.user import UserStore

# A profile is for reading at a glance. It counts what it leaves out.
MOST_TRAITS = 30
MOST_STATES = 10

MOST_PATHS = 1000


def profile(user: UserStore, scope: str | None) -> Profile:
    traits, states = traits_and_states(user, scope)
    instructions = [own for own in always(user, scope) if KINDS[own.kind].order]
    return Profile(
        traits=_veiled(user, traits[:MOST_TRAITS]),
        states=_veiled(user, states[:MOST_STATES]),
        instructions=_veiled(user, instructions),
        omitted=len(traits[MOST_TRAITS:]) + len(states[MOST_STATES:]),
    )


def traits_and_states(user: UserStore, scope: str | None) -> tuple[list[Record], list[Record]]:
    """All that is true now and is nobody's mere claim, what matters most first."""
    moment = now()
    parts: dict[str, list[Record]] = {"traits": [], "states": []}
    with user.index() as index:
        for record in index.by_importance():
            part = KINDS[record.kind].profile
            if not part or record.claimed_by:
                continue
            if record.is_current(moment) and record.applies_in(scope):
                parts[part].append(record)
    return parts["traits"], parts["states"]


def always(user: UserStore, scope: str | None) -> list[Record]:
    """The instructions and the pinned memories that hold now."""
    moment = now()
    with user.index() as index:
        # They come first by importance, so the rest need not be looked at.
        found = takewhile(lambda own: own.pinned or KINDS[own.kind].order, index.by_importance())
        return [
            record
            for record in found
            if record.is_current(moment)
            and record.applies_in(scope)
            and not (KINDS[record.kind].order and record.claimed_by)
        ]


def upcoming(user: UserStore, scope: str | None) -> list[Record]:
    """Live plans, and facts that are dated ahead, soonest first."""
    with user.index() as index:
        line, moment = index.timeline, now().timestamp()
        plans = line.of_kinds([name for name, kind in KINDS.items() if kind.plan])
        ahead = (plans | (line["at"] > moment)) & (line["ends"] > moment)
        candidates = index.shown_among(ahead & line.applying_in(scope))
    live = [
        record
        for record in candidates
        if (KINDS[record.kind].plan and record.is_current())
        or (record.is_upcoming() and record.is_current(record.timestamp))
    ]
    live.sort(key=lambda record: begins(record) or str(record.expires_at or date.max))
    return _veiled(user, live)


def begins(record: Record) -> str:
    """The ISO day from which something upcoming holds; empty for a plan with no date."""
    if KINDS[record.kind].plan:
        return Dates(record).from_
    return str(record.timestamp.date())


def scopes(user: UserStore) -> list[str]:
    with user.index() as index:
        return sorted(filter(None, index.timeline.scopes))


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


def history(user: UserStore, id: str) -> list[Record]:
    """A memory with all that it replaced, was replaced by or conflicts with, oldest first."""
    records = {record.id: record for record in user.memories()}
    if id not in records:
        return user.get([id])
    with forks.delayed():
        import networkx as nx  # slow to import, and only a history needs it
    links = nx.Graph()
    links.add_node(id)
    for record in records.values():
        undone = [step["superseded_by"] for step in Details(record).undone]
        others = [record.superseded_by, *record.conflicts_with, *undone]
        links.add_edges_from((record.id, other) for other in others if other in records)
    related = (records[other] for other in nx.node_connected_component(links, id))
    return _copies(sorted(related, key=lambda record: (record.timestamp, record.recorded_at)))


def _veiled(user: UserStore, records: list[Record]) -> list[Record]:
    """Copies whose quotes lack any words that are hidden."""
    return _copies(list(filter(None, map(user.veil().show, records))))


def _copies(records: list[Record]) -> list[Record]:
    """The cache's own records must not reach a caller, who may change them."""
    return [record.model_copy(deep=True) for record in records]
