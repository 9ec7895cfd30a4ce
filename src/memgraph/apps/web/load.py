"""What keeps one request, or one caller's many, from costing everyone else."""

import asyncio
import re
from itertools import islice
from weakref import WeakValueDictionary

MOST_VALUES = 200_000  # in a body. Once parsed, each takes up to 100 times its two or three bytes
LANE_WIDTH = 40  # requests that run at once; the others wait, and hold no thread

_VALUE = re.compile(rb'(?s)"(?:[^"\\]++|\\.)*+"?|[\[{]|[^\s,:"\[\]{}]++')
# Where one route serves both quick calls and those for the chat model.
_FOR_THE_MODEL = re.compile(
    rb'"mode"\s*:\s*"(?:auto|agentic)"|"name"\s*:\s*"memory_(?:add_|correct)'
)


def has_more_values(json: bytes, most: int) -> bool:
    """Counts names and values, without building any."""
    return len(json) > most and any(islice(_VALUE.finditer(json), most, None))


class Lanes:
    """A request waits only behind those of its own tenant and kind."""

    def __init__(self) -> None:
        self._in_use = WeakValueDictionary[tuple[str | None, str, bool], asyncio.Semaphore]()

    def of(self, tenant: str | None, route: str, body: bytes = b"") -> asyncio.Semaphore:
        kind = tenant, route, bool(_FOR_THE_MODEL.search(body))
        return self._in_use.setdefault(kind, asyncio.Semaphore(LANE_WIDTH))
