"""Commands that install memory into an assistant, which then reaches it through `serve`."""

import os
import re
from types import ModuleType
from typing import Annotated

from typer import Option

from memgraph.apps.cli.common import Setup
from memgraph.apps.cli.flags import MaybeUser, Remove
from memgraph.core.errors import InputError

Url = Annotated[str, Option(help="The server. MEMGRAPH_KEY is its key, if it has keys.")]

LOCAL = "http://127.0.0.1:8377"


def openclaw(
    setup: Setup, user: MaybeUser = None, url: Url = LOCAL, remove: Remove = False
) -> None:
    """Install the plugin into OpenClaw's memory slot."""
    from memgraph.apps.hosts import openclaw

    _run(setup, openclaw, "OpenClaw", user, url, remove)


def hermes(setup: Setup, user: MaybeUser = None, url: Url = LOCAL, remove: Remove = False) -> None:
    """Install the plugin as Hermes Agent's memory provider."""
    from memgraph.apps.hosts import hermes

    _run(setup, hermes, "Hermes", user, url, remove)


def _run(
    setup: Setup, host: ModuleType, name: str, user: str | None, url: str, remove: bool
) -> None:
    if remove:
        changed = host.remove()
        advice = f"Restart {name}." if changed else "It was not installed."
    elif not (user and user.strip()):
        raise InputError("Say whose memory it is, with --user.")
    else:
        url = server_url(url)
        changed = host.install({"url": url, "user": user, "key": os.environ.get("MEMGRAPH_KEY")})
        advice = f"Restart {name}, and keep `memgraph serve` running at {url}."
    lines = [*(f"Changed {path}" for path in changed), advice]
    setup.show({"changed": list(map(str, changed))}, lines)


def server_url(url: str) -> str:
    url = url.rstrip("/")
    if not re.fullmatch(r"https?://[^/\s]+\S*", url):
        raise InputError(f"--url must be like {LOCAL}.")
    return url
