"""Looking at what memory believes, and putting it right."""

from datetime import timedelta

import networkx as nx

from memgraph import intake
from memgraph.errors import InputError, NotFoundError
from memgraph.graphs.consolidation.ledger import close
from memgraph.graphs.services import Services
from memgraph.records import Profile, Record, new_id, now
from memgraph.search.entities import USER, entity_key
from memgraph.storage.protocol import Changes, Owner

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


def correct(services: Services, owner: Owner, id: str, text: str) -> Record:
    """The old wording was never right, so the new one takes over its whole time."""
    version, wrong = _for_change(services, owner, id)
    if wrong.kind == "message":
        raise InputError("A message is kept as it was said. Correct a memory made from it instead.")
    if wrong.from_file:
        raise InputError(f"That comes from {wrong.details['file']}. Edit the file, and sync.")
    if wrong.kind in ("case", "skill"):
        raise InputError("Cases and skills follow from outcomes. Use `revise_case` instead.")
    if wrong.reason == "corrected":
        raise InputError(
            f"That memory was already corrected. Correct {wrong.superseded_by} instead."
        )
    right = wrong.model_copy(
        deep=True,
        update={
            "id": new_id(),
            "text": text,
            "recorded_at": now(),
            "sources": [f"call:{new_id()}"],
            "quotes": {},
        },
    )
    right.claimed_by, right.confidence, right.conflicts_with = None, None, []
    right.made_by = None
    right.details.pop("entities", None)
    _mend_triple(right, wrong.text)
    close(wrong, wrong.timestamp, right, "corrected")
    services.storage.records.commit(owner, Changes([right], [wrong], based_on=version))
    return right


def undo(services: Services, owner: Owner, id: str) -> Record:
    """Reopen a memory, or clear the doubt on it. Undoing a correction closes the new wording."""
    version, record = _for_change(services, owner, id)
    if not (record.valid_until or record.conflicts_with):
        raise InputError(
            "Nothing has closed or disputed that memory. `history` shows what it replaced."
        )
    changed = [record]
    step = record.model_dump(
        mode="json", include={"superseded_by", "reason", "closed_at", "conflicts_with"}
    )
    record.details["undone"] = [*record.details.get("undone", ()), step | {"at": now().isoformat()}]
    successors = services.storage.records.get(owner, [record.superseded_by or ""])
    replaced_wording = record.reason in ("corrected", "revised")
    record.valid_until = record.closed_at = record.superseded_by = record.reason = None
    record.conflicts_with = []
    for successor in successors if replaced_wording else ():
        close(successor, successor.timestamp, record, "corrected")
        changed.append(successor)
    services.storage.records.commit(owner, Changes(updated=changed, based_on=version))
    return record


def expire(services: Services, owner: Owner, id: str, ttl: timedelta | float | None) -> Record:
    version, record = _for_change(services, owner, id)
    record.expires_at = intake.expiry(now(), ttl)
    ending = {record.id: record}
    for summary in services.searcher.memories(owner) if record.expires_at else ():
        # What expires must not live on in a summary. The next `maintain` makes one without it.
        if summary.kind == "summary" and not ending.keys().isdisjoint(summary.sources):
            end = min(filter(None, (summary.expires_at, record.expires_at)))
            ending[summary.id] = summary.model_copy(update={"expires_at": end})
    services.storage.records.commit(owner, Changes(updated=[*ending.values()], based_on=version))
    return record


def _for_change(services: Services, owner: Owner, id: str) -> tuple[int, Record]:
    version = services.storage.records.version(owner).memories
    if not (found := services.storage.records.get(owner, [id])):
        raise NotFoundError(f"This user has no memory with the id {id!r}. `list` shows the ids.")
    return version, found[0]


def _mend_triple(right: Record, old_text: str) -> None:
    """Follow a correction that only swaps the object; otherwise the triple may be the mistake."""
    before, found, after = old_text.partition(right.object or "\0")
    text, after = right.text.rstrip("."), after.rstrip(".")
    swapped = found and text.startswith(before) and text.endswith(after)
    right.object = text[len(before) : len(text) - len(after)].strip() if swapped else None
    if not right.object:
        right.subject = right.predicate = right.object = None


def _copies(records: list[Record]) -> list[Record]:
    return [record.model_copy(deep=True) for record in records]
