"""The hook. It exits with 0, and in time, whatever fails: any other status can block its host."""

import json
import os
import sys
import threading
from pathlib import Path

SECONDS = 15  # less than the timeout that `install` gives the host


def main() -> None:
    try:
        from memgraph.apps.claude_code import hooks

        folder = Path(sys.argv[1])
        config = json.loads((folder / "config.json").read_bytes())
        threading.Timer(config.get("seconds", SECONDS), os._exit, [0]).start()
        if reply := hooks.handle(json.loads(sys.stdin.buffer.read()), config, folder):
            print(json.dumps(reply), flush=True)
    except BaseException as error:  # noqa: BLE001
        print(f"memgraph: {type(error).__name__}: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)


main()
