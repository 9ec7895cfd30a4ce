"""Conditions on JSON values, in the language of LangGraph's stores, with `$in`."""

import operator
from decimal import Decimal
from typing import Any

_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
OPERATORS = ("$eq", "$ne", *_ORDERS, "$in")


def check(condition: Any) -> None:
    """Raise `ValueError` for a badly formed condition, even if nothing is held against it."""
    if not _is_comparison(condition):
        for part in _parts(condition):
            check(part)
        return
    for name, bound in condition.items():
        if name not in OPERATORS:
            raise ValueError(f"Unknown filter operator {name!r:.60}. Use {', '.join(OPERATORS)}")
        if name == "$in" and not isinstance(bound, list | tuple):
            raise ValueError("$in takes a list")
        if name in _ORDERS and not isinstance(bound, int | float | str):
            raise ValueError(f"{name} takes a number or a string")


def meets(value: Any, condition: Any) -> bool:
    """A plain value must be equal. A dict names the keys that matter, or else operators."""
    if isinstance(condition, list | tuple):
        same_length = isinstance(value, list) and len(value) == len(condition)
        return same_length and all(map(meets, value, condition))
    if not isinstance(condition, dict):
        return bool(value == condition)
    if _is_comparison(condition):
        return all(_compares(value, name, bound) for name, bound in condition.items())
    return isinstance(value, dict) and all(
        meets(value.get(name), part) for name, part in condition.items()
    )


def has_operator(condition: Any) -> bool:
    """At any depth."""
    return _is_comparison(condition) or any(map(has_operator, _parts(condition)))


def named_values(condition: Any) -> list[Any]:
    """The values that a condition on one plain value mentions."""
    if not _is_comparison(condition):
        return [condition]
    listed = list(condition.get("$in", ()))
    return listed + [bound for name, bound in condition.items() if name != "$in"]


def _is_comparison(condition: Any) -> bool:
    return isinstance(condition, dict) and any(str(name).startswith("$") for name in condition)


def _parts(condition: Any) -> list[Any]:
    if isinstance(condition, dict):
        return list(condition.values())
    return list(condition) if isinstance(condition, list | tuple) else []


def _compares(value: Any, name: str, bound: Any) -> bool:
    if name == "$eq":
        return bool(value == bound)
    if name == "$ne":
        return bool(value != bound)
    if name == "$in":
        return value in bound
    try:
        return bool(_ORDERS[name](_number(value), _number(bound)))
    except (TypeError, ArithmeticError):  # ISO dates are in order as text
        both_text = isinstance(value, str) and isinstance(bound, str)
        return both_text and bool(_ORDERS[name](value, bound))


def _number(value: Any) -> Decimal:
    """A number, or a text that spells one, with every digit. A float would round past 2**53."""
    if isinstance(value, float) and not value.is_integer():
        return Decimal(str(value))  # as it is written, so that 0.1 is as great as "0.1"
    if isinstance(value, int | float | str):
        return Decimal(value)
    raise TypeError("not a number")
