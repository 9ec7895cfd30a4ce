"""What memgraph knows of each language: every word list and every pattern of words.

To add a language, write one file like `portuguese.py`, and name it in `KNOWN`.
"""

from memgraph.core.language import neutral
from memgraph.core.language.english import ENGLISH
from memgraph.core.language.interface import Language, merged
from memgraph.core.language.neutral import NEUTRAL
from memgraph.core.language.portuguese import PORTUGUESE
from memgraph.core.language.spelling import exact_words, fold, words

KNOWN = (ENGLISH, PORTUGUESE)

# For a text too short to tell, and for signs that mean the same whatever stands around them.
ANY = merged(KNOWN)

_TELLTALES = frozenset[str]().union(*(known.stop_words - known.borrowed for known in KNOWN))


def language_of(text: str) -> Language:
    """One of `KNOWN`; `NEUTRAL` for any other language; `ANY` when the words do not tell."""
    found = words(text)
    if neutral.foreign_signs(text, found) > sum(word in _TELLTALES for word in found):
        return NEUTRAL
    counts = [sum(word in known.stop_words for word in found) for known in KNOWN]
    best = max(counts)
    return KNOWN[counts.index(best)] if counts.count(best) == 1 else ANY
