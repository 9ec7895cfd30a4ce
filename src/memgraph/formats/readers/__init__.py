"""One reader for each format that `ingest` knows, and the choice among them."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple, TextIO

from memgraph.core.errors import InputError
from memgraph.formats import opening, recognising, zips
from memgraph.formats.json_stream import LONGEST_VALUE, JsonStream
from memgraph.formats.readers import codex, dialects, gemini, openclaw, tables, whatsapp
from memgraph.formats.readers.common import Found, Reading

START = 1 << 16  # characters by which a file is recognised
# Logs in which a later entry tells what becomes of an earlier one.
_LOGS = {
    recognising.CODEX: codex.read,
    recognising.GEMINI: gemini.read,
    recognising.OPENCLAW: openclaw.read,
}


class Located(NamedTuple):
    name: str  # of the file, with its kind
    line: Callable[[], int]  # costly to find within JSON, and needed only for an error
    found: Found


def read(path: Path, reading: Reading) -> Iterator[Located]:
    """Every message and memory in a file, or in the files of a zip."""
    if path.is_file() and openclaw.is_its_database(path):
        reading.kind = recognising.OPENCLAW
        for line, found in openclaw.read_database(path, reading):
            yield Located(f"{path}, read as {reading.kind}", _known(line), found)
        return
    for name, binary in zips.files(path, reading.skip):
        with opening.reading(name):
            signature = binary.peek(recognising.SIGNATURE)
            if not (is_takeout := recognising.is_takeout_page(name, signature)):
                recognising.refuse_unreadable(signature, name)
            file = opening.decoded(binary)
            start = file.read(START)
        if is_takeout:
            reading.kind, reader = recognising.GEMINI, _takeout_page
        elif recognising.is_json(start):
            reading.kind, reader = recognising.json_kind(start), _json
        elif _is_whatsapp(start):
            reading.kind, reader = recognising.WHATSAPP, _whatsapp
        else:
            reading.kind, reader = None, _table
        name = f"{name}, read as {reading.kind}" if reading.kind else name
        with opening.reading(name):
            yield from reader(file, name, start, reading)


def _is_whatsapp(start: str) -> bool:
    """A row of a table may start with a time too, but only below a header."""
    for line in start.split("\n", tables.HEADER_WITHIN)[: tables.HEADER_WITHIN]:
        if whatsapp.heading(line):
            return True
        if tables.is_header(line):
            return False
    return False


def _json(file: TextIO, name: str, start: str, reading: Reading) -> Iterator[Located]:
    stream = JsonStream(file, name, start)
    # Logs, which a crash may cut in mid-line.
    if reading.kind in (recognising.CLAUDE_CODE, recognising.CODEX, recognising.OPENCLAW):
        stream.on_broken_line = partial(reading.skip, "broken lines")
    if read_log := _LOGS.get(reading.kind or ""):
        yield from (Located(name, _known(line), found) for line, found in read_log(stream, reading))
        return
    for value in stream:
        with opening.locating(name, value.line):
            group = f"{name}/{value.list_number}"
            inside = list(dialects.read(value.data, reading, group))
        for found in inside:
            yield Located(name, partial(value.line, found.route), found)


def _takeout_page(file: TextIO, name: str, start: str, reading: Reading) -> Iterator[Located]:
    page = start + file.read(LONGEST_VALUE)
    if file.read(1):
        raise InputError(f"{name} is too long. In Takeout, export My Activity as JSON.")
    for line, found in gemini.read_page(page, reading):
        yield Located(name, _known(line), found)


def _whatsapp(file: TextIO, name: str, start: str, reading: Reading) -> Iterator[Located]:
    for line, found in whatsapp.read(opening.lines(file, name, start), name, reading):
        yield Located(name, _known(line), found)


def _table(file: TextIO, name: str, start: str, reading: Reading) -> Iterator[Located]:
    for line, item in tables.rows(opening.lines(file, name, start), name, reading):
        yield Located(name, _known(line), Found(reading.speakers.cast(item)))


def _known(line: int) -> Callable[[], int]:
    return lambda: line
