"""The key that `memgraph serve` makes for whoever runs it, and how their programs find it.

Each store's key lasts, in `~/.memgraph/keys`. A copy is in `~/.memgraph/ports` only while its
server runs, so that it is not sent to whatever takes the port next. The plugins read that too.

Hooks import this, so it needs only the standard library.
"""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from memgraph.core import files
from memgraph.core.errors import InputError

if TYPE_CHECKING:
    from memgraph.memory import Memory

THIS_MACHINE = ("127.0.0.1", "localhost", "::1")


def of_store(memory: "Memory") -> str:
    """The secret of this account's key. One is made if there is none, or if it was revoked."""
    keys, folder = memory.keys, _folder("keys")
    for key in keys.list():
        if keys.ring.verify(secret := _read(folder / key.id)):
            return secret
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):  # asked first, or each start would leave a key behind
        raise InputError(
            f"Cannot keep a key in {folder}. Set HOME to a folder that can be written, "
            "or make a key with `memgraph key create`."
        )
    key, secret = keys.create(name=keys.ring.OWNERS)
    _write(folder / key.id, secret)
    return secret


def offer(port: int, secret: str) -> None:
    _write(_folder("ports") / str(port), secret)


def withdraw(port: int) -> None:
    with suppress(OSError):
        (_folder("ports") / str(port)).unlink()


def is_local(url: str) -> bool:
    return urlsplit(url).hostname in THIS_MACHINE


def headers(url: str, key: str | None = None) -> dict[str, str]:
    """With the given key, or else with that of this account's server at that address."""
    if not key and is_local(url):
        key = _read(_folder("ports") / str(urlsplit(url).port or 80))
    return {"Authorization": f"Bearer {key}"} if key else {}


def _folder(name: str) -> Path:
    return Path(os.path.expanduser("~"), ".memgraph", name)  # noqa: PTH111 - this never raises


def _read(path: Path) -> str:
    try:
        return path.read_text("ascii").strip()
    except (OSError, ValueError):
        return ""


def _write(path: Path, secret: str) -> None:
    with files.creating(path, replace=True) as draft:
        draft.write_text(secret, "ascii")


if __name__ == "__main__":  # Claude Code's `headersHelper`; users' settings name this module
    print(json.dumps(headers(sys.argv[1])))
