"""Work that must not grow faster than its input: python -m evals.speed.growth"""

import statistics
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from langchain_core.embeddings import DeterministicFakeEmbedding

from evals.support.report import table
from memgraph import Memory

START = datetime(2020, 1, 1, tzinfo=UTC)


def _open() -> Memory:
    # A real embedder takes the same time at any size, which would only flatter the ratios.
    return Memory(":memory:", embeddings=DeterministicFakeEmbedding(size=384), background=False)


def _ms(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def erase_lines(lines: int) -> float:
    log = "\n".join(f"GET /orders/{n} from plover.example took {n} ms" for n in range(lines))

    def once() -> float:
        with _open() as memory:
            memory.add(f"Here is my log.\n{log}", user_id="ana")
            return _ms(lambda: memory.forget(user_id="ana", matching="plover"))

    return statistics.median(once() for _ in range(5))


def remember_under(predicate: str, few: int, many: int) -> tuple[float, float]:
    """The two stores take turns, so that a noisy spell hits both."""

    def remember(memory: Memory, n: int) -> float:
        fact = f"Bo {predicate} Town{n}."
        triple = {"subject": "Bo", "predicate": predicate, "object": f"Town{n}"}
        when = START + timedelta(hours=n)
        return _ms(lambda: memory.remember(fact, user_id="bo", timestamp=when, **triple))

    with _open() as small, _open() as large:
        for memory, held in ((small, few), (large, many)):
            for n in range(held):
                remember(memory, n)
        times = [(remember(small, few + n), remember(large, many + n)) for n in range(21)]
    in_small, in_large = map(statistics.median, zip(*times, strict=True))
    return in_small, in_large


def main() -> None:
    cases = {
        "forget(matching=), 100 and 1,000 log lines": (erase_lines(100), erase_lines(1000)),
        **{
            f"remember, 50 and 5,000 triples of `{predicate}`": remember_under(predicate, 50, 5000)
            for predicate in ("visited", "lives_in")
        },
    }
    rows = [[name, f"{a:.1f}", f"{b:.1f}", f"{b / a:.1f}"] for name, (a, b) in cases.items()]
    print(table(["Work", "Small, ms", "Large, ms", "Ratio"], rows))


if __name__ == "__main__":
    main()
