"""The `memgraph` command. Commands import the library when they run, so that help is instant."""

import atexit
import gc
import io
import logging
import sys
from typing import Annotated, Any

from typer import Exit, Option

from memgraph import __version__
from memgraph.apps.cli import chat, files, hosts, keys, operate, read, search, serving, write
from memgraph.apps.cli.common import complain
from memgraph.apps.cli.wiring import App
from memgraph.core.errors import MemgraphError

# Objects made between two searches for cycles. Python's default spends a tenth of a short command
# on searching what its imports made, none of which is garbage.
_COLLECT_AFTER = 50_000

# By the heading under which --help lists them.
_COMMANDS: dict[str, list[Any]] = {
    "Store": [write.add, write.remember, files.ingest, files.sync, chat.chat],
    "Search": [search.recall, search.ask, read.related, read.briefing, read.for_turn],
    "Inspect": [
        read.users,
        read.scopes,
        read.list_,
        read.get,
        read.history,
        read.explain,
        read.profile,
        read.upcoming,
        read.skills,
    ],
    "Change": [
        write.correct,
        write.end,
        write.undo,
        write.pin,
        write.expire,
        write.set_timezone,
        write.forget,
        write.maintain,
        write.restore,
    ],
    "Move": [files.export, files.import_, files.backup],
    "Serve": [serving.serve, serving.mcp, serving.studio],
    "Install": [hosts.claude_code, hosts.openclaw, hosts.hermes],
    "Operate": [
        operate.status,
        operate.flush,
        operate.reextract,
        operate.worker,
        operate.reindex,
        operate.doctor,
    ],
}

app = App(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for panel, commands in _COMMANDS.items():
    for command in commands:
        app.add(command, panel)

key = App(help="Keys to the server.", no_args_is_help=True)
key.add(keys.show)
key.add(keys.link)
key.add(keys.create)
key.add(keys.list_)
key.add(keys.revoke)
app.add_typer(key, name="key", rich_help_panel="Serve")


@app.callback(invoke_without_command=True)
def root(version: Annotated[bool, Option("--version", help="Show the version.")] = False) -> None:
    """Long-term memory for AI agents."""
    if version:
        print(f"memgraph {__version__}")
        raise Exit


def main() -> None:
    gc.set_threshold(_COLLECT_AFTER)
    atexit.register(gc.freeze)  # each command closes its store, so no search is needed at exit
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal that is not UTF-8
    logging.basicConfig(format="warning: %(message)s")
    try:
        app()
    except MemgraphError as error:
        complain(f"error: {error}")
        sys.exit(1)
