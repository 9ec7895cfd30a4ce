"""Whether a query has anything to do with what memory holds. Bad memory is worse than none."""

from collections.abc import Callable, Sequence

import numpy as np

from memgraph.records import Hit
from memgraph.search.layers import Layers
from memgraph.text.similarity import substantial

FLOOR = 0.4
PERSONAL = 0.35  # asking about someone in memory is itself a strong sign
WEAK = 4.0  # a score
FAR_BEHIND = 5.0  # scores are log-odds, so the best hit is 150 times as likely


def relevance(searched: Sequence[Layers], closeness: Callable[[float], float] | None) -> float:
    """From 0 to 1: the best passage's closeness in meaning, helped by the words that it shares."""
    query = searched[0].query
    if not (substantial(query.text) or query.personal):
        return 0.0
    if closeness is None:  # words alone are too little to turn a query away on
        return 1.0
    best = 0.0
    for layers in searched:
        words, count = layers.word_share(), np.count_nonzero(layers.visible)
        # The best of a few passages is seldom close by chance, so less closeness is asked of it.
        meaning = closeness(float(layers.cosine.max())) + 0.2 / np.sqrt(1 + count / 4)
        linked = layers.graph.max() if layers.names_an_entity else 0
        best = max(best, meaning + 0.2 * words, 0.7 * words, layers.exact.max(), linked)
    return min(1.0, float(best) + PERSONAL * query.personal)


def without_filler(hits: list[Hit]) -> list[Hit]:
    """Drop what is both weak and far behind the best, so that a small memory is not shown whole."""
    least = min(WEAK, hits[0].score - FAR_BEHIND) if hits else WEAK
    return [hit for hit in hits if hit.score >= least]
