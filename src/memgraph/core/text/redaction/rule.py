"""What a rule of redaction is made of."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

NEARBY = 30  # characters


class Rule(NamedTuple):
    kind: str
    label: str
    pattern: re.Pattern[str]  # what goes is its last group, or else all of it
    confirm: Callable[[re.Match[str]], object] = bool


def either(patterns: Iterable[str]) -> str:
    return f"(?:{'|'.join(patterns)})"


def just_before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - NEARBY) : match.start()]


def sets_a_variable(match: re.Match[str]) -> bool:
    """As in `DB_PASSWORD=…`, where what follows is a value and not code."""
    return match["label"].isupper() and match["sign"] == "=" and not match["gap"]
