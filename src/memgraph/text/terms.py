"""Text to search terms: folded, stemmed, exact for identifiers, n-grams for unspaced scripts."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex
from py_rust_stemmers import SnowballStemmer

from memgraph.text.lexicon import ENGLISH_STOP, IRREGULAR, OTHER_LANGUAGES, PORTUGUESE_STOP

LONGEST_TERM = 128

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
_WORD = regex.compile(rf"[{_UNSPACED}]+|{_LETTER}+|\p{{So}}", regex.V1)
_ASCII_WORD = re.compile("[a-z0-9]+")  # the same for ASCII text, and several times quicker
_SIGN = re.compile(r"[+#%$€£¥<>=]|(?<!\w)-(?=\d)|(?<=\d)[.,:/](?=\d)")
_IS_UNSPACED = regex.compile(rf"[{_UNSPACED}]").match
_IDENTIFIER = re.compile(r"(?<![a-z0-9])[a-z0-9]++(?:(?:[-_.:/@]++[a-z0-9]++)+|\+\+|#)")
# Marks are optional in these scripts only; in Devanagari or Thai they spell the word.
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\p{Arabic}\p{Hebrew}])\p{Mn}+")
_PLURALS = (("oes", "ao"), ("aes", "ao"), ("ns", "m"), ("ais", "al"), ("eis", "el"), ("s", ""))

_english = SnowballStemmer("english").stem_word
_portuguese = SnowballStemmer("portuguese").stem_word


def fold(text: str) -> str:
    """Drop case and accents."""
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare)


def words(text: str) -> list[str]:
    """Every word of the text, folded, in order."""
    folded = fold(text)
    return (_ASCII_WORD if folded.isascii() else _WORD).findall(folded)


def essence(text: str) -> list[str]:
    """The words, and the signs that change their meaning: C++ is not C#, nor -5 five."""
    folded = fold(text)
    return [*words(folded), *_SIGN.findall(folded)]


def portuguese_lead(found: list[str]) -> int:
    """Above zero for Portuguese, below for English, zero when the words do not tell."""
    return sum((word in PORTUGUESE_STOP) - (word in ENGLISH_STOP) for word in found)


def language(found: list[str]) -> str | None:
    """Its name in itself, only where the words leave little doubt."""
    lead = portuguese_lead(found)
    if abs(lead) < max(1, len(found) / 8) or not OTHER_LANGUAGES.isdisjoint(found):
        return None
    return "português" if lead > 0 else "English"


def index_terms(text: str) -> list[str]:
    """The terms under which a text is filed, stemmed in its own language."""
    found = words(text)
    lead = portuguese_lead(found)
    language = slice(None) if lead == 0 else slice(-1, None) if lead > 0 else slice(1)
    stems = [stem for word in _content(found, lead) for stem in _stems(word)[language]]
    return stems + identifiers(text)


def query_terms(text: str) -> list[tuple[str, ...]]:
    """For each word of a query, the terms under which any language would have filed it."""
    found = words(text)
    groups = [_stems(word) for word in _content(found, portuguese_lead(found))]
    return list(dict.fromkeys(groups + [(name,) for name in identifiers(text)]))


def _content(found: list[str], lead: int) -> Iterator[str]:
    for word in found:
        if _IS_UNSPACED(word):
            yield from word
            yield from (word[i : i + 2] for i in range(len(word) - 1))
        elif not ((lead <= 0 and word in ENGLISH_STOP) or (lead >= 0 and word in PORTUGUESE_STOP)):
            yield word[:LONGEST_TERM]


def identifiers(text: str) -> list[str]:
    return [name[:LONGEST_TERM] for name in _IDENTIFIER.findall(fold(text))]


@lru_cache(maxsize=50_000)
def _stems(word: str) -> tuple[str, ...]:
    """The English stem, then the Portuguese one, marked so that "care" never meets "car"."""
    if not (word.isascii() and word.isalpha()):
        return (word,)
    return _english(IRREGULAR.get(word, word)), _portuguese(_singular(word)) + "~"


def _singular(word: str) -> str:
    """Snowball knows these endings by their accents, which folding has removed."""
    for plural, singular in _PLURALS:
        if word.endswith(plural) and len(word) > max(3, len(plural)):
            word = word.removesuffix(plural) + singular
            break
    return word[:-3] + "ção" if word.endswith("cao") else word
