"""Finding words in a text: an exact phrase, or the subject of a request in any inflection."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, Protocol

import regex

from memgraph.core.forgetting.selection import Span, apart
from memgraph.core.language import Language, fold, language_of, words
from memgraph.core.language.spelling import LETTER, WORD, is_unspaced
from memgraph.core.text.passages import passages, sentence_spans

ROOT = 5  # letters that two forms of a word have in common, such as "asthma" and "asthmatic"
KEPT_BY_STEMMERS = 3  # letters at the start of a word

_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_is_letter = regex.compile(LETTER, regex.V1).match


class Wording(Protocol):
    words: list[str]  # folded

    def is_in(self, text: str) -> bool: ...

    def spans(self, text: str) -> list[Span]:
        """The sentences that hold it."""


class Phrase:
    """These whole words in this order, however they were typed, or escaped in a tool's JSON."""

    def __init__(self, text: str) -> None:
        self._text = _plain(text)
        self.words = words(self._text)
        # A script without spaces has no edges to look for. JSON's "\n" ends in a letter.
        start = rf"(?:(?<!{LETTER})|(?<=\\[nrt]))" if _is_letter(self._text[:1]) else ""
        end = rf"(?!{LETTER})" if _is_letter(self._text[-1:]) else ""
        self._pattern = regex.compile(f"{start}{regex.escape(self._text)}{end}", regex.V1)

    def is_in(self, text: str) -> bool:
        plain = _plain(text)
        return bool(self._text and self._text in plain and self._pattern.search(plain))

    def spans(self, text: str) -> list[Span]:
        found: list[Span] = []
        runs = [sentences(text)]
        # A full stop or a line break may stand within it, as in "Dr. Rao".
        for width in range(1, len(self._text.split()) + len(self.words) + 1):
            runs = [run for run in runs if run and self.is_in(text[run[0][0] : run[-1][1]])]
            runs = [rest for run in runs for rest in self._take(text, run, width, found)]
        return sorted(found + [(run[0][0], run[-1][1]) for run in runs if self._is_over(text, run)])

    def _take(
        self, text: str, run: list[Span], width: int, found: list[Span]
    ) -> Iterator[list[Span]]:
        """Add to `found` each so many sentences that hold it, and give the runs between those."""
        first = place = 0
        while place + width <= len(run):
            start, stop = run[place][0], run[place + width - 1][1]
            if self.is_in(text[start:stop]):
                found.append((start, stop))
                yield run[first:place]
                first = place = place + width
            else:
                place += 1
        yield run[first:]

    def _is_over(self, text: str, run: list[Span]) -> bool:
        return bool(run) and self.is_in(text[run[0][0] : run[-1][1]])


class Subject:
    """All the telling words of what a user asked to be forgotten, in any order and inflection."""

    def __init__(self, text: str, request: str) -> None:
        every = words(text)
        self.words = [word for word in every if word not in language_of(text).stop_words] or every
        # A name has no other forms: "Marco" is not "marcar".
        self._names = {fold(word) for word in WORD.findall(request)[1:] if word[0].isupper()}

    def is_in(self, text: str) -> bool:
        return bool(self.spans(text))

    def spans(self, text: str) -> list[Span]:
        plain = _plain(text)
        if not self.words or not all(word[:KEPT_BY_STEMMERS] in plain for word in self.words):
            return []
        language, wanted = language_of(text), set(self.words)
        held = {span: self._held(text[slice(*span)], language) for span in sentences(text)}
        found = [span for span, own in held.items() if own == wanted]
        # "My sister called. She is getting a divorce."
        for passage in passages(text):
            near = {span: own for span, own in held.items() if own and not apart(span, passage)}
            if wanted not in near.values() and wanted == set().union(*near.values()):
                found += near
        return sorted(set(found))

    def _held(self, sentence: str, language: Language) -> set[str]:
        plain = re.sub(r"\\[nrt]", " ", _plain(sentence))
        said = set(words(plain))
        stems = {stem for word in said for stem in language.stems(word)}

        def is_there(word: str) -> bool:
            if is_unspaced(word):
                return word in plain
            inflected = word not in self._names and not stems.isdisjoint(language.stems(word))
            return word in said or inflected

        return set(filter(is_there, self.words))


def has_forms_of(wording: Wording, text: str) -> bool:
    """Whether the text has a word with the same root for each word of it."""
    roots = {word[:ROOT] for word in words(text)}
    return all(word[:ROOT] in roots for word in wording.words)


def sentences(text: str) -> list[Span]:
    """Where each one stands, without the space around it."""
    return [span for whole in sentence_spans(text) if (span := trimmed(text, whole))]


def trimmed(text: str, span: Span) -> Span | None:
    piece = text[slice(*span)]
    start = span[1] - len(piece.lstrip())
    return (start, start + len(piece.strip())) if piece.strip() else None


def holds(wording: Wording, *values: object) -> bool:
    return any(map(wording.is_in, strings(values)))


def strings(value: object) -> Iterator[str]:
    """Every plain value within it, as text."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from strings(item)
    elif value is not None:
        yield str(value)


def keys_in(value: object) -> list[str]:
    """The keys of every dict in it, at any depth."""
    if isinstance(value, dict):
        return [*value, *keys_in(list(value.values()))]
    if isinstance(value, list):
        return list(chain.from_iterable(map(keys_in, value)))
    return []


def without_keys(wording: Wording, value: Any) -> Any:
    """A copy that lacks every entry whose key holds the words."""
    if isinstance(value, dict):
        return {k: without_keys(wording, own) for k, own in value.items() if not wording.is_in(k)}
    if isinstance(value, list):
        return [without_keys(wording, item) for item in value]
    return value


def _plain(text: str) -> str:
    """Without JSON's escapes, and with one spelling of case, accents, quotes and spaces."""
    text = re.sub(r"(?:\\u[0-9a-fA-F]{4})+", lambda match: json.loads(f'"{match[0]}"'), text)
    return " ".join(fold(text).translate(_STRAIGHT_QUOTES).split())
