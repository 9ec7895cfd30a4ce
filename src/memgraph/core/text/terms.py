"""Text to search terms: folded, stemmed, exact for identifiers, n-grams for unspaced scripts."""

import re
from collections.abc import Collection, Iterator

from memgraph.core.language import ANY, NEUTRAL, Language, exact_words, fold, language_of, words
from memgraph.core.language.neutral import in_another_script
from memgraph.core.language.spelling import is_unspaced
from memgraph.core.language.stemming import stems_by_word

LONGEST_TERM = 128

_SIGN = re.compile(r"[+#%$€£¥<>=]|(?<!\w)-(?=\d)|(?<=\d)[.,:/](?=\d)")
_IDENTIFIER = re.compile(r"(?<![a-z0-9])[a-z0-9]++(?:(?:[-_.:/@]++[a-z0-9]++)+|\+\+|#)")


def essence(text: str) -> list[str]:
    """The words, and the signs that change their meaning: C++ is not C#, nor -5 five."""
    return [*exact_words(text), *_SIGN.findall(fold(text))]


def index_terms(text: str) -> list[str]:
    """The terms under which a text is filed, stemmed in its own language."""
    language = language_of(text)
    stems = [stem for word in _content(text, language) for stem in language.stems(word)]
    return stems + identifiers(text)


def query_terms(text: str) -> list[tuple[str, ...]]:
    """For each word of a query, the terms under which any language would have filed it."""
    groups = [spellings(word) for word in _content(text, language_of(text))]
    return list(dict.fromkeys(groups + [(name,) for name in identifiers(text)]))


def with_stems(
    groups: list[tuple[str, ...]], text: str, labels: Collection[str]
) -> list[tuple[str, ...]]:
    """A query's terms, each also as the languages with those labels would have filed it."""
    stems = stems_by_word(text, labels) if labels else {}
    return [(*group, *(stem for term in group for stem in stems.get(term, ()))) for group in groups]


def possible_terms(text: str) -> frozenset[str]:
    """All that it may be filed under. Telling its language for sure would slow a first recall."""
    foreign = language_of(text) is NEUTRAL or in_another_script(text)
    stems = stems_by_word(text).values() if foreign else ()
    return frozenset(index_terms(text)).union(*stems)


def spellings(word: str) -> tuple[str, ...]:
    """A folded word's stem in each known language, and itself, as any other language files it."""
    return tuple(dict.fromkeys([*ANY.stems(word), word]))


def identifiers(text: str) -> list[str]:
    return [name[:LONGEST_TERM] for name in _IDENTIFIER.findall(fold(text))]


def _content(text: str, language: Language) -> Iterator[str]:
    for word in words(text):
        if is_unspaced(word):
            yield from word
            yield from (word[i : i + 2] for i in range(len(word) - 1))
        elif word not in language.stop_words:
            yield word[:LONGEST_TERM]
