"""JSON and JSON Lines of any length, a value at a time, with line numbers."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TextIO

from memgraph.core.errors import InputError

CHUNK = 1 << 20  # characters read at a time
LONGEST_VALUE = 1 << 27  # characters of one conversation
DEEPEST_LIST = 8
LOOKAHEAD = 100  # characters held before a value is looked at: enough to match `_WRAPPER`
LONGEST_TOKEN = 16  # an error this near the end of what is held may be a number or escape cut short

Route = tuple[int, ...]  # positions within nested values; in an object, keys and values both count

_BLANK = re.compile(r"[\s\ufeff\x1a]*")
_SEPARATOR = re.compile(r"[\s,:]*")
# ShareGPT's "conversations" are the turns of one, and are read together with its id.
_WRAPPER = re.compile(
    r'\{\s*"(?:results|memories|conversations)"\s*:\s*(?=\[(?!\s*\{\s*"(?:from|value)"))'
)
_decode = json.JSONDecoder().raw_decode


class Value(NamedTuple):
    data: Any
    text: str
    first_line: int
    list_number: int  # of the list that it is in, counted through the file; 0 outside any

    def line(self, route: Route = ()) -> int:
        """The line of a value inside this one, found by stepping over those before it."""
        at = 0
        for position in route:
            at = _skip(_BLANK, self.text, at + 1)
            for _ in range(position):
                _, end = _decode(self.text, at)
                at = _skip(_SEPARATOR, self.text, end)
        return self.first_line + self.text.count("\n", 0, at)


class JsonStream:
    """Lists, at the top or as an object's "results" or "conversations", are read item by item."""

    def __init__(self, file: TextIO, name: str, start: str = "") -> None:
        self._file, self._name = file, name
        self._text = start  # what is held of the file
        self._at, self._line = 0, 1  # the place in `_text`, and that place's line in the file
        self._lists = 0  # how many have begun
        self.on_broken_line: Callable[[], None] | None = None  # if set, such a line is passed over

    def __iter__(self) -> Iterator[Value]:
        while self._peek():
            line = self._line
            try:
                yield from self._item(0, 0)
            except InputError:
                if not (self.on_broken_line and self._text.startswith('{"', self._at)):
                    raise
                self.on_broken_line()
                self._line = line
                self._pass_line()

    def _item(self, depth: int, list_number: int) -> Iterator[Value]:
        if self._peek() == "[":
            yield from self._list(depth + 1)
        elif depth == 0 and (wrapper := _WRAPPER.match(self._text, self._at)):
            self._advance(wrapper.end())
            yield from self._list(1)
            if self._expect(",}") == ",":  # the other keys, as an object of their own
                self._text, self._at = '{"results":[],' + self._text[self._at :], 0
                yield self._value(self._lists)
        else:
            yield self._value(list_number)

    def _list(self, depth: int) -> Iterator[Value]:
        if depth > DEEPEST_LIST:
            raise self._fault("a value is too deep")
        self._expect("[")
        self._lists += 1
        number = self._lists
        while self._peek() != "]":
            yield from self._item(depth, number)
            if self._expect(",]") == "]":
                return
        self._expect("]")

    def _pass_line(self) -> None:
        while (end := self._text.find("\n", self._at)) < 0:
            self._at = len(self._text)
            if not self._read():
                return
        self._advance(end)

    def _value(self, list_number: int) -> Value:
        while True:
            try:
                data, end = _decode(self._text, self._at)
            except json.JSONDecodeError as error:
                near_the_end = error.pos > len(self._text) - LONGEST_TOKEN
                if (near_the_end or error.msg.startswith("Unterminated")) and self._read():
                    continue
                read = self._text[self._at : error.pos]
                if read.startswith('{"'):
                    # A line that was cut short is only noticed on the next; name the one at fault.
                    read = read.rstrip()
                self._line += read.count("\n")
                raise self._fault(f"broken JSON ({error.msg})") from None
            except (RecursionError, ValueError):
                raise self._fault("a value is too deep or too long") from None
            value = Value(data, self._text[self._at : end], self._line, list_number)
            self._advance(end)
            return value

    def _expect(self, signs: str) -> str:
        if not (sign := self._peek()) or sign not in signs:
            raise self._fault(f"broken JSON (expecting {' or '.join(map(repr, signs))})")
        self._at += 1
        return sign

    def _peek(self) -> str:
        """The next character that is not blank; empty at the end of the file."""
        while True:
            self._advance(_skip(_BLANK, self._text, self._at))
            if len(self._text) - self._at > LOOKAHEAD or not self._read():
                return self._text[self._at : self._at + 1]

    def _advance(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _read(self) -> bool:
        """Hold more, if there is more. Doubling keeps the retries on a long value linear in all."""
        if (held := len(self._text) - self._at) > LONGEST_VALUE:
            raise self._fault(f"one value is longer than the limit of {LONGEST_VALUE:,} characters")
        if more := self._file.read(max(CHUNK, held)):
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _fault(self, message: str) -> InputError:
        return InputError(f"{self._name}, line {self._line}: {message}.")


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at
