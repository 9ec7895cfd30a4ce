"""Eight threads in each of four processes write, recall and forget on one store."""

import multiprocessing
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

from evals.faults.workload import message, word
from memgraph import Memory

PROCESSES, THREADS = 4, 8
USERS = ("ana", "bram")


def _found(memory: Memory, user: str, id: str) -> list[str]:
    hits = memory.recall(word(id), user_id=user, k=3, min_relevance=0).hits
    return [hit.id for hit in hits if word(id) in hit.text]


def _thread(memory: Memory, rounds: int, erased: list[str], number: int) -> list[str]:
    user, kept = USERS[number % 2], []
    for n in range(rounds):
        id, shared = f"t{number}n{n}", f"all{n}"
        memory.add([message(id), message(shared)], user_id=user)
        assert _found(memory, user, id) == [id], "a write is not found"
        if (n + number // 2) % 4:
            kept.append(id)
        else:
            memory.forget(user_id=user, ids=[id])
            erased.append(id)
        for gone in erased[-2:]:  # by any process
            assert not _found(memory, user, gone), "a stale hit"
    return kept


def _process(store: object, rounds: int, erased: list[str], number: int) -> list[str]:
    with Memory(store) as memory, ThreadPoolExecutor(THREADS) as pool:
        threads = range(number * THREADS, (number + 1) * THREADS)
        return [
            id for ids in pool.map(partial(_thread, memory, rounds, erased), threads) for id in ids
        ]


def run(store: object, rounds: int) -> Counter[str]:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["memgraph.memory"])
    with context.Manager() as manager, ProcessPoolExecutor(PROCESSES, context) as pool:
        work = partial(_process, store, rounds, erased := manager.list())
        kept = [id for ids in pool.map(work, range(PROCESSES)) for id in ids]
        done = Counter({"writes kept": len(kept), "erasures kept": len(erased)})
    with Memory(store, background=False) as memory:
        held = Counter(record.id for user in USERS for record in memory.list(user_id=user))
        assert held == Counter(kept + [f"all{n}" for n in range(rounds)] * len(USERS))
        assert not memory.flush().failed and memory.check()["store"] is None
    return done
