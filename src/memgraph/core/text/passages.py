"""Cutting text: passages are what recall shows, sentences are what the embedder reads."""

import math
import re
from itertools import pairwise

from memgraph.core.language import ANY
from memgraph.core.text.safety import one_line
from memgraph.core.text.similarity import substantial

PASSAGE = 600  # characters, at most
SHORTEST_CUT = PASSAGE // 3  # a better place to cut is not worth a tiny passage
MOST_SENTENCES = 8  # vectors for one passage
LONGEST_PLEASANTRY = 30  # characters

Span = tuple[int, int]

# The best place to cut comes first.
_BREAKS = [
    re.compile(p) for p in (r"\n\s*\n", r"\n", r"[.!?]\s|[。！？।]", r"[,;:]\s|[，、]", r"\s")
]
_AFTER_SENTENCE = re.compile(r"(?<=[.!?\n])\s+|(?<=[。！？।\n])|\s(?=\[\w+: )")
SENTENCE_END = re.compile(r"[.!?]+(?=\s|\Z)|[。！？।॥؟۔։።။។]+|\n")
CLAUSE_END = re.compile(
    rf"{SENTENCE_END.pattern}|[,;] |[，；،؛]| (?:{'|'.join(sorted(ANY.conjunctions))}) "
)


def passages(text: str) -> list[tuple[int, int]]:
    """Spans that cover the text exactly. An ordinary turn is one passage."""
    spans, start = [], 0
    while len(text) - start > PASSAGE:
        end = _best_cut(text, start + SHORTEST_CUT, start + PASSAGE)
        spans.append((start, end))
        start = end
    return [*spans, (start, len(text))]


def _best_cut(text: str, earliest: int, latest: int) -> int:
    for pattern in _BREAKS:
        if found := list(pattern.finditer(text, earliest, latest)):
            return found[-1].end()
    return latest


def sentences(passage: str) -> list[str]:
    """A turn often greets, tells and asks; one vector for all three matches none of them well."""
    return [" ".join(passage[a:b] for a, b in group) or "." for group in _embedded(passage)]


def embedded_spans(passage: str) -> list[Span]:
    """Where each of `sentences` stands in the passage."""
    return [(group[0][0], group[-1][1]) for group in _embedded(passage)]


def _embedded(passage: str) -> list[list[Span]]:
    cuts = [place for match in _AFTER_SENTENCE.finditer(passage) for place in match.span()]
    edges = [0, *cuts, len(passage)]
    trimmed = (_trimmed(passage, *span) for span in zip(edges[::2], edges[1::2], strict=True))
    pieces = [(start, stop) for start, stop in trimmed if start < stop]
    if len(pieces) > MOST_SENTENCES:  # code, a list or a table
        step = math.ceil(len(pieces) / MOST_SENTENCES)
        return [pieces[i : i + step] for i in range(0, len(pieces), step)]
    # "Wow, thanks!" is not worth a vector of its own.
    worth = [[(a, b)] for a, b in pieces if b - a > LONGEST_PLEASANTRY or substantial(passage[a:b])]
    return worth or [[_trimmed(passage, 0, len(passage))]]


def _trimmed(text: str, start: int, stop: int) -> Span:
    start = stop - len(piece := text[start:stop].lstrip())
    return start, start + len(piece.rstrip())


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where every sentence starts and stops, however slight. Together they cover the text."""
    return list(pairwise([0, *(match.end() for match in SENTENCE_END.finditer(text)), len(text)]))


def whole_sentences(text: str) -> list[str]:
    return [piece for start, stop in sentence_spans(text) if (piece := text[start:stop].strip())]


def around(quote: str, text: str, boundary: re.Pattern[str]) -> str:
    """The quote, widened to the boundaries on each side. A model may have trimmed off a "not"."""
    start = text.index(quote)
    before = max((match.end() for match in boundary.finditer(text, 0, start)), default=0)
    after = boundary.search(text, start + len(quote))
    return text[before : after.end() if after else None].strip()


def condense(text: str, limit: int) -> str:
    """The start and the end, where a tool puts its result and its error."""
    ample = 4 * limit  # of each end, however much of it is white space
    if len(text) > 2 * ample:
        text = f"{text[:ample]} {text[-ample:]}"
    text = one_line(text)
    return text if len(text) <= limit else f"{text[: limit * 2 // 3]} … {text[-limit // 3 :]}"
