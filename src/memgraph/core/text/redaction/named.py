"""Secrets that the chat model has named. Only a *mark* of each is kept, by which it is found.

A mark has the secret's length, a few bits of its start, and its hash. It is kept among the hashes
of what was erased, and so goes with them into an export.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from zlib import crc32

from memgraph.core.language import ANY, words
from memgraph.core.text.hashes import fingerprint
from memgraph.core.text.redaction import vocabulary
from memgraph.core.text.redaction.lookalikes import is_a_product, is_name, is_notation, is_stand_in
from memgraph.core.text.redaction.rule import LABEL
from memgraph.core.text.redaction.shapes import is_made_up, is_mixed, is_random, is_strong
from memgraph.core.text.redaction.talk import is_announced

REDACTED = "[redacted secret]"
PREFIX = "ffffffff"  # of every mark, which sorts it after the other hashes
# A secret that could be nothing else goes wherever it stands. One that is also a word or a number
# goes only from a text that speaks of credentials beside it.
DISTINCT, WORDLIKE = "0", "1"
SHORTEST, LONGEST = 4, 4000
MOST_WORDS = 24  # of a wallet's phrase

Span = tuple[int, int]

_MARK = re.compile(PREFIX + r"([01])([\da-f]{4})([\da-f]{3})([\da-f]{24})")
_A_LABEL = re.compile(rf"(?i){vocabulary.PASSWORD}|{vocabulary.KEY}|{vocabulary.ACCESS}")
_IN_A_WORD = re.compile(r"[A-Za-z\dÀ-ÿ]{2}")


def marks_of(named: Iterable[str], said: Sequence[str]) -> list[str]:
    """Of those that stand in what was said, and could be credentials."""
    talk = "\n".join(said)
    # Rules may have taken a part of it already.
    pieces = {piece.strip() for secret in named for piece in LABEL.split(secret)}
    marks = []
    for piece in sorted(pieces):
        if SHORTEST <= len(piece) <= LONGEST and piece in talk and (kind := _kind(piece, talk)):
            mark = f"{PREFIX}{kind}{len(piece):04x}{_start(piece):03x}{fingerprint(piece)}"
            if Named([mark]).spans(talk):
                marks.append(mark)
    return marks


def _kind(secret: str, talk: str) -> str | None:
    parts = secret.split()
    if len(parts) > 1:
        if any(is_random(part) for part in parts):  # with its scheme, or over several lines
            return DISTINCT if all(map(_is_no_word, parts[1:])) else None
        common = sum(word in ANY.stop_words for word in words(secret))
        is_talk = len(parts) > MOST_WORDS or 2 * common >= len(parts) or _A_LABEL.search(secret)
        return None if is_talk else WORDLIKE
    if "://" in secret:
        return DISTINCT if any(map(is_random, re.split("[/?&=:@]", secret))) else None
    if is_random(secret) or is_strong(secret):
        return DISTINCT
    if re.fullmatch(r"\d\d(?:-\d\d){2,3}", secret):  # a safe's, though it could be a date
        return WORDLIKE
    if is_stand_in(secret) or is_notation(secret) or _A_LABEL.fullmatch(secret):
        return None
    if is_mixed(secret) or is_made_up(secret):
        could_be_a_name = is_name(secret) or is_a_product(secret)
        return WORDLIKE if could_be_a_name and not is_announced(talk, 0, len(talk)) else DISTINCT
    return None if ANY.stop_words.issuperset(words(secret)) else WORDLIKE


def _is_no_word(part: str) -> bool:
    return not part.isalpha() or is_random(part)


def _start(text: str) -> int:
    return crc32(text[:SHORTEST].encode(errors="replace")) & 0xFFF


class Named:
    """Finds the secrets that have those marks, in one pass over a text."""

    def __init__(self, marks: Iterable[str] = ()) -> None:
        self._by_start = defaultdict[int, list[tuple[str, int, str]]](list)
        for mark in marks:
            if parts := _MARK.fullmatch(mark):
                kind, length, start, hashed = parts.groups()
                self._by_start[int(start, 16)].append((kind, int(length, 16), hashed))

    def spans(self, text: str, announced: bool = False) -> list[Span]:
        """In order and apart. With `announced`, the text is known to come from such talk."""
        found = list(self._found(text)) if self._by_start else []
        unlabelled = LABEL.sub(lambda label: " " * len(label[0]), text) if found else text
        meant = {
            text[start:stop]
            for kind, start, stop in found
            if kind == DISTINCT or announced or is_announced(unlabelled, start, stop)
        }
        spans: list[Span] = []
        for _, start, stop in found:
            if text[start:stop] not in meant or unlabelled[start] == " ":
                continue
            if spans and start < spans[-1][1]:
                spans[-1] = spans[-1][0], max(stop, spans[-1][1])
            else:
                spans.append((start, stop))
        return spans

    def without(self, value: Any, announced: bool = False) -> Any:
        """Text, or JSON with text in it."""
        if not self._by_start:
            return value
        if isinstance(value, dict):
            return {key: self.without(item, announced) for key, item in value.items()}
        if isinstance(value, list):
            return [self.without(item, announced) for item in value]
        if not isinstance(value, str):
            return value
        edges = [0, *(edge for span in self.spans(value, announced) for edge in span), len(value)]
        return REDACTED.join(value[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))

    def _found(self, text: str) -> Iterator[tuple[str, int, int]]:
        for start in range(len(text) - SHORTEST + 1):
            candidates = self._by_start.get(_start(text[start : start + SHORTEST]), ())
            for kind, length, hashed in candidates:
                stop = start + length
                if kind == WORDLIKE and any(_cuts_a_word(text, edge) for edge in (start, stop)):
                    continue
                if fingerprint(text[start:stop]) == hashed:
                    yield kind, start, stop


def _cuts_a_word(text: str, edge: int) -> bool:
    return edge > 0 and bool(_IN_A_WORD.match(text, edge - 1))
