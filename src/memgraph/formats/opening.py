"""Files as streams of text, however they were saved.

The standard library does the decoding: `json.detect_encoding` tells the forms of Unicode apart, and
a byte that is not UTF-8 is read as Windows-1252. Libraries that guess an encoding (chardet,
charset-normalizer, Beautiful Soup, ftfy) choose one for a whole file, from a sample or with all of
it in memory, and so misread a log that two programs have written to.
"""

import codecs
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, TextIO

from memgraph.core.errors import InputError
from memgraph.core.settings import MAX_TEXT

LONGEST_LINE = 4 * MAX_TEXT  # a message of the greatest length, with its quoting and other cells
END_OF_FILE = "\x1a"  # as old Windows programs mark it

# Western text has an accent here and there. A run of them is some other script's code page.
_ANOTHER_SCRIPT = re.compile(rb"[\xa1-\xff]{5}")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    if _ANOTHER_SCRIPT.match(error.object, error.start):
        raise error
    return error.object[error.start : error.end].decode("cp1252"), error.end


codecs.register_error("memgraph.cp1252", _as_windows_1252)


def decoded(file: Any) -> TextIO:
    """UTF-8, UTF-16, UTF-32 or Windows-1252, with any line ending."""
    encoding = json.detect_encoding(file.peek(4)[:4])
    errors = "memgraph.cp1252" if encoding.startswith("utf-8") else "strict"
    return io.TextIOWrapper(file, encoding, errors)


def lines(file: TextIO, name: str, start: str) -> Iterator[str]:
    """The lines of a file whose `start` has already been read."""
    first = re.findall(r"[^\n]*\n|[^\n]+", start + file.readline(LONGEST_LINE))
    rest = iter(lambda: file.readline(LONGEST_LINE), "")
    for number, line in enumerate(chain(first, rest), 1):
        if len(line) >= LONGEST_LINE:
            raise InputError(f"{name}, line {number}: longer than {LONGEST_LINE:,} characters.")
        # Files that were joined have these marks in the middle.
        yield line.replace(END_OF_FILE, "").removeprefix("\ufeff")


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Report any failure to read the file as an `InputError` that names it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from None
    except UnicodeDecodeError:
        raise InputError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8."
        ) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(f"Cannot unzip {name}: {error}. Download it again.") from None


@contextmanager
def locating(name: str, line: Callable[[], int]) -> Iterator[None]:
    """Name the place of any fault in a value."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}, line {line()}: {error}") from None
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        raise InputError(
            f"{name}, line {line()}: a field is missing, or has the wrong type ({error!s:.100})."
        ) from None
