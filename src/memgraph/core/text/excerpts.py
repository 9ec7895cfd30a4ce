"""A long passage as the sentences that can be shown on their own."""

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from memgraph.core.language import ANY, fold, language_of, words
from memgraph.core.text.cues import cues
from memgraph.core.text.passages import embedded_spans
from memgraph.core.text.terms import possible_terms

LONGEST_ANTECEDENT = 240  # characters; a longer one would cost more than the sentence is worth
WORDS_BEFORE_PRONOUN = 2  # of content; after more, it likely points within its own sentence
ANY_DAY = date(2000, 1, 1)  # to notice a date, it need not be resolved rightly

# A full stop that ends no sentence ("Dr.", "2.", "e.g."), or a lead-in to what follows.
_UNFINISHED = re.compile(r"(?:(?:^|\s)[A-Z][a-z]{0,2}\.|^\W*\d+\.|\.\w\.|\bvs\.|:\**)$")


class Sentence(NamedTuple):
    start: int  # of the sentence before, if this one points back to it
    stop: int
    vectors: range  # which of the passage's vectors are its own
    terms: frozenset[str]
    cues: int


@lru_cache(maxsize=4096)  # the same passages come up turn after turn
def excerpts(passage: str) -> tuple[Sentence, ...]:
    """Greetings and thanks are not among them."""
    found: list[Sentence] = []
    spans, first, previous = embedded_spans(passage), 0, None
    for last, (_, stop) in enumerate(spans):
        text = passage[(start := spans[first][0]) : stop]
        if last + 1 < len(spans) and _UNFINISHED.search(text):
            continue
        shown_from = start
        if previous is not None and start - previous <= LONGEST_ANTECEDENT and _points_back(text):
            shown_from = previous
        terms = possible_terms(text)
        found.append(Sentence(shown_from, stop, range(first, last + 1), terms, cues(text, ANY_DAY)))
        first, previous = last + 1, start
    return tuple(found)


def _points_back(sentence: str) -> bool:
    language = language_of(sentence)
    pronoun = language.points_back.search(folded := fold(sentence))
    if not pronoun:
        return False
    before = [word for word in words(folded[: pronoun.start()]) if word not in ANY.stop_words]
    return len(before) <= WORDS_BEFORE_PRONOUN
