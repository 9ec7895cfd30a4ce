"""Snowball's stems, for the languages that have no file of their own.

A passage is filed under them beside its exact words, and under a label for its language. A query is
too short to show its language, so it is stemmed in each that the user's passages are labelled with.
A passage that is taken for the wrong language is thus still found by its exact words.
"""

from collections.abc import Iterable

from py_rust_stemmers import SnowballStemmer

from memgraph.core.language import NEUTRAL, exact_words, fold
from memgraph.core.language.identifying import candidates
from memgraph.core.language.spelling import is_unspaced

LONGEST_WORD = 64

_NAMES = {
    "ar": "arabic",
    "da": "danish",
    "de": "german",
    "el": "greek",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "ro": "romanian",
    "ru": "russian",
    "sv": "swedish",
    "ta": "tamil",
    "tr": "turkish",
}
_STEMMERS = {f"~{code}": SnowballStemmer(name).stem_word for code, name in _NAMES.items()}
_OWN_FILES = ("en", "pt")

LABELS = tuple(_STEMMERS)


def filed_stems(text: str) -> list[str]:
    """The label of the text's language and its stems, or nothing if it needs none from here."""
    if not (found := _stemmable(text)):
        return []
    # Of a language with no stemmer, the nearest one's is better than none.
    for code, _ in candidates(text):
        if code in _OWN_FILES:
            break
        if (label := f"~{code}") in _STEMMERS:
            return [label, *(_stem(word, label) for word in found)]
    return []


def stems_by_word(text: str, labels: Iterable[str] = LABELS) -> dict[str, list[str]]:
    """For each word, folded, its stems in those languages. It may be a stem as it stands, too."""
    found = {}
    for word in _stemmable(text):
        folded = fold(word)
        found[folded] = [own for label in labels for own in (_stem(word, label), folded + label)]
    return found


def _stemmable(text: str) -> list[str]:
    """With their accents, by which Snowball knows many endings."""
    return [
        word
        for word in exact_words(text)
        if word[0].isalpha()
        and len(word) <= LONGEST_WORD
        and not is_unspaced(word)
        and fold(word) not in NEUTRAL.stop_words
    ]


def _stem(word: str, label: str) -> str:
    return fold(_STEMMERS[label](word)) + label
