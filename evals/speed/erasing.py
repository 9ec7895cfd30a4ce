"""What erasure costs a large user, and other tenants meanwhile: python -m evals.speed.erasing"""

import argparse
import random
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from evals.speed.measuring import seconds
from evals.support.report import table
from memgraph import Memory

REQUESTS = 20
WORDS = "kiln fern oboe quince samovar heron ledger harbour lentil violin meadow lantern".split()


def build(store: Path, messages: int) -> list[str]:
    """Return the ids of the requests, each of which hides one message."""
    chance = random.Random(0)
    talk = [
        f"Note {n}: I saw the {' and the '.join(chance.sample(WORDS, 3))}." for n in range(messages)
    ]
    secrets = [f"secret{chr(ord('a') + n)}x" for n in range(REQUESTS)]
    with Memory(store, background=False) as memory:
        for start in range(0, messages, 1000):
            batch = [
                {"role": "user", "content": talk[n], "id": str(n)}
                for n in range(start, start + 1000)
            ]
            memory.add(batch, user_id="ana", session_id=f"s{start}")
        memory.add([f"My {secret} is safe." for secret in secrets], user_id="ana")
        memory.add([f"Forget what I said about {secret}." for secret in secrets], user_id="ana")
        memory.flush()
        return [request.id for request in memory.list(user_id="ana", kinds=["forget_request"])]


def longest_add(store: Path, tenant: str, stop: Path) -> float:
    """Adds all the while, in a process of its own."""
    with Memory(store, tenant=tenant, background=False) as memory:
        stop.with_suffix(f".{tenant}").touch()
        waits = []
        while not stop.exists():
            waits.append(seconds(lambda: memory.add(f"Hello {len(waits)}", user_id="ana")))
            time.sleep(0.05)
    return max(waits)


def erase(original: Path, ids: list[str]) -> tuple[float, float, float]:
    """The seconds of the preview, of the erasure, and of another tenant's slowest `add`."""
    store = shutil.copy(original, original.with_name(f"{len(ids)}.db"))
    stop = store.with_suffix(".stop")
    with (
        Memory(store, background=False) as memory,
        ProcessPoolExecutor(2, get_context("spawn")) as pool,
    ):
        memory.recall("kiln", user_id="ana")
        planning = seconds(lambda: memory.forget(user_id="ana", ids=ids, dry_run=True))
        # The user goes on writing too, which must not make the plan start again.
        _, other = (pool.submit(longest_add, store, name, stop) for name in ("default", "other"))
        while not all(stop.with_suffix(f".{name}").exists() for name in ("default", "other")):
            time.sleep(0.05)
        erasing = seconds(lambda: memory.forget(user_id="ana", ids=ids))
        stop.touch()
        return planning, erasing, other.result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--thousands", type=int, default=30, help="of messages")
    with tempfile.TemporaryDirectory() as folder:
        requests = build(store := Path(folder, "memory.db"), 1000 * parser.parse_args().thousands)
        rewrite, one, many = (erase(store, ids) for ids in (["no", "such"], requests[:1], requests))
    rows = [
        ["Nothing (only the file's rewrite)", *rewrite],
        ["1 request", *one],
        ["20 requests", *many],
    ]
    header = ["Erasing", "preview s", "erasure s", "another tenant's slowest add s"]
    print(table(header, [[name, *(f"{own:.2f}" for own in times)] for name, *times in rows]))
    print(f"{REQUESTS} against one: {many[1] / one[1]:.2f} (target 3)")
    print(f"The other tenant's wait, against the rewrite alone: {many[2] / rewrite[2]:.2f}")


if __name__ == "__main__":
    main()
