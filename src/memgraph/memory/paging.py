"""Keeps a tool's result within what clients take: Claude Code refuses one of 25,000 tokens."""

from collections.abc import Sequence
from itertools import accumulate, islice
from typing import Any, TypeVar

from pydantic import BaseModel

from memgraph.core.errors import InputError
from memgraph.core.records import Record

# Of JSON, which a client may show twice: as text and as data. Bytes follow tokens in any script.
MOST_BYTES = 16_000
PAGE_BYTES = 12_000
CUT = "This was too long, so texts and lists are cut short. memory_get reads any id page by page."

_STEPS = ((4000, 50), (1000, 20), (300, 12), (300, 3), (300, 1))  # characters, and items
_BULKY = {"sources", "quotes", "metadata", "details", "conflicts_with"}

M = TypeVar("M", bound=BaseModel)


class Page(Record):
    """A record, or one page of a long one."""

    next_offset: int | None = None
    note: str | None = None


def size(data: BaseModel) -> int:
    return len(data.model_dump_json().encode())


def how_many_fit(hits: Sequence[BaseModel]) -> int:
    """Much of a hit is not in the text, so they get more room."""
    return sum(total <= 1.5 * MOST_BYTES for total in accumulate(map(size, hits)))


def page(record: Record, offset: int) -> Page:
    """If the other fields leave no room for a page, they follow the text, as JSON."""
    shown, whole = Page(**dict(record)), record.text
    if not offset and size(shown) <= MOST_BYTES:
        return shown
    if size(shown.model_copy(update={"text": ""})) > MOST_BYTES - PAGE_BYTES:
        whole += "\n" + record.model_dump_json(include=_BULKY, exclude_defaults=True)
        shown = Page(**record.model_dump(exclude=_BULKY))
    if offset >= len(whole):
        raise InputError(f"offset is past the end, which is at {len(whole)}.", "offset")
    shown.text = whole[offset : offset + PAGE_BYTES]
    while size(shown) > MOST_BYTES and len(shown.text) > PAGE_BYTES // 10:
        shown.text = shown.text[: len(shown.text) * 3 // 4]
    end = offset + len(shown.text)
    shown.note = f"Characters {offset} to {end} of {len(whole)}."
    if end < len(whole):
        shown.next_offset = end
        shown.note += f" For the next page, call memory_get with offset={end}."
    return shown


def abridged(data: M) -> M:
    """The same object if it fits, and else a copy with shorter texts and lists."""
    shown = data
    for characters, items in _STEPS:
        if size(shown) <= MOST_BYTES:
            break
        shown = _cut(data, characters, items)
    return shown


def _cut(value: Any, characters: int, items: int) -> Any:
    def cut(inner: Any) -> Any:
        return _cut(inner, characters, items)

    if isinstance(value, BaseModel):
        return value.model_copy(update={name: cut(own) for name, own in value})
    if isinstance(value, dict):
        return {cut(name): cut(own) for name, own in islice(value.items(), items)}
    if isinstance(value, list):
        return list(map(cut, value[:items]))
    if isinstance(value, str) and len(value) > characters:
        return f"{value[:characters]} [cut: {len(value) - characters} more characters]"
    return value
