"""Commands that install memory into an assistant."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

from typer import Option

from memgraph.apps.cli.common import Setup, needing_extra
from memgraph.apps.cli.flags import MaybeUser, Remove
from memgraph.core.errors import InputError

Url = Annotated[str, Option(help="The server. Unless it is your own, set MEMGRAPH_KEY to its key.")]

LOCAL = "http://127.0.0.1:8377"


@dataclass
class Plugin:
    """The flags of both plugins' commands."""

    user: MaybeUser = None
    url: Url = LOCAL
    owner: Annotated[
        list[str] | None,
        Option(help="A sender who is that user, as telegram:123; may be repeated."),
    ] = None
    scope: Annotated[str | None, Option(help="The scope that the assistant works in.")] = None
    remove: Remove = False

    def settings(self) -> dict[str, Any]:
        """Owners and a scope from an earlier install stay, unless others are given."""
        if not (self.user and self.user.strip()):
            raise InputError("Say whose memory it is, with --user.")
        if not all(re.fullmatch(r"[\w-]+:\S+", sender) for sender in self.owner or ()):
            raise InputError("--owner must be a channel and an id, such as telegram:123.")
        key = os.environ.get("MEMGRAPH_KEY")
        settings: dict[str, Any] = {"url": server_url(self.url), "user": self.user, "key": key}
        if self.owner:
            settings["owners"] = self.owner
        if self.scope is not None:
            settings["scope"] = self.scope or None
        return settings


def openclaw(setup: Setup, plugin: Plugin) -> None:
    """Install the plugin into OpenClaw's memory slot."""
    from memgraph.apps.hosts import openclaw

    _run(setup, openclaw, "OpenClaw", plugin)


def hermes(setup: Setup, plugin: Plugin) -> None:
    """Install the plugin as Hermes Agent's memory provider."""
    from memgraph.apps.hosts import hermes

    _run(setup, hermes, "Hermes", plugin)


def _run(setup: Setup, host: ModuleType, name: str, plugin: Plugin) -> None:
    if plugin.remove:
        changed = host.remove()
        advice = f"Restart {name}." if changed else "It was not installed."
    else:
        changed = host.install(settings := plugin.settings())
        advice = f"Restart {name}, and keep `memgraph serve` running at {settings['url']}."
    lines = [*(f"Changed {path}" for path in changed), advice]
    setup.show({"changed": list(map(str, changed))}, lines)


def claude_code(
    setup: Setup,
    user: MaybeUser = None,
    url: Annotated[str | None, Option(help="Use this server, and not the store.")] = None,
    remove: Remove = False,
) -> None:
    """Install the hooks and the MCP server into Claude Code, for all projects."""
    from memgraph.apps.claude_code.install import http_server, install

    if remove:
        changed = install(None, None)
    elif not user:
        raise InputError("Say whose memory it is, with --user.")
    elif url:
        url, key = server_url(url), os.environ.get("MEMGRAPH_KEY")
        changed = install({"user": user, "url": url, "key": key}, http_server(url, user, key))
    else:
        changed = _install_on_store(setup, user)
    setup.show({"changed": list(map(str, changed))}, (f"Wrote {path}" for path in changed))


def _install_on_store(setup: Setup, user: str) -> list[Path]:
    from memgraph.apps.claude_code.install import install, stdio_server

    # Whatever is wrong must show now, and not inside the host.
    with needing_extra("mcp"):
        import memgraph.apps.mcp  # noqa: F401
    setup.open(create=True).close()

    # A hook must be quick, so it leaves the chat model to the MCP server.
    switched_off: dict[str, None] = {"model": None}
    if setup.reranker == "model":
        switched_off["reranker"] = None
    environment = setup.environment()
    hooks = {"user": user, "environment": environment, "memory": switched_off}
    return install(hooks, stdio_server(user, environment))


def server_url(url: str) -> str:
    url = url.rstrip("/")
    if not re.fullmatch(r"https?://[^/\s]+\S*", url):
        raise InputError(f"--url must be like {LOCAL}.")
    return url
