"""What every reader is given, and what it gives back."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from memgraph.core.errors import InputError
from memgraph.core.settings import MAX_TEXT
from memgraph.formats.claude_code import Branches
from memgraph.formats.json_stream import Route
from memgraph.formats.readers.speakers import Speakers

Item = dict[str, Any]  # a message as `add` takes it, or with "memory" a fact

CLOCK = re.compile(r"\d\d?:\d\d")

# What several readers pass over, as the report names it.
MEDIA = "images and other media"
NOTICES = "notices of the app"
OF_THE_CLIENT = "entries of tools, of other agents or of the client"
OTHER_BRANCHES = "messages that were edited or retried"
REASONING = "steps of reasoning"
TOOL_USE = "tool calls and results"
UNREADABLE = "messages that could not be read"


class Found(NamedTuple):
    item: Item
    route: Route = ()  # the way to it within a JSON value, for naming its line
    group: str = ""  # tells apart the conversations of a file that gives them no ids
    own_session: bool = False  # its group is a session even if the file has no other


Placed = tuple[int, Found]  # with its line


@dataclass
class Reading:
    """The reading of one file, or of all the files in one zip."""

    speakers: Speakers
    skipped: Counter[str] = field(default_factory=Counter)
    kind: str | None = None  # of the file at hand, where its start tells
    # Of each session of Claude Code.
    branches: dict[str, Branches] = field(default_factory=lambda: defaultdict(Branches))
    _groups: int = 0

    def next_group(self) -> int:
        self._groups += 1
        return self._groups

    def skip(self, what: str, count: int = 1) -> None:
        if count:
            self.skipped[what] += count

    @contextmanager
    def one_message(self) -> Iterator[None]:
        """Nobody can be asked to mend another program's export, so an odd message is counted."""
        try:
            yield
        except (InputError, AttributeError, LookupError, TypeError, ValueError, OverflowError):
            self.skip(UNREADABLE)


def step(value: Item, key: str) -> int:
    """The step of a route that leads to a key's value."""
    position = [own.strip().lower() for own in value].index(key)
    return 2 * position + 1  # keys and values both count


def in_parts(message: Item) -> Iterator[Found]:
    """A long message as several. Nobody can be asked to shorten a paste in a vendor's export."""
    text = message["content"]
    yield Found(message | {"content": text[:MAX_TEXT]})
    for start in range(MAX_TEXT, len(text), MAX_TEXT):
        id = f"{message['id']}:{start}" if message.get("id") else None
        yield Found(message | {"id": id, "content": text[start : start + MAX_TEXT]})


def placed(line: int, message: Item) -> Iterator[Placed]:
    return ((line, part) for part in in_parts(message))


def text_of(content: str | list[str | Item], reading: Reading) -> str:
    """Of a string or of blocks, in which the others are counted."""
    said = []
    for block in [content] if isinstance(content, str) else content:
        if isinstance(block, str):
            said.append(block)
        elif block["type"].endswith("text"):
            said.append(block["text"])
        elif "think" in block["type"]:
            reading.skip(REASONING)
        else:
            reading.skip(TOOL_USE if "tool" in block["type"] else MEDIA)
    return "\n".join(said)


def quoted(text: str) -> str:
    """As lines that extraction takes for somebody else's words."""
    return "> " + text.replace("\n", "\n> ")


def at_time(day: Any, time: Any) -> Any:
    """A day, with the time that stands in another field, unless it has a time of its own."""
    is_bare = isinstance(day, str) and day and not (day.isdigit() or CLOCK.search(day))
    return f"{day} {time}" if is_bare and CLOCK.match(str(time)) else day
