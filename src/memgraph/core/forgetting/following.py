"""What becomes of the records that rest on a selection."""

from dataclasses import dataclass, field

from memgraph.core import fields
from memgraph.core.forgetting.links import Links, is_derived
from memgraph.core.forgetting.selection import Cut, Selection
from memgraph.core.kinds import KINDS
from memgraph.core.language import fold
from memgraph.core.payloads import Details, Fields, NamedEntity, Statement
from memgraph.core.records import Record


@dataclass
class Outcome:
    removed: set[str] = field(default_factory=set)
    cuts: dict[str, Cut] = field(default_factory=dict)  # of the texts that stay, by their ids
    trimmed: dict[str, Record] = field(default_factory=dict)  # memories, less what they quoted
    stale: set[str] = field(default_factory=set)  # retellings, which cannot stay as they are
    unarchived: set[str] = field(default_factory=set)  # what those stood for

    def rest_of(self, record: Record) -> Record:
        """A record that stays, without the words that it loses."""
        if cut := self.cuts.get(record.id):
            return record.model_copy(update={"text": cut.text})
        return self.trimmed.get(record.id, record)


def follow(links: Links, selection: Selection) -> Outcome:
    """It visits only what is selected and what cites that, however many records there are."""
    named = selection.records & links.records.keys()
    outcome = Outcome(removed=set(named))
    for record in links.held(selection.spans.keys() - named):
        cut = Cut(record.text, selection.spans[record.id])
        if cut.leaves_nothing:
            outcome.removed.add(record.id)
        else:
            outcome.cuts[record.id] = cut

    touched = outcome.removed | outcome.cuts.keys()
    resting = {memory.id: memory for id in touched for memory in links.citing(id)}
    for memory in resting.values():
        if memory.id not in outcome.removed and not is_derived(memory):
            _trim(links, outcome, memory, named)

    _spread(links, outcome, selection.stale)
    for retelling in links.held(outcome.stale | outcome.removed):
        if is_derived(retelling):
            outcome.unarchived.update(retelling.sources)
    return outcome


def _spread(links: Links, outcome: Outcome, stale: set[str]) -> None:
    """A retelling may say the lost words in others, and so may whatever retells that in turn."""
    outcome.stale = (stale & links.records.keys()) - outcome.removed
    waiting = [*outcome.removed, *outcome.cuts, *outcome.stale]
    while waiting:
        for record in filter(is_derived, links.citing(waiting.pop())):
            if record.id not in outcome.stale and record.id not in outcome.removed:
                outcome.stale.add(record.id)
                waiting.append(record.id)


def _trim(links: Links, outcome: Outcome, memory: Record, named: set[str]) -> None:
    """It stays, unless it was drawn from messages that were themselves named."""
    rest = memory.model_copy(deep=True)
    rest.sources = [id for id in memory.sources if id not in outcome.removed]
    rest.quotes = {}
    for id, quote in memory.quotes.items():
        left = outcome.cuts[id].rest_of(quote) if id in outcome.cuts else quote
        if left and id not in outcome.removed:
            rest.quotes[id] = left
    if rest.quotes != memory.quotes:
        _drop_unsaid_entities(rest)

    if gone := links.held(id for id in memory.sources if id in named):
        drop_inherited(rest, gone, links.held(rest.sources))
        is_supported = rest.sources and (not fields.has_fields(rest) or _keeps_fields(rest, named))
        if KINDS[memory.kind].is_statement and not is_supported:
            outcome.removed.add(memory.id)
            return
    if rest != memory:
        outcome.trimmed[memory.id] = rest


def drop_inherited(memory: Record, gone: list[Record], left: list[Record]) -> None:
    """Nothing that it took from those sources may outlive them."""
    if repeats := Details(memory).repeated_under:
        gone_ids = {source.id for source in gone}
        Details(memory).repeated_under = {id: repeats[id] for id in repeats if id not in gone_ids}
    for source in gone:
        for key, value in source.metadata.items():
            given_by_another = any(other.metadata.get(key) == value for other in left)
            if memory.metadata.get(key) == value and not given_by_another:
                memory.metadata.pop(key, None)
    if memory.session_id not in {source.session_id for source in left}:
        memory.session_id = left[0].session_id if left else None


def _drop_unsaid_entities(memory: Record) -> None:
    said = fold(" ".join([memory.text, *memory.quotes.values()]))
    kept: list[NamedEntity] = [
        entity | {"aliases": [alias for alias in entity.get("aliases", ()) if fold(alias) in said]}
        for entity in Statement(memory).entities
        if fold(entity["name"]) in said
    ]
    del Statement(memory).entities
    if kept:
        Statement(memory).entities = kept


def _keeps_fields(record: Record, named: set[str]) -> bool:
    """Drop the values that only those messages gave, and say whether the record still stands."""
    payload, lost = Fields(record), False
    for name, origin in list(payload.origins.items()):
        origin["sources"] = [id for id in origin["sources"] if id not in named]
        if not origin["sources"]:
            del payload.origins[name], payload.fields[name]
            lost = True
    record.text = fields.text(record.kind, payload.fields)
    has_its_key_and_more = set(payload.key_fields) < payload.origins.keys()
    return has_its_key_and_more or not lost
