"""The `memgraph` command. Commands import the library when they run, so that help is instant."""

import io
import logging
import sys

from memgraph.cli import chat, files, operate, read, serving, write
from memgraph.cli.common import App, complain
from memgraph.errors import MemgraphError

app = App(
    help="Long-term memory for AI agents.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    files.ingest,
    files.sync,
    write.remember,
    write.correct,
    write.undo,
    write.expire,
    write.forget,
    write.maintain,
    write.restore,
    read.recall,
    read.ask,
    read.list_,
    read.related,
    read.history,
    read.profile,
    read.upcoming,
    read.skills,
    chat.chat,
    files.export,
    files.import_,
    files.backup,
    serving.serve,
    serving.mcp,
    serving.claude_code,
    operate.status,
    operate.flush,
    operate.worker,
    operate.reindex,
    operate.doctor,
):
    app.add(command)

keys = App(help="Keys to the server.", no_args_is_help=True)
keys.add(serving.create)
keys.add(serving.list_)
keys.add(serving.revoke)
app.add_typer(keys, name="key")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal that is not UTF-8
    logging.basicConfig(format="warning: %(message)s")
    try:
        app()
    except MemgraphError as error:
        complain(f"error: {error}")
        sys.exit(1)
