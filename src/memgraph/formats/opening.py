"""Files as streams of text, however they were saved."""

import codecs
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, TextIO

from memgraph.errors import InputError

MOST_EXPANSION = 200  # a chat shrinks by about ten times
MOST_UNZIPPED = 16 << 30

_CONVERSATIONS = re.compile(r"conversations[-_\d]*\.json")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Western text has an accent here and there. A run of them is some other script's code page."""
    assert isinstance(error, UnicodeDecodeError)
    if re.match(rb"[\xa1-\xff]{5}", error.object[error.start : error.start + 5]):
        raise error
    return error.object[error.start : error.end].decode("cp1252"), error.end


codecs.register_error("memgraph.cp1252", _as_windows_1252)


def texts(path: Path) -> Iterator[tuple[str, TextIO]]:
    """The file, or the conversations in a zip, each with a name for error messages."""
    with reading(path), path.open("rb") as file:
        if file.peek(4)[:4] != b"PK\3\4":
            yield str(path), decoded(file)
            return
        with zipfile.ZipFile(file) as archive:
            for member in _members(archive, path):
                yield f"{path} ({member.filename})", decoded(archive.open(member))


def decoded(file: Any) -> TextIO:
    """UTF-8, UTF-16 or Windows-1252, with any line ending."""
    encoding = json.detect_encoding(file.peek(4)[:4])
    errors = "memgraph.cp1252" if encoding.startswith("utf-8") else "strict"
    return io.TextIOWrapper(file, encoding, errors)


@contextmanager
def reading(name: object) -> Iterator[None]:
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


def _members(archive: zipfile.ZipFile, path: Path) -> list[zipfile.ZipInfo]:
    files = [m for m in archive.infolist() if not m.is_dir() and "__MACOSX" not in m.filename]
    named = [m for m in files if _CONVERSATIONS.fullmatch(PurePosixPath(m.filename).name)]
    if not named and len(files) != 1:
        raise InputError(f"{path} holds no conversations.json. Unzip it, and name the transcript.")
    members = sorted(named or files, key=lambda member: member.filename)
    if any(member.flag_bits & 1 for member in members):
        raise InputError(f"{path} is encrypted. Unzip it first.")
    # `zipfile` reads no more than the declared size, so this can be checked before reading.
    size = sum(member.file_size for member in members)
    if size > min(MOST_UNZIPPED, max(1 << 20, MOST_EXPANSION * path.stat().st_size)):
        raise InputError(
            f"{path} unzips to {size:,} bytes. The limits are {MOST_EXPANSION} times the zip's "
            f"size, and {MOST_UNZIPPED >> 30} GiB. If it is sound, unzip it first."
        )
    return members
