"""The server under load, on loopback and on Linux: python -m evals.speed.load"""

import json
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from typing import Any

import httpx

from evals.speed.measuring import seconds
from evals.support.report import table
from evals.support.server import Served, serving
from memgraph import Memory

WAITING = 100
SAMPLES = 100
MOST_SECONDS = 120  # that the model keeps a call waiting
MB = 1e6


@contextmanager
def slow_model(answer: threading.Event, arrived: list[float]) -> Iterator[dict[str, str]]:
    """Yields the environment of a server whose model answers only once `answer` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            arrived.append(time.monotonic())
            answer.wait(MOST_SECONDS)
            self.send_error(400)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{model.server_port}"
        try:
            yield os.environ | {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "none"}
        finally:
            model.shutdown()


def client(served: Served) -> httpx.Client:
    return httpx.Client(
        base_url=served.url,
        headers={"Content-Type": "application/json", **served.headers},
        params={"user_id": "ana"},
        timeout=MOST_SECONDS,
        limits=httpx.Limits(max_connections=None),
    )


def beside_a_slow_model(store: Path) -> str:
    with Memory(store, background=False) as memory:
        for tenant in (memory, other := memory.for_tenant("other")):
            tenant.add([f"Hive {n} gave {n % 9} jars of honey." for n in range(200)], user_id="ana")
            tenant.flush()
        theirs = {"Authorization": f"Bearer {other.keys.create()[1]}"}
    answer, arrived = threading.Event(), list[float]()
    with (
        slow_model(answer, arrived) as env,
        serving(store, "--model", "openai:m", env=env | {"MEMGRAPH_BACKGROUND": "false"}) as served,
        client(served) as http,
        client(served) as asking,
        ThreadPoolExecutor(WAITING) as pool,
    ):
        recall = partial(http.post, "/v1/recall", json={"query": "How much honey?"})
        probes = {
            "/health": partial(http.get, "/health"),
            "Another tenant's recall": partial(recall, headers=theirs),
            "The same tenant's recall": recall,
        }

        def milliseconds(probe: partial[httpx.Response]) -> float:
            times = [seconds(lambda: probe().raise_for_status()) for _ in range(SAMPLES)]
            return 1000 * median(times)

        idle = list(map(milliseconds, probes.values()))
        ask = partial(asking.post, "/v1/ask", json={"question": "How much honey?"})
        asked = [pool.submit(ask) for _ in range(WAITING)]
        while not any(call.done() for call in asked):
            if arrived and time.monotonic() > arrived[-1] + 3:  # all that will reach it have
                break
            time.sleep(0.1)
        busy = list(map(milliseconds, probes.values()))
        still = sum(not call.done() for call in asked)
        answer.set()
    rows = [
        [name, f"{before:.1f}", f"{during:.1f}", f"{during / before:.2f}"]
        for name, before, during in zip(probes, idle, busy, strict=True)
    ]
    return table([f"With {still} calls waiting", "idle ms", "busy ms", "ratio"], rows)


def costly() -> dict[str, tuple[str, Any]]:
    """By name: a route and a body, at the limits or past them."""
    pots = [f"Pot {n}" for n in range(10_000)]
    long = [f"{n} " + "I fired a pot today. " * 9000 for n in range(50)]
    return {
        "200,000 numbers as messages": ("add", {"messages": [1] * 200_000}),
        "3 million empty objects": ("add", {"messages": [{}] * 3_000_000}),
        "190,000 empty objects": ("add", {"messages": [{"content": [{}] * 190_000}]}),
        "95,000 unknown arguments": ("add", dict.fromkeys(map(str, range(95_000)), 1)),
        "10,000 short messages": ("add", {"messages": pots}),
        "A thread of 10,000": ("for_turn", {"messages": pots}),
        "50 long messages": ("add", {"messages": long}),
        "300 share 60 KB of text": (
            "add",
            {"messages": pots[:300], "metadata": {"a": "pot " * 15_000 + "🏺"}},
        ),
        "300 share 15,000 values": (
            "add",
            {"messages": pots[:300], "metadata": {"a": [[]] * 15_000}},
        ),
    }


def megabytes(served: Served, gauge: str) -> float:
    status = Path(f"/proc/{served.process.pid}/status").read_text()
    return int(status.split(f"{gauge}:")[1].split()[0]) * 1024 / MB


def cost(store: Path, route: str, body: Any) -> list[object]:
    """In a new server, since one that has grown would hide it. Queued work is not counted."""
    sent = json.dumps(body, separators=(",", ":")).encode()
    env = os.environ | {"MEMGRAPH_BACKGROUND": "false"}
    with serving(store, env=env) as served, client(served) as http:
        for warm_up in ("add", "for_turn"):
            http.post(f"/v1/{warm_up}", json={"messages": "Ready?"}).raise_for_status()
        Path(f"/proc/{served.process.pid}/clear_refs").write_text("5")  # resets the peak
        before = megabytes(served, "VmRSS")
        reply = http.post(f"/v1/{route}", content=sent)
        grown = megabytes(served, "VmHWM") - before
    size, spent = len(sent) / MB, reply.elapsed.total_seconds()
    return [f"{size:.2f}", reply.status_code, f"{spent:.2f}", round(grown), round(50 + 20 * size)]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print(beside_a_slow_model(Path(folder, "memory.db")), flush=True)
        rows = [
            [name, *cost(Path(folder, f"{n}.db"), *request)]
            for n, (name, request) in enumerate(costly().items())
        ]
    print(table(["Request", "MB", "status", "s", "peak, more MB", "allowed"], rows))


if __name__ == "__main__":
    main()
