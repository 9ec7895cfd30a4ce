"""Files as streams of text.

Only Unicode is read, since its forms can be told apart for certain. A code page takes a guess,
and a wrong one would be stored as what someone said, so such a file is refused.
"""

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


def decoded(file: Any) -> TextIO:
    """UTF-8, UTF-16 or UTF-32, with or without a byte order mark, and with any line ending."""
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]))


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
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        raise InputError(
            f"{name} is not {error.encoding.upper()} text, near "
            f"{near.decode(error.encoding, 'replace')!r}. "
            'Save it as UTF-8, which in Excel is "CSV UTF-8".'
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
