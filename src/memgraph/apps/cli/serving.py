"""Commands that serve memory to other programs."""

import json
import logging
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from memgraph.apps.cli.common import Setup, needing_extra
from memgraph.apps.cli.flags import Pinned, Scope
from memgraph.core.errors import MemgraphError, needs_extra

MIB = 2**20
GRAPHS = ("ingestion", "extraction", "consolidation", "digest", "retrieval", "turn")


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
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 8377,
    user: Pinned = None,
    allow_host: Annotated[
        list[str] | None, Option(help="A name that the server goes by; may be repeated.")
    ] = None,
    max_body: Annotated[int, Option(min=1, help="Bytes in one request.")] = 10 * MIB,
    rate: Annotated[int, Option(min=1, help="Requests a minute, for each key.")] = 6000,
    no_key: Annotated[
        bool, Option("--no-key", help="Let in every account on this machine.")
    ] = False,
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
    options = Options(setup.tenant, user, hosts, max_body=max_body, rate=rate, keyless=no_key)
    with suppress(KeyboardInterrupt):
        web.serve(lambda: setup.open(create=True, background=None), host, port, options)


def studio(
    setup: Setup,
    port: Annotated[int, Option(min=1, max=65535, help="Of the graphs' server.")] = 2024,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Open the graphs in LangGraph Studio. A run there stores nothing unless asked."""
    if not find_spec("langgraph_api"):
        raise MemgraphError(needs_extra("studio"))
    setup.open().close()  # a wrong setup fails here, and not inside Studio
    graphs = {name: f"memgraph.apps.studio:{name}" for name in GRAPHS}
    command = [sys.executable, "-m", "langgraph_cli", "dev", "--no-reload", "--port", str(port)]
    if no_browser:
        command.append("--no-browser")
    environment = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", **os.environ, **setup.environment()}
    # The server keeps its runs, and the memories in them, beside its configuration.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "langgraph.json").write_text(
            json.dumps({"dependencies": ["."], "graphs": graphs})
        )
        with subprocess.Popen(command, cwd=folder, env=environment) as server:
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: server.terminate())
    if server.returncode > 0:  # below 0 it was ended by a signal, which is how it is meant to end
        raise Exit(1)
