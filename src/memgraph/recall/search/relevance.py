"""Whether a query has anything to do with what memory holds. Bad memory is worse than none."""

from collections.abc import Callable, Sequence

import numpy as np

from memgraph.core.records import Hit
from memgraph.core.text.similarity import substantial
from memgraph.recall.search.layers import Layers
from memgraph.recall.search.signals import in_dates

FLOOR = 0.4
PERSONAL = 0.35  # asking about someone in memory is itself a strong sign
REQUEST = 0.2  # so is asking for advice, if the user has told of their tastes
WORDS_HELP = 0.2  # what holding all the query's words adds to closeness in meaning
WORDS_ALONE = 0.7  # and what it counts for by itself
SMALL_MEMORY = 0.2  # the allowance for an empty memory, which shrinks as it fills
WEAK = 5.0  # a hybrid score that a bystander seldom reaches
ALWAYS_KEPT = 10  # hits; in a small memory, a weak one may still be the answer


def relevance(searched: Sequence[Layers], closeness: Callable[[float], float] | None) -> float:
    """From 0 to 1: the best passage's closeness in meaning, helped by the words that it shares."""
    query = searched[0].query
    personal = query.personal or any(map(_knows_that_time, searched))
    if not (substantial(query.text) or personal):
        return 0.0
    if closeness is None:  # words alone are too little to turn a query away on
        return 1.0
    best = 0.0
    for layers in searched:
        words, count = layers.word_share(), np.count_nonzero(layers.visible)
        meaning = closeness(float(layers.cosine.max())) + _few(count)
        linked = layers.graph.max() if layers.names_an_entity else 0
        if query.request:
            best = max(best, _bears_on_a_taste(layers, closeness))
        by_words = max(WORDS_ALONE * words, layers.exact.max())
        best = max(best, meaning + WORDS_HELP * words, by_words, linked)
    if personal:
        best += PERSONAL
    return min(1.0, float(best))


def without_filler(hits: list[Hit]) -> list[Hit]:
    """So that a memory which fits the budget is not shown whole."""
    return hits[:ALWAYS_KEPT] + [hit for hit in hits[ALWAYS_KEPT:] if hit.score >= WEAK]


def _bears_on_a_taste(layers: Layers, closeness: Callable[[float], float]) -> float:
    """A dislike of spice should shape a dinner, though the two are not close in meaning."""
    told = layers.visible & layers.index.timeline.lasting(slice(None))
    if not (count := np.count_nonzero(told)):
        return 0.0
    return closeness(float(layers.cosine[told].max())) + _few(count) + REQUEST


def _few(count: int | np.integer) -> float:
    """The best of a few passages is seldom close by chance, so less closeness is asked of it."""
    return float(SMALL_MEMORY / np.sqrt(1 + count / 4))


def _knows_that_time(layers: Layers) -> bool:
    """The query names a past date, and memory holds something from then."""
    if not (layers.query.about_past and layers.query.dates):
        return False
    fit = in_dates(layers.index.timeline, layers.query.dates, slice(None))
    return bool(fit[layers.visible].any())
