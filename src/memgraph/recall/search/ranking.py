"""Merges what the layers found into one ranked list."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memgraph.core.text.cues import Cue
from memgraph.recall.search import excerpting, signals
from memgraph.recall.search.layers import Layers
from memgraph.recall.search.signals import Match, Signals
from memgraph.store.index.timeline import MESSAGE, Mask, Timeline
from memgraph.store.protocol import Numbers, Owner

POOL = 150  # candidates that each layer puts forward, at the least
FULL_MEANING = 4  # standard deviations above the usual cosine, at which `meaning` is 1
COPIES = 5  # a layer looks at this many times its pool, to have enough once copies are dropped
NEAR_THE_DATE = 0.2  # a fit to the query's dates at which a passage is worth ranking
OUTPUT_SHARE = 0.6  # of the text that is ranked, which is about twice what fits


class Depth(NamedTuple):
    """How much to return: whichever limit is reached first."""

    passages: int
    chars: float = np.inf
    each: int | None = None  # passages of one record


class Ranked(NamedTuple):
    score: float
    owner: Owner
    number: int
    span: tuple[int, int] | None  # of an excerpt, within the passage
    why: dict[str, float]


class Ranker(NamedTuple):
    weights: Mapping[str, float]
    kinds: Collection[str] | None
    hybrid: bool  # a single layer shows only its own matches, without context or priors
    depth: Depth
    now: float

    def rank(self, searched: Sequence[Layers]) -> tuple[list[Ranked], dict[str, int]]:
        """The best passages of all owners, and how many each layer put forward."""
        ranked: list[Ranked] = []
        counts: dict[str, int] = {}
        for layers, match in zip(searched, _normalise(searched), strict=True):
            pools = self._pools(layers, match)
            counts = {name: counts.get(name, 0) + len(pool) for name, pool in pools.items()}
            ranked += self._score(layers, match, np.unique(np.concatenate(list(pools.values()))))
        return sorted(ranked, key=lambda item: -item.score)[: self.depth.passages], counts

    def _wanted(self, layers: Layers) -> Mask:
        if self.kinds is None:
            return layers.visible
        return layers.visible & layers.index.timeline.of_kinds(self.kinds)

    def _pools(self, layers: Layers, match: Match) -> dict[str, Numbers]:
        """The candidates, by what put them forward."""
        line, wanted = layers.index.timeline, self._wanted(layers)
        size = max(POOL, self.depth.passages)
        both = match.keyword + match.meaning

        def best(scores: NDArray[Any]) -> Numbers:
            numbers = _top(np.where(wanted, scores, 0), COPIES * size)
            # Hundreds of copies of one message must not crowd out everything else.
            _, firsts = np.unique(
                line["digest"][numbers] ^ line["speaker"][numbers], return_index=True
            )
            return numbers[np.sort(firsts)[:size]] if len(numbers) > size else numbers

        pools = {
            "keyword": best(layers.bm25),
            "vector": best(layers.cosine),
            "graph": best(layers.graph),
        }
        if self.hybrid and self.weights["cited"] and layers.index.memories:
            said = line["kind"] == MESSAGE
            facts, messages = (_top(np.where(own, both, 0), size // 3) for own in (~said, said))
            layers.search_facts(both / 2, facts, messages)
            pools["facts"] = np.append(facts, best(layers.cited))
        if self.hybrid:
            pools["neighbours"] = np.unique(signals.window(line, _top(both, size // 2), 2))
            if layers.query.dates:
                fit = signals.in_dates(line, layers.query.dates, slice(None))
                pools["date"] = best(np.where(fit > NEAR_THE_DATE, fit + both, 0))
            if layers.query.request:
                pools["lasting"] = best(np.where(line.lasting(slice(None)), both + 1, 0))
            # "Thanks" matches by its neighbours alone, and tells the reader nothing.
            wanted = wanted & ((line["cues"] & Cue.SLIGHT.value == 0) | (layers.bm25 > 0))
        return {name: pool[wanted[pool]] for name, pool in pools.items()}

    def _score(self, layers: Layers, match: Match, rows: Numbers) -> list[Ranked]:
        """Scores whole passages, and then the sentences of the best long ones."""
        line = layers.index.timeline
        values = signals.direct(layers, match, rows, self.now)
        if self.hybrid:
            values |= signals.conversational(layers, match, rows)
            values |= signals.priors(layers, rows, line["cues"][rows], line["chars"][rows])
            values["crowded"] = signals.crowded(line["sitting"][rows], self._sum(values))
        by_sentence = self.hybrid and not self.depth.each
        long = excerpting.is_long(line, rows) & by_sentence
        sizes = np.where(long, excerpting.SHORT_TURN, line["chars"][rows])
        order = self._within_depth(self._best_first(line, rows, self._sum(values)), sizes)
        texts = layers.index.recent.passages(rows[order[long[order]]].tolist())
        best = {name: value[order] for name, value in values.items()}
        return self._ranked(layers, excerpting.split(layers, match, rows[order], best, texts))

    def _sum(self, values: Signals) -> NDArray[np.float64]:
        scores: NDArray[np.float64] = np.dot([self.weights[n] for n in values], [*values.values()])
        return scores

    def _best_first(self, line: Timeline, rows: Numbers, scores: NDArray[Any]) -> Numbers:
        """Places in `rows`, without copies and without what would crowd out the rest."""
        order = np.lexsort((-rows, -scores))  # the newer of two equals first
        # Copies said on one day are one; packing drops the rest, once it has seen their dates.
        copies = line["digest"][rows] ^ line["speaker"][rows] ^ line["day"][rows].astype(int) << 32
        copies ^= line["scope"][rows].astype(int) << 16  # another scope's words are no copy
        _, firsts = np.unique(copies[order], return_index=True)
        order = order[np.sort(firsts)]
        if self.depth.each:  # one long message must not take all the places
            ahead = signals.ahead(line["record"][rows[order]], scores[order])
            order = order[ahead < self.depth.each]
        if self.hybrid:
            order = order[~self._surplus_output(line, rows[order])]
        return order

    def _within_depth(self, order: Numbers, sizes: Numbers) -> Numbers:
        order = order[: self.depth.passages]
        return order[: np.searchsorted(sizes[order].cumsum(), self.depth.chars) + 1]

    def _ranked(self, layers: Layers, parts: excerpting.Parts) -> list[Ranked]:
        weighted = np.stack([self.weights[name] * own for name, own in parts.values.items()], 1)
        scores, sizes = weighted.sum(axis=1), layers.index.timeline["chars"][parts.numbers]
        for place, span in enumerate(parts.spans):
            if span:
                sizes[place] = span[1] - span[0]
        order = self._within_depth(np.argsort(-scores, kind="stable"), sizes)
        return [
            Ranked(
                score=float(scores[place]),
                owner=layers.index.owner,
                number=int(parts.numbers[place]),
                span=parts.spans[place],
                why={name: part for name, part in zip(parts.values, why, strict=True) if part},
            )
            for place, why in zip(order.tolist(), weighted[order].round(4).tolist(), strict=True)
        ]

    def _surplus_output(self, line: Timeline, rows: Numbers) -> Mask:
        """Of passages in order of score: the tool output that would leave no place for talk."""
        output = line.said_by(["tool"], rows)
        sizes = np.where(output, line["chars"][rows], 0)
        surplus: Mask = output & (sizes.cumsum() - sizes > OUTPUT_SHARE * self.depth.chars)
        return surplus


def _normalise(searched: Sequence[Layers]) -> list[Match]:
    """One scale for all owners, so that the best of an irrelevant one does not look perfect."""
    top_bm25 = max(float(layers.bm25.max()) for layers in searched) or 1
    mean, spread = max(searched, key=lambda layers: len(layers.visible)).typical_cosine

    def scale(cosines: NDArray[Any]) -> NDArray[Any]:
        return np.where(cosines > max(mean, 0), (cosines - mean) / (FULL_MEANING * spread), 0)

    return [Match(layers.bm25 / top_bm25, scale(layers.cosine), scale) for layers in searched]


def _top(scores: NDArray[Any], count: int) -> Numbers:
    """Where the highest scores above zero are, highest first."""
    numbers = np.flatnonzero(scores > 0)
    if len(numbers) > count:
        numbers = numbers[np.argpartition(-scores[numbers], count)[:count]]
    return numbers[np.lexsort((-numbers, -scores[numbers]))]
