"""Runs an example on recorded replies: python -m examples.replay NAME [--requests FOLDER]"""

import argparse
from importlib import import_module
from pathlib import Path

from examples.replay import recording

NOTICE = """\
This runs on the recorded replies of a capable model, so it needs no key.
Only those replies are recorded: everything else is happening now."""


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="a file of examples/ that has main(model), or `tutorial`")
    parser.add_argument("--requests", type=Path, help="write here those that have no recording")
    args = parser.parse_args(arguments)
    package = "examples.replay" if args.name == "tutorial" else "examples"
    model = recording(args.name)
    print(NOTICE, flush=True)
    try:
        import_module(f"{package}.{args.name}").main(model)
    finally:
        if args.requests:
            model.write_unanswered(args.requests)


if __name__ == "__main__":
    main()
