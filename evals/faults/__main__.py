"""The long fault runs: python -m evals.faults"""

import argparse
import tempfile
import uuid
from contextlib import ExitStack
from pathlib import Path

from evals.faults import contention, forks, kills, preload
from evals.support.report import table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--forks", type=int, default=40)
    parser.add_argument("--rounds", type=int, default=20, help="for each of the 32 threads")
    parser.add_argument(
        "--postgres", type=Path, help="run on a server from this folder of programs"
    )
    args = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def new_store() -> object:
            return server.empty_store() if args.postgres else folder / f"{uuid.uuid4()}.db"

        if args.postgres:
            from evals.support.postgres import Server

            server = stack.enter_context(Server(args.postgres))
        print(
            table(["Kills", "Count"], sorted(kills.run(new_store, args.kills).items())), flush=True
        )
        print(table(["Contention", "Count"], contention.run(new_store(), args.rounds).items()))
        print(table(["Forks", "Count"], forks.run(new_store(), args.forks).items()))
        print(table(["gunicorn", "Count"], preload.run(new_store(), 2 * args.forks).items()))


if __name__ == "__main__":
    main()
