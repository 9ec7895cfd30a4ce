"""LangGraph Studio on any store, without a clone."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from memgraph.apps.cli.common import Setup
from memgraph.core.errors import MemgraphError, needs_extra

GRAPHS = ("ingestion", "extraction", "consolidation", "digest", "retrieval", "turn")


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
