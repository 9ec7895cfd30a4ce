"""Whether a string looks drawn by a machine, or made up by a person to be hard to guess."""

import re

from memgraph.core.language import ANY
from memgraph.core.text.redaction.lookalikes import is_name, is_notation, is_stand_in

SHORTEST_KEY = 16
SHORTEST_PASSWORD = 6
LONGEST_PASSWORD = 100
FEWEST_SIGNS = 6  # different ones, in anything random
RUN_TOGETHER = 18  # letters; a word that long is several

UUID = re.compile(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
_CHANGE_OF_CASE = re.compile("[a-z][A-Z]")
_SYMBOL = re.compile(r"[!@#$%^&*+?~=](?=.*[^\W_])|\d.*[!@#$%^&*+?~]")
# `ThinkPad-X1-Carbon`
_SPELT_OUT = re.compile(r"(?:(?:(?:[A-Z]?[a-z]{2,}+){1,3}+\d{0,4}|[^\W_]{1,3})(?:[-_/]|\Z)){3,}")
# `user.password2`, `get_key(name)`, `keys[0]`
_CODE = re.compile(
    r"[a-z_]+\d?(?:(?:\??\.|->|::)[A-Za-z_]+\d?)+(?:[<>]\d+)?|[A-Za-z_][\w.:]*[(\[][\w.=()\[\]]*"
    r"|[a-z]+\d{0,2}(?:[a-z]{3,})?(?:_[a-z]{2,}\d?)+(?:_\d)?|[a-z]+_\d|(?i:ctrl|alt|cmd)\+.*|(?:password|senha)\d"
)


def is_random(value: str, shortest: int = SHORTEST_KEY) -> bool:
    if len(value) < shortest or len(set(value)) < FEWEST_SIGNS or not value.isascii():
        return False
    has_digits = re.search(r"\d", value) and re.search("[A-Za-z]", value)
    if not (has_digits or len(_CHANGE_OF_CASE.findall(value)) > len(value) / 8):
        return False
    return not (_is_readable(value) or is_name(value) or _SPELT_OUT.fullmatch(value))


def is_mixed(value: str) -> bool:
    """Letters with digits or symbols, as in `Plover42` and `sun&rain`."""
    if not SHORTEST_PASSWORD <= len(value) <= LONGEST_PASSWORD or _is_readable(value):
        return False
    has_more = re.search(r"\d", value) or _SYMBOL.search(value)
    return bool(has_more and re.search(r"[^\W\d_]", value))


def is_strong(value: str) -> bool:
    """It would pass a form's check, which hardly any name or word does."""
    return is_mixed(value) and bool(re.search(r"\d", value) and _SYMBOL.search(value))


def is_made_up(value: str) -> bool:
    """Words that no sentence would join: `purple-otter-canoe`, `PurpleOtterCanoe`."""
    if is_stand_in(value) or re.search("(?i)pass|secret", value):
        return False
    if re.fullmatch(r"[A-Za-z]{3,}(?:-[A-Za-z]{3,}){2,}", value):
        return ANY.stop_words.isdisjoint(value.lower().split("-"))
    return bool(re.fullmatch(rf"(?:[A-Z][a-z]{{2,}}){{3,4}}!*|[a-z]{{{RUN_TOGETHER},}}", value))


def _is_readable(value: str) -> bool:
    return is_stand_in(value) or is_notation(value) or bool(_CODE.fullmatch(value))
