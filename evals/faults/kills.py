"""kill -9 at random moments. Whatever was acknowledged must hold, and the store must open."""

import multiprocessing
import random
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from multiprocessing.connection import Connection

from langchain_core.embeddings import DeterministicFakeEmbedding

from evals.faults.workload import Echo, message, word
from memgraph import Memory

PHASES = ("writing", "extracting", "migrating", "forgetting")


@dataclass
class Ledger:
    kept: set[str] = field(default_factory=set)
    erased: set[str] = field(default_factory=set)
    unsure: set[str] = field(default_factory=set)  # a call began, and did not return


def _open(store: object, **options: object) -> Memory:
    # Loading a real embedder in each process would leave the kills nothing else to hit.
    embeddings = DeterministicFakeEmbedding(size=32)
    return Memory(store, embeddings=embeddings, background=False, lease_seconds=0.5, **options)


def _work(store: object, phase: str, user: str, pipe: Connection) -> None:
    if phase == "migrating":
        pipe.send(("ready", ""))
    memory = _open(store, model=Echo())
    for n in count():
        pipe.send(("unsure", id := f"{user}n{n}"))
        memory.add(message(id), user_id=user)
        pipe.send(("kept", id))
        if phase in ("extracting", "forgetting"):
            memory.flush(user_id=user)
        if phase == "forgetting" and n % 2:
            pipe.send(("unsure", id))
            memory.forget(user_id=user, session_id=id)
            pipe.send(("erased", id))
        if n == 1:
            pipe.send(("ready", ""))


def _kill(store: object, phase: str, user: str, delay: float) -> Ledger:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "memgraph.memory"])
    ours, theirs = context.Pipe(duplex=False)
    (child := context.Process(target=_work, args=(store, phase, user, theirs))).start()
    theirs.close()
    ledger = Ledger()
    try:
        while True:
            state, id = ours.recv()
            if state == "ready":
                time.sleep(delay)
                child.kill()
            else:
                for name, ids in vars(ledger).items():
                    ids.add(id) if name == state else ids.discard(id)
    except EOFError:
        child.join()
    assert child.exitcode == -9, f"the writer ended by itself, with {child.exitcode}"
    return ledger


def _verify(store: object, user: str, ledger: Ledger) -> None:
    with _open(store, model=Echo()) as memory:
        assert memory.check()["store"] is None
        assert memory.flush(user_id=user).reasons == []
        ids = Counter(r.id for r in memory.list(user_id=user, kinds=["message"]))
        assert ledger.kept <= ids.keys() <= ledger.kept | ledger.unsure, "a write is lost, or back"
        facts = Counter(id for r in memory.list(user_id=user, kinds=["fact"]) for id in r.sources)
        assert facts == ids and set(ids.values()) <= {1}, "not extracted exactly once"
        for id in [*ids, *ledger.erased]:
            hits = memory.recall(word(id), user_id=user, mode="keyword", kinds=["message"]).hits
            assert [hit.id for hit in hits] == [id] * (id in ids), "the index is wrong"


def run(new_store: Callable[[], object], kills: int, seed: int = 0) -> Counter[str]:
    """A store's first opening runs its migrations, so that phase starts from a new one."""
    draw, done, store = random.Random(seed), Counter[str](), new_store()
    for number in range(kills):
        phase, user = PHASES[number % len(PHASES)], f"u{number}"
        longest = 0.15
        if phase == "migrating":
            started = time.perf_counter()
            _open(new_store()).close()
            store, longest = new_store(), time.perf_counter() - started
        ledger = _kill(store, phase, user, draw.uniform(0, longest))
        _verify(store, user, ledger)
        done.update(
            {
                f"kills while {phase}": 1,
                "writes kept": len(ledger.kept),
                "erasures kept": len(ledger.erased),
            }
        )
    return done
