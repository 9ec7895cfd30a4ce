"""Anthropic's prompt cache, as its documents describe it, for requests to the Messages API."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

LOOKBACK = 20  # blocks before a breakpoint, at which an earlier entry is still found
CHARACTERS_PER_TOKEN = 4


class Block(NamedTuple):
    role: str
    body: dict[str, Any]
    is_breakpoint: bool

    @property
    def tokens(self) -> int:
        return len(self.body.get("text") or json.dumps(self.body)) // CHARACTERS_PER_TOKEN


def blocks(request: Mapping[str, Any]) -> list[Block]:
    """In the order in which the model reads them."""
    parts = [("tools", request.get("tools", [])), ("system", request.get("system", []))]
    parts += [(message["role"], message["content"]) for message in request["messages"]]
    found = [block for role, content in parts for block in _blocks(role, content)]
    if request.get("cache_control"):  # which stands for a breakpoint on the last block
        found[-1] = found[-1]._replace(is_breakpoint=True)
    return found


def _blocks(role: str, content: Any) -> Iterator[Block]:
    for own in [{"type": "text", "text": content}] if isinstance(content, str) else content:
        body = {name: value for name, value in own.items() if name != "cache_control"}
        yield Block(role, body, "cache_control" in own)


def prefixes(prompt: list[Block]) -> list[str]:
    """A hash of the prompt's first block, of its first two, and so on."""
    state, found = hashlib.sha256(), []
    for block in prompt:
        state.update(json.dumps([block.role, block.body], sort_keys=True).encode())
        found.append(state.hexdigest())
    return found


class Cache:
    """Entries are written only at breakpoints, and here they never expire."""

    def __init__(self, shortest: int = 0) -> None:
        self._shortest = shortest  # in tokens, of a prefix that is cached at all
        self._entries: set[str] = set()

    def read(self, prompt: list[Block]) -> int:
        """Serve a request, and return how many of its blocks came from the cache."""
        hashes = prefixes(prompt)
        marked = [place for place, block in enumerate(prompt) if block.is_breakpoint]
        tried = {place - back for place in marked for back in range(min(LOOKBACK, place + 1))}
        read = max((place + 1 for place in tried if hashes[place] in self._entries), default=0)
        for place in marked:
            if tokens(prompt[: place + 1]) >= self._shortest:
                self._entries.add(hashes[place])
        return read


def tokens(prompt: list[Block]) -> int:
    return sum(block.tokens for block in prompt)
