"""Mends a quote that a small model has miscopied by a letter or two: "I'am allergic"."""

import re
from collections.abc import Iterator

from rapidfuzz.distance import OSA

from memgraph.core.language import fold, words
from memgraph.core.text.similarity import find_quote, support
from memgraph.models.numbering import cited_first
from memgraph.models.replies import Evidence
from memgraph.write.guards.lexical.statements import statement
from memgraph.write.proposals.turns import Turn

MOST_SLIPS = 2
LETTERS_A_SLIP = 10  # a shorter quote is too near to too many others

_WORD = re.compile(r"\w+(?:['’]\w+)*")
_NUMBER = re.compile(r"\d+")


def mended(cited: Evidence, claim: str, segment: list[Turn]) -> Evidence:
    """With the message's own words, unless the slip may have changed what is claimed."""
    if not any(find_quote(cited.quote, turn.text) for turn in segment):
        for turn in cited_first(segment, cited.n):
            for said in _near(cited.quote, turn.text):
                if _is_harmless(cited.quote, said, claim):
                    return Evidence(n=segment.index(turn) + 1, quote=said)
    return cited


def _near(quote: str, text: str) -> Iterator[str]:
    """Runs of as many whole words, with nearly the same letters."""
    letters, count = _letters(quote), len(_WORD.findall(quote))
    allowed, spans = min(MOST_SLIPS, len(letters) // LETTERS_A_SLIP), list(_WORD.finditer(text))
    for first, last in zip(spans, spans[count - 1 :] if allowed else (), strict=False):
        said = text[first.start() : last.end()]
        if OSA.distance(letters, _letters(said), score_cutoff=allowed) <= allowed:
            yield said


def _letters(text: str) -> str:
    return re.sub(r"\W", "", fold(text))


def _is_harmless(quote: str, said: str, claim: str) -> bool:
    """One letter also parts "cats" from "rats", "can" from "can't", and 15 from 16."""
    miscopied = " ".join(set(words(quote)) - set(words(said)))
    return (
        support(miscopied, claim) == 0
        and _NUMBER.findall(quote) == _NUMBER.findall(said)
        and statement(quote).negated == statement(said).negated
    )
