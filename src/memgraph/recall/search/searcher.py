"""Runs one query through the layers, for one or more owners."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from memgraph.core.errors import ModelError
from memgraph.core.kinds import KINDS
from memgraph.core.records import Filter, Hit, now
from memgraph.core.results import Search, Trace, warn
from memgraph.models.closeness import Vectors
from memgraph.recall import marks
from memgraph.recall.search.layers import LAYERS, Layers
from memgraph.recall.search.query import Query, read_query
from memgraph.recall.search.ranking import Depth, Ranked, Ranker
from memgraph.recall.search.relevance import FLOOR, relevance
from memgraph.recall.search.signals import LAYER_SIGNALS, weights_with
from memgraph.store.index.timeline import Mask
from memgraph.store.index.user_index import UserIndex
from memgraph.store.protocol import Owner, Passage
from memgraph.store.tenant import TenantStore

MISSES = 3  # near misses that the trace shows when nothing is relevant enough
TRACED_HITS = 10


@dataclass(frozen=True)
class Reach:
    """What a search may see."""

    owners: Sequence[Owner]
    kinds: Sequence[str] | None = None
    as_of: datetime | None = None
    where: Filter = field(default_factory=Filter)
    min_relevance: float | None = None  # by default `relevance.FLOOR`, and none for one layer
    exclude: Sequence[str] = ()  # ids and texts that the prompt has already
    scope: str | None = None
    asked_at: datetime = field(default_factory=now)  # on the user's clock, for "today" in the query


class Searcher:
    def __init__(self, store: TenantStore) -> None:
        self.store = store
        self.weights = weights_with(store.settings.weights)
        self._vectorizer = store.vectorizer
        self._cache = store.cache

    def search(
        self, text: str, reach: Reach, mode: str, depth: Depth, trace: Trace
    ) -> tuple[list[Hit], Search]:
        """The best passages. Whatever weakened the search is noted in the trace."""
        started = time.perf_counter()
        moment = reach.as_of or reach.asked_at
        use = {mode} if mode in LAYERS else self._weighted_layers()
        hybrid, floor = mode not in LAYERS, reach.min_relevance
        if floor is None:
            floor = FLOOR if hybrid else 0
        with self._cache.using(indexes := self._cache.fetch(reach.owners)):
            speakers = dict.fromkeys(s for index in indexes for s in index.timeline.speakers)
            held = {index: index.fully_embedded for index in indexes if index.timeline.size > 1}
            models = [index.model for index in held]
        query = read_query(text, moment.date(), speakers, reach.owners[0].user_id)

        vector = closeness = None
        if "vector" in use and query.topic and held:
            try:
                vector, closeness = self._embed(query.topic, models[0], held, trace)
            except ModelError as error:
                warn(trace, f"Searching by keyword instead of meaning. {error}")
                use.add("keyword")

        with self._cache.using(indexes, catch_up=not all(held.values())):
            if vector is not None and any(index.model != models[0] for index in held):
                return self.search(text, reach, mode, depth, trace)  # the store has just moved
            searched = [Layers(index, query, _visible(index, reach, query)) for index in indexes]
            for layers in searched:
                layers.search(use, vector)
            ranker = Ranker(self.weights, reach.kinds, hybrid, depth, moment.timestamp())
            ranked, counts = ranker.rank(searched)
            relevant = relevance(searched, closeness)
            if relevant < floor:
                ranked = ranked[:MISSES]
            hits = _hits(indexes, ranked, reach.as_of, moment)
        if relevant < floor:
            trace.misses = hits if query.terms else []
            hits = []
        present = "\n".join(reach.exclude)
        hits = [hit for hit in hits if KINDS[hit.kind].verbatim or hit.text not in present]
        return hits, Search(
            query=text,
            candidates={name: count for name, count in counts.items() if count or name in use},
            relevance=round(relevant, 2),
            hits=list(dict.fromkeys(hit.id for hit in hits[:TRACED_HITS])),
            ms=round(1000 * (time.perf_counter() - started), 1),
        )

    def _weighted_layers(self) -> set[str]:
        return {layer for layer in LAYERS if any(self.weights[s] for s in LAYER_SIGNALS[layer])}

    def _embed(
        self, topic: str, model: str, held: dict[UserIndex, bool], trace: Trace
    ) -> tuple[Vectors, Callable[[float], float]]:
        """The query, after any passages that are waiting. No index is locked meanwhile."""
        for index, embedded in held.items():
            self._vectorizer.require(index.model)
            if not (embedded or self._vectorizer.catch_up(index.owner)):
                warn(trace, "The newest memories have no vectors yet. `flush()` embeds them.")
        embedder = self._vectorizer.embedder_for(model)
        return embedder.query(topic), embedder.query_scale()


def _visible(index: UserIndex, reach: Reach, query: Query) -> Mask:
    visible = index.timeline.visible(reach.as_of, reach.where)
    if query.about_past and index.memories:
        visible |= index.timeline.visible(reach.as_of, reach.where, ended=True) & index.once_true()
    if reach.where.metadata and index.memories:
        anywhere = reach.where.model_copy(update={"metadata": {}})
        visible |= index.timeline.visible(reach.as_of, anywhere) & index.repeated_under(reach.where)
    if reach.where.asks_of_content:
        visible &= index.with_content(reach.where)
    if reach.exclude:
        visible &= ~index.already_in(reach.exclude)
    if "scene" not in (reach.kinds or ()):  # it only says again, and more briefly, what others do
        visible &= ~index.timeline.of_kinds(["scene"])
    return visible & ~index.hidden & index.timeline.applying_in(reach.scope)


def _hits(
    indexes: list[UserIndex], ranked: list[Ranked], as_of: datetime | None, moment: datetime
) -> list[Hit]:
    by_owner = {index.owner: index for index in indexes}
    passages = {
        owner: index.recent.passages([r.number for r in ranked if r.owner == owner])
        for owner, index in by_owner.items()
    }
    hits = []
    for score, owner, number, span, why in ranked:
        if not (found := passages[owner].get(number)):
            continue
        if span:
            found = found._replace(start=found.start + span[0], stop=found.start + span[1])
        if not (found := found.behind(by_owner[owner].veil)):
            continue
        record = found.record
        hits.append(
            Hit(
                **vars(record),
                score=score,
                why=why,
                passage=found.text,
                offset=found.start,
                number=number,
                ended=not (record.is_current(as_of) or record.is_upcoming(as_of)),
                marks=_marks(by_owner[owner], found, moment),
            )
        )
    return hits


def _marks(index: UserIndex, passage: Passage, moment: datetime) -> marks.Marks:
    if not index.memories:
        return {}
    return {
        place - passage.start: warning
        for place, warning in marks.marks(index, passage.record, moment).items()
        if passage.start < place <= passage.stop
    }
