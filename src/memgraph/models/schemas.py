"""A reply's JSON schema, rewritten to keep within what a provider documents that it takes."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from typing import Any

Schema = dict[str, Any]

# Marks a part that may go as JSON in a string, where its own shape is more than a provider takes.
# Its value is the turn at which it gives way. The first to do so are the application's own types.
AS_TEXT = "x-as-text"
OWN_TYPES, LAST_RESORT = 1, 2

_TEXT = {"type": "string", "description": "The JSON object for this field, written as a string."}
_NULL = {"type": "null"}
_KEYWORDS = {"type", "enum", "title", "description", "properties", "required", "items", "anyOf"}
_BOUNDS = {"minItems", "maxItems", "minimum", "maximum"}
_FORMATS = ("date", "time", "date-time")


@dataclass(frozen=True)
class Dialect:
    """The most of each thing that one request's schema may have."""

    optional: float = inf  # properties that a reply may leave out
    unions: float = inf
    properties: float = inf
    depth: float = inf  # of objects in objects
    choices: float = inf  # in all enums
    letters: float = inf  # of names and choices
    bounds: bool = False  # it takes limits on lists and numbers


class _InexpressibleError(Exception):
    """It has a recursion, a tuple, an open object or a value of any type."""


@dataclass
class _Omissible:
    """A property for which a reply may have nothing."""

    parent: Schema
    name: str
    has_an_empty: bool  # `[]` or `false` says as much as leaving it out
    lists_around: int  # the more there are, the more often a reply would have to spell it out


def fitted(schema: Schema, dialect: Dialect) -> list[Schema]:
    """Its forms that keep to the dialect, the most exact first. What they omit is checked later."""
    forms = []
    for as_text in (0, OWN_TYPES, LAST_RESORT):
        with suppress(_InexpressibleError):
            form = _inlined(schema, schema.get("$defs", {}), dialect, as_text, ())
            _share_out(list(_omissible(form)), dialect)
            if _keeps_to(form := unmarked(form), dialect) and form not in forms:
                forms.append(form)
    return forms


def unmarked(schema: Schema) -> Schema:
    bare: Schema = json.loads(
        json.dumps(schema), object_hook=lambda node: {k: node[k] for k in node if k != AS_TEXT}
    )
    return bare


def from_text(value: Any) -> Any:
    """The value of a part that is marked `AS_TEXT`, whichever way it came."""
    if isinstance(value, str):
        with suppress(ValueError):
            return json.loads(value, strict=False) if value.strip() else None
    return value


def _inlined(
    node: Schema, named: Schema, dialect: Dialect, as_text: int, within: tuple[str, ...]
) -> Schema:
    """A copy with closed objects, no references, and only the keywords that all providers know."""
    if node.get(AS_TEXT, inf) <= as_text:
        return dict(_TEXT)
    if name := node.get("$ref", "").rpartition("/")[2]:
        if name in within:
            raise _InexpressibleError
        beside = {key: value for key, value in node.items() if key != "$ref"}
        return _inlined(named[name] | beside, named, dialect, as_text, (*within, name))

    def inner(own: Schema) -> Schema:
        return _inlined(own, named, dialect, as_text, within)

    kept = {AS_TEXT, *_KEYWORDS, *(_BOUNDS if dialect.bounds else ())}
    new = {key: value for key, value in node.items() if key in kept}
    if node.get("format") in _FORMATS:
        new["format"] = node["format"]
    if "const" in node:
        new["enum"] = [node["const"]]
    if options := node.get("anyOf") or node.get("oneOf"):
        new["anyOf"] = [inner(own) for own in options]
    elif node.get("type") == "array" and "prefixItems" not in node:
        new["items"] = inner(node.get("items", {}))
    elif "properties" in node:
        new["properties"] = {name: inner(own) for name, own in node["properties"].items()}
        new |= {"required": list(node.get("required", ())), "additionalProperties": False}
    elif node.get("type") in (None, "array", "object"):
        raise _InexpressibleError
    return new


def _omissible(node: Schema, lists: int = 0, built_in: bool = True) -> Iterator[_Omissible]:
    """Each such property. On the way, every null goes that says no more than leaving it out."""
    built_in = built_in and node.get(AS_TEXT) != OWN_TYPES
    for name, own in node.get("properties", {}).items():
        is_optional = name not in node["required"]
        if is_optional or built_in:  # a required field of ours is nullable only for slips
            own = node["properties"][name] = _without_null(own)
        if is_optional:
            # In an application's record, an empty value would overwrite the stored one.
            has_an_empty = built_in and own.get("type") in ("array", "boolean")
            yield _Omissible(node, name, has_an_empty and not own.get("minItems"), lists)
    for own in _children(node):
        yield from _omissible(own, lists + ("items" in node), built_in)


def _without_null(node: Schema) -> Schema:
    if _NULL not in node.get("anyOf", ()):
        return node
    options = [own for own in node["anyOf"] if own != _NULL]
    beside = {key: value for key, value in node.items() if key != "anyOf"}
    return beside | (options[0] if len(options) == 1 else {"anyOf": options})


def _share_out(omissible: list[_Omissible], dialect: Dialect) -> None:
    """Leave optional as many as may be. The rest are required, with a way to say "nothing"."""
    omissible.sort(key=lambda own: (not own.has_an_empty, own.lists_around))
    for own in omissible[: int(max(0, len(omissible) - dialect.optional))]:
        properties = own.parent["properties"]
        required = {*own.parent["required"], own.name}
        own.parent["required"] = [name for name in properties if name in required]
        if not own.has_an_empty:  # a model that may not leave out a date would make one up
            value = properties[own.name]
            properties[own.name] = {"anyOf": [*value.get("anyOf", [value]), _NULL]}


def _keeps_to(schema: Schema, dialect: Dialect) -> bool:
    nodes = list(_nodes(schema))
    names = [name for node in nodes for name in node.get("properties", ())]
    choices = [str(choice) for node in nodes for choice in node.get("enum", ())]
    return (
        sum("anyOf" in node for node in nodes) <= dialect.unions
        and len(names) <= dialect.properties
        and len(choices) <= dialect.choices
        and sum(map(len, names + choices)) <= dialect.letters
        and _depth(schema) <= dialect.depth
    )


def _depth(node: Schema) -> int:
    return ("properties" in node) + max(map(_depth, _children(node)), default=0)


def _nodes(node: Schema) -> Iterator[Schema]:
    yield node
    for own in _children(node):
        yield from _nodes(own)


def _children(node: Schema) -> list[Schema]:
    items = [node["items"]] if "items" in node else []
    return [*node.get("properties", {}).values(), *node.get("anyOf", ()), *items]
