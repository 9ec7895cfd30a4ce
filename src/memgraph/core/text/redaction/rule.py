"""What a rule of redaction is made of."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

NEARBY = 30  # characters
LABEL = re.compile(r"\[redacted [\w ]{1,20}\]")
# A value without quotes. It may hold `&`, `;` or `,`, unless the next field starts there.
BARE = (
    r"(?:[^\s\"'`\\,;&]|[,;&](?=[^\s\"'`\\,;&])(?![\w .-]{1,30}=|\w{1,30}:)){3,200}"
    r"[^\s\"'`\\,;&.:)]"
)


class Rule(NamedTuple):
    kind: str
    label: str
    pattern: re.Pattern[str]  # what goes is its last group, or else all of it
    confirm: Callable[[re.Match[str]], object] = bool
    needs: re.Pattern[str] | None = None  # a word without which the costlier pattern is not tried


def rule(
    label: str, pattern: str, confirm: Callable[[re.Match[str]], object] = bool, needs: str = ""
) -> Rule:
    """One of the kind "secrets"."""
    return Rule(
        "secrets", label, re.compile(pattern), confirm, re.compile(needs) if needs else None
    )


def either(patterns: Iterable[str]) -> str:
    return f"(?:{'|'.join(patterns)})"


def just_before(match: re.Match[str], reach: int = NEARBY) -> str:
    return match.string[max(0, match.start() - reach) : match.start()]


def just_after(match: re.Match[str], reach: int = NEARBY) -> str:
    return match.string[match.end() : match.end() + reach]


def sets_a_variable(match: re.Match[str]) -> bool:
    """As in `DB_PASSWORD=…`, where what follows is a value and not code."""
    return match["label"].isupper() and match["sign"] == "=" and not match["gap"]
