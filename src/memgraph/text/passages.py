"""Cutting text: passages are what recall shows, sentences are what the embedder reads."""

import re

PASSAGE = 600
SENTENCE = 40

# The best place to cut comes first.
_BREAKS = [
    re.compile(p) for p in (r"\n\s*\n", r"\n", r"[.!?]\s|[。！？।]", r"[,;:]\s|[，、]", r"\s")
]
_SENTENCE_END = re.compile(r"(?<=[.!?\n])\s+|(?<=[。！？।\n])")


def passages(text: str) -> list[tuple[int, int]]:
    """Spans that cover the text exactly. An ordinary turn is one passage."""
    spans, start = [], 0
    while len(text) - start > PASSAGE:
        cuts = (
            [match.end() for match in pattern.finditer(text, start + PASSAGE // 3, start + PASSAGE)]
            for pattern in _BREAKS
        )
        end = next((found[-1] for found in cuts if found), start + PASSAGE)
        spans.append((start, end))
        start = end
    return [*spans, (start, len(text))]


def sentences(passage: str) -> list[str]:
    """A turn often greets, tells and asks; one vector for all three matches none of them well."""
    shortest = max(SENTENCE, len(passage) // 6)
    found = [""]
    for piece in filter(None, map(str.strip, _SENTENCE_END.split(passage))):
        if len(found[-1]) >= shortest:
            found.append("")
        found[-1] = f"{found[-1]} {piece}".lstrip()
    if len(found) > 1 and len(found[-1]) < SENTENCE // 2:
        found[-2:] = [" ".join(found[-2:])]
    return [sentence or "." for sentence in found]
