"""Commands that serve memory to other programs."""

import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from memgraph.apps.cli.common import Setup, needing_extra
from memgraph.apps.cli.flags import MaybeUser, Pinned, Remove, Scope
from memgraph.apps.cli.hosts import server_url
from memgraph.core.errors import InputError

MIB = 2**20


def mcp(
    setup: Setup,
    user: Pinned = None,
    scope: Scope = None,
    scope_from_folder: Annotated[
        bool, Option("--scope-from-folder", help="The scope is the repository that it runs in.")
    ] = False,
) -> None:
    """Serve MCP tools on standard input and output."""
    with needing_extra("mcp"):
        from memgraph.apps.callers import Caller
        from memgraph.apps.claude_code.project import scope_of
        from memgraph.apps.mcp import build

    if scope_from_folder and not scope:
        scope = scope_of(".")
    with setup.open(create=True, background=None) as memory:
        build(Caller(memory, user, scope or None)).run()


def serve(
    setup: Setup,
    host: Annotated[str, Option(help="Anything but loopback needs keys.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 8377,
    user: Pinned = None,
    allow_host: Annotated[
        list[str] | None, Option(help="A name that the server goes by; may be repeated.")
    ] = None,
    max_body: Annotated[int, Option(min=1, help="Bytes in one request.")] = 10 * MIB,
    rate: Annotated[int, Option(min=1, help="Requests a minute, for each key.")] = 6000,
) -> None:
    """Serve the memory hub, the HTTP interface under /v1, and MCP under /mcp."""
    with needing_extra("server"):
        from memgraph.apps import web
        from memgraph.apps.web.access import Options

    # A line for each request, without the "warning:" that the command puts before other logs.
    log = logging.getLogger("memgraph.web")
    log.setLevel(logging.INFO)
    log.addHandler(logging.StreamHandler())
    log.propagate = False
    hosts = [host, *(allow_host or ())]
    options = Options(tenant=setup.tenant, user_id=user, hosts=hosts, max_body=max_body, rate=rate)
    with suppress(KeyboardInterrupt):
        web.serve(lambda: setup.open(create=True, background=None), host, port, options)


def claude_code(
    setup: Setup,
    user: MaybeUser = None,
    url: Annotated[
        str | None, Option(help="Use this server, with MEMGRAPH_KEY, and not the store.")
    ] = None,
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
