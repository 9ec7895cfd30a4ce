"""The `memgraph` command. Commands import the library when they run, so that help is instant."""

import logging
import sys

from memgraph.cli import operate, read, write
from memgraph.cli.common import App, complain
from memgraph.errors import MemgraphError

app = App(
    help="Long-term memory for AI agents.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    write.ingest,
    write.remember,
    read.recall,
    read.list_,
    read.related,
    operate.status,
    operate.flush,
    operate.reindex,
    operate.doctor,
):
    app.add(command)


def main() -> None:
    logging.basicConfig(format="warning: %(message)s")
    try:
        app()
    except MemgraphError as error:
        complain(f"error: {error}")
        sys.exit(1)
