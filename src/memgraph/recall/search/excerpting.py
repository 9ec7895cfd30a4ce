"""Scores each sentence of a long turn as its passage was scored, on its own words and meaning."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from memgraph.core.text.excerpts import Sentence, excerpts
from memgraph.recall.search import signals
from memgraph.recall.search.layers import Layers
from memgraph.recall.search.signals import Match, Signals
from memgraph.store.index.timeline import MESSAGE, Mask, Timeline
from memgraph.store.protocol import Numbers, Passage

SHORT_TURN = 160  # characters


class Parts(NamedTuple):
    """Whole passages and sentences of others, each with its signals."""

    numbers: Numbers
    spans: list[tuple[int, int] | None]  # within the passage; `None` for all of it
    values: Signals


def is_long(line: Timeline, rows: Numbers) -> Mask:
    """Only in talk with an assistant. There, most of a long turn serves a task that is over."""
    talk = line.said_by(("user", "assistant"), rows) & (line["kind"][rows] == MESSAGE)
    long: Mask = talk & line["assisted"][line["sitting"][rows]] & (line["chars"][rows] > SHORT_TURN)
    return long


def split(
    layers: Layers, match: Match, rows: Numbers, values: Signals, texts: Mapping[int, Passage]
) -> Parts:
    """`texts` has the passages to split, and `values` the signals of each of `rows`."""
    places: list[int] = []
    sentences: list[Sentence | None] = []
    for place, number in enumerate(rows.tolist()):
        own = excerpts(texts[number].text) if number in texts else (None,)
        places += [place] * len(own)
        sentences += own
    numbers = rows[places]
    values = {name: value[places].astype(float) for name, value in values.items()}
    if cut := {place: own for place, own in enumerate(sentences) if own}:
        at = np.array(list(cut))
        for name, value in _signals(layers, match, numbers[at], list(cut.values())).items():
            values[name][at] = value
    return Parts(numbers, [own and (own.start, own.stop) for own in sentences], values)


def _signals(layers: Layers, match: Match, rows: Numbers, sentences: list[Sentence]) -> Signals:
    cosines = layers.sentence_cosines(set(rows.tolist()))
    closest = [
        max(cosines[number][own.vectors.start : own.vectors.stop], default=0.0)
        for number, own in zip(rows.tolist(), sentences, strict=True)
    ]
    held = np.array([layers.share_of_query(own.terms) for own in sentences])
    cues = np.array([own.cues for own in sentences])
    chars = np.array([own.stop - own.start for own in sentences])
    return {
        "keyword": match.keyword[rows] * (held / layers.shares[rows].clip(1e-6)).clip(max=1),
        "exact": np.array([layers.share_of_identifiers(own.terms) for own in sentences]),
        "meaning": match.scale(np.array(closest)),
        **signals.priors(layers, rows, cues, chars),
    }
