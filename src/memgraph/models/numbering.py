"""A model refers to what it was shown by small numbers, which it copies better than ids."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def by_number(shown: Sequence[T], number: int | None) -> T | None:
    """What has that number, counting from 1. A number that was not shown names nothing."""
    if number is None or not 1 <= number <= len(shown):
        return None
    return shown[number - 1]


def cited_first(shown: Sequence[T], number: int | None) -> list[T]:
    """Where to look for a quote: in what it cites, and then, since numbers slip, in the rest."""
    cited = by_number(shown, number)
    rest = [other for other in shown if other is not cited]
    return rest if cited is None else [cited, *rest]
