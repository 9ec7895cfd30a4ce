"""Writes wait on disk until the server has them, so they outlast an outage and a restart."""

import json
import logging
import os
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

from .server import Server, ServerError

logger = logging.getLogger(__name__)

FOLDER = Path(__file__).with_name("unsent")
BAD_INPUT = (413, 422)  # sending these again cannot help
ONLY_THAT_WRITE = (403, 500)  # it is kept, and holds up no other
RETRY_SECONDS = 30

# A gateway has a provider for each conversation, and they share the folder.
_sending = threading.Lock()
_retrying = threading.Lock()


def put(server: Server, names: list[str], body: dict[str, Any]) -> None:
    """Make each of these calls with that body, now or later."""
    moment = time.time_ns()
    for place, name in enumerate(names):
        write = {"user": server.user, "name": name, "body": {"scope": server.scope} | body}
        try:
            FOLDER.mkdir(mode=0o700, exist_ok=True)
            keep(FOLDER / f"{moment}-{os.getpid()}-{threading.get_ident()}-{place}.json", write)
        except OSError:  # the disk is full or read-only
            server.call(name, **body)
    if not _send(server):
        catch_up(server, RETRY_SECONDS)


def catch_up(server: Server, after: float = 0) -> None:
    """Keep trying in the background, until nothing waits."""

    def keep_trying() -> None:
        try:
            time.sleep(after)
            while not _send(server, logging.DEBUG):
                time.sleep(RETRY_SECONDS)
        finally:
            _retrying.release()

    if any(FOLDER.glob("*.json")) and _retrying.acquire(blocking=False):
        threading.Thread(target=keep_trying, daemon=True).start()


def keep(path: Path, content: object) -> None:
    """Whole or not at all, and readable by its owner alone."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        json.dump(content, draft)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)


def _send(server: Server, outage_level: int = logging.WARNING) -> bool:
    """Oldest first. False if the server is out of reach."""
    with _sending:
        for path in sorted(FOLDER.glob("*.json")):
            try:
                write = json.loads(path.read_bytes())
                server.of(write["user"]).call(write["name"], **write["body"])
            except (OSError, ValueError):  # another process has sent it
                continue
            except ServerError as error:
                is_outage = error.status not in (*BAD_INPUT, *ONLY_THAT_WRITE)
                level = outage_level if is_outage else logging.WARNING
                logger.log(level, "memgraph could not store the turn: %s", error)
                if is_outage:
                    return False
                if error.status in ONLY_THAT_WRITE:
                    continue
            path.unlink(missing_ok=True)
    return True
