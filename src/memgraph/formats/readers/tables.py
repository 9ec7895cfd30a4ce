"""Transcripts in CSV: a message in each row, under a header that may have a title above it."""

import csv
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from memgraph.core import intake
from memgraph.core.errors import InputError
from memgraph.core.language import ANY, fold, words
from memgraph.formats.opening import LONGEST_LINE
from memgraph.formats.readers.common import Item, Reading, at_time

HEADER_WITHIN = 20  # lines

_JSON_KEY = re.compile(r'[\s\[{]*"[^"]*"\s*:')  # "text": ... would pass for a heading
_ROLES = {**intake.ROLES, **ANY.role_names}


class Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]
    fields: int  # how many of a message's fields it names


def rows(lines: Iterator[str], name: str, reading: Reading) -> Iterator[tuple[int, Item]]:
    """Each with its line. Columns that are not known become metadata."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    top = list(islice(lines, HEADER_WITHIN))
    header_line, delimiter, header, _ = _header(top, name)
    title = [text for text in top[: header_line - 1] if text.strip()]
    reading.skip("lines above the header", len(title))
    reader = csv.reader(chain(top[header_line:], lines), delimiter=delimiter, strict=True)
    line = header_line + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells[len(header) :])):
                raise csv.Error(f"more cells than headings; quote text that holds {delimiter!r}")
            if any(map(str.strip, cells)) and cells != header:  # joined files repeat it
                yield line, _item(header, cells)
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: broken CSV ({error}).") from None


def is_header(line: str) -> bool:
    return bool(_as_headers(line, number=1))


def _as_headers(line: str, number: int) -> list[Header]:
    """The line, as cut by each delimiter with which it names a column for the text."""
    if _JSON_KEY.match(line):
        return []
    headers = []
    for delimiter in ",;\t|":
        cells = next(csv.reader([line], delimiter=delimiter), [])
        fields = set(map(_field, cells)) - {None}
        if "content" in fields:
            headers.append(Header(number, delimiter, cells, len(fields)))
    return headers


def _header(top: list[str], name: str) -> Header:
    """The first line that names the most columns, one of them the text."""
    found = []
    for number, line in enumerate(top, 1):
        found += _as_headers(line, number)
    if not found and any(map(_JSON_KEY.match, top)):
        raise InputError(f"{name} has other text above its JSON. Remove all that is not JSON.")
    if not found:
        raise InputError(
            f"{name} is neither JSON nor CSV with a header, nor a WhatsApp chat. In CSV, one of "
            f"the first {HEADER_WITHIN} lines must name a column 'content', 'text' or 'message'. "
            "Notes are read by `memgraph sync`."
        )
    best = min(found, key=lambda header: (-header.fields, header.line, header.delimiter))
    texts = [cell for cell in best.cells if _field(cell) == "content"]
    if len(texts) > 1:
        raise InputError(
            f"{name}, line {best.line}: which of {texts} is the text? Rename the other."
        )
    return best


@lru_cache(maxsize=256)  # asked of every heading, for every row
def _field(heading: str) -> str | None:
    field = ANY.headings.get("".join(words(heading)))
    return None if field == "type" else field  # that may hold the role, or anything else


def _item(header: list[str], cells: list[str]) -> Item:
    item: Item = {"content": "", "metadata": {}}
    for heading, cell in zip(header, cells, strict=False):
        if not (cell := cell.strip()):
            continue
        if (field := _field(heading)) and not item.get(field):
            item[field] = cell
        else:
            item["metadata"][heading.strip()] = cell
    if "timestamp" in item:
        item["timestamp"] = at_time(item["timestamp"], item.get("time"))
    if when := " ".join(item.pop(part) for part in ("date", "time") if part in item):
        item.setdefault("timestamp", when)
    stated = item.get("role") if "role" in map(_field, header) else _take_role(item)
    item["role"] = _role(stated or "") or stated  # an unknown one is named in the error
    return item


def _take_role(item: Item) -> str:
    """With no column of its own, the role may stand under "speaker", "type" or "tipo"."""
    role = "user"
    if _role(item.get("name", "")):
        role = item.pop("name")
    for heading, cell in list(item["metadata"].items()):
        if ANY.headings.get(heading.lower()) == "type" and _role(cell):
            role = item["metadata"].pop(heading)
    return role


def _role(cell: str) -> str | None:
    return _ROLES.get(fold(cell))
