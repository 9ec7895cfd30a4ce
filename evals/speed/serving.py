"""The server's throughput, and the prompt hook's time: python -m evals.speed.serving"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

import numpy as np

from evals.quality.retrieval.subject import Memgraph
from evals.speed.measuring import seconds
from evals.support.corpora import locomo
from evals.support.report import table
from evals.support.server import Served, at_home, serving
from memgraph import Memory

CLIENTS = 16
ROUNDS = 3

Asked = list[tuple[str, str]]


def over_http(served: Served, asked: Asked) -> int:
    """One client on one connection. It counts its errors."""
    server, errors = HTTPConnection(served.url.removeprefix("http://")), 0
    headers = {"Content-Type": "application/json", **served.headers}
    for user, query in asked:
        body = json.dumps({"query": query})
        server.request("POST", f"/v1/recall?user_id={user}", body, headers)
        errors += "context" not in json.load(server.getresponse())
    return errors


def throughput(memory: Memory, served: Served, asked: Asked) -> str:
    def in_process(own: Asked) -> int:
        return sum(memory.recall(query, user_id=user).trace.degraded for user, query in own)

    def run(client: Callable[[Asked], int], count: int) -> None:
        with ThreadPoolExecutor(count) as pool:
            errors.append(sum(pool.map(client, [asked[n::count] for n in range(count)])))

    errors: list[int] = []
    ways = {
        "in process, one thread": partial(run, in_process, 1),
        f"in process, {CLIENTS} threads": partial(run, in_process, CLIENTS),
        f"the server, {CLIENTS} clients": partial(run, partial(over_http, served), CLIENTS),
    }
    spent = [[seconds(way) for way in ways.values()] for _ in range(ROUNDS + 1)]
    rates = len(asked) / np.median(spent[1:], axis=0)  # the first round warms up
    rows = [
        [name, round(rate), f"{rate / max(rates[:2]):.2f}", sum(errors[n :: len(ways)])]
        for n, (name, rate) in enumerate(zip(ways, rates, strict=True))
    ]
    return table(["Recall", "a second", "of the best in process", "errors"], rows)


def hook(folder: Path, served: Served, user: str, query: str) -> str:
    (folder / "config.json").write_text(json.dumps({"user": user, "url": served.url}))
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": query})
    commands = [
        ["memgraph", "recall", query, "--user", user, "--store", folder / "memory.db"],
        ["memgraph.claude_code", folder],
    ]

    def run(command: list[str]) -> None:
        if "<memory" not in subprocess.check_output(
            [sys.executable, "-m", *command], input=event, text=True, env=at_home(served.home)
        ):
            raise SystemExit(f"{command[0]} recalled nothing.")

    cold, quick = np.median(
        [[seconds(partial(run, c)) for c in commands] for _ in range(5)], axis=0
    )
    row = [f"{cold:.2f}", f"{quick:.2f}", f"{quick / cold:.2f}"]
    return table(["Cold `memgraph recall`, s", "Prompt hook, s", "Ratio"], [row])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="locomo10.json; downloaded if not given")
    talks = locomo.load(parser.parse_args().data)[:3]
    asked = [(talk.id, question.text) for talk in talks for question in talk.scored]
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory(store := Path(folder, "memory.db"), background=False) as memory,
    ):
        for talk in talks:
            Memgraph(memory).ingest(talk)
        with serving(store, "--rate", 10**6) as served:
            print(throughput(memory, served, asked))
            print(hook(Path(folder), served, *asked[0]))


if __name__ == "__main__":
    main()
