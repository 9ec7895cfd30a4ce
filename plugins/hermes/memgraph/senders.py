"""Whose memory a conversation uses. Each sender has their own, and the owner's is `--user`'s."""

import json
import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from .outbox import keep

logger = logging.getLogger(__name__)

FOUND = Path(__file__).with_name("owners.json")


def user_of(context: dict[str, Any], user: str, owners: list[str]) -> str:
    """Only Hermes's gateway names a sender. Without one, it is the person at the terminal."""
    platform = context.get("platform", "unknown")
    ids = filter(None, [context.get("user_id"), context.get("user_id_alt")])
    names = [_named(platform, id) for id in ids]
    if not names:
        return user
    known = [_named(*owner.split(":", 1)) for owner in owners] or _found(platform)
    if any(name in known for name in names):
        return user
    logger.info(
        "memgraph keeps a separate memory for %s. If that is you, run: "
        "memgraph hermes --user %s --owner %s",
        *(names[0], user, names[0]),
    )
    return f"{user}/{names[0]}"


def _found(platform: str) -> list[str]:
    """The only sender whom Hermes allows is its owner, and stays so when others are let in."""
    found: dict[str, str] = {}
    with suppress(OSError, ValueError):
        found = json.loads(FOUND.read_bytes())
    allowed = os.environ.get(f"{platform.upper()}_ALLOWED_USERS", "").replace(",", " ").split()
    if platform not in found and len(allowed) == 1 and allowed != ["*"]:
        found[platform] = _named(platform, allowed[0])
        with suppress(OSError):
            keep(FOUND, found)
    return list(found.values())


def _named(platform: str, id: object) -> str:
    """A phone number is written in several ways."""
    return f"{platform}:{str(id).removeprefix('+').removesuffix('@s.whatsapp.net')}"
