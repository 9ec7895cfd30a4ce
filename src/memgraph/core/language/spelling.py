"""Words in any script, whatever their language."""

import re
import unicodedata

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
WORD = regex.compile(rf"[{_UNSPACED}]+|{LETTER}+|\p{{So}}", regex.V1)
_ASCII_WORD = re.compile("[a-z0-9]+")  # the same for ASCII text, and several times quicker
# Marks are optional in these scripts only; in Devanagari or Thai they spell the word.
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\p{Arabic}\p{Hebrew}])\p{Mn}+")

is_unspaced = regex.compile(rf"[{_UNSPACED}]").match


def fold(text: str) -> str:
    """Drop case and accents, as a search does."""
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare)


def words(text: str) -> list[str]:
    """Every word of the text, folded, in order."""
    return _split(fold(text))


def exact_words(text: str) -> list[str]:
    """The same with their accents, which tell an "avô" from an "avó"."""
    return _split(unicodedata.normalize("NFKC", text).casefold())


def _split(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else WORD).findall(text)
