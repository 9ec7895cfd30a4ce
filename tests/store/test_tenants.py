"""Tenants share one store, one model and one worker."""

import gc
import signal
import subprocess
import sys
import threading
import weakref

import pytest

from memgraph import InputError, Memory
from tests.helpers import eventually, held
from tests.scripted import Scripted, item, knows
from tests.shop import Order
from tests.store.test_forks_and_processes import forks, run

BEES = item("I keep bees", "The user keeps bees.")


def lasting_threads():
    """Less the one that renews a lease, which ends just after its job."""
    return {thread for thread in threading.enumerate() if thread.name != "memgraph-lease"}


@pytest.mark.slow
@pytest.mark.conformance
def test_200_tenants_use_no_more_threads_than_one(open_memory):
    root = open_memory(model=Scripted(), background=True, idle_seconds=0)
    root.add("Thanks", user_id="ana")
    eventually(lambda: not root.status().pending)
    with_one = lasting_threads()
    tenants = [root.for_tenant(f"t{n}") for n in range(200)]
    for tenant in tenants:
        tenant.add("Thanks", user_id="ana")
    for tenant in tenants:
        eventually(lambda tenant=tenant: not tenant.status().pending, 120)
    assert tenants[-1].status().totals["small_talk"] == 1
    assert lasting_threads() <= with_one


@pytest.mark.conformance
def test_a_long_queue_holds_up_no_other_tenant(open_memory):
    writer = open_memory()
    for tenant, users in (("big", 8), ("small", 2), ("tiny", 1), ("foreign", 1)):
        for user in range(users):
            writer.for_tenant(tenant).add(f"I keep bees for {tenant}", user_id=f"u{user}")
    all_named = threading.Event()
    model = Scripted(extract=lambda data: (all_named.wait(60), {"memories": []})[1])
    root = open_memory(model=model, tenant="big", background=True, idle_seconds=0, concurrency=1)
    eventually(lambda: model.calls)
    root.for_tenant("small"), root.for_tenant("tiny")
    all_named.set()
    eventually(lambda: len(model.calls) == 11)
    order = [data["messages"][0]["text"].split()[-1] for data in model.asked("extract")]
    assert order == ["big", "big", "small", "tiny", "big", "small", *["big"] * 5]
    assert writer.for_tenant("foreign").status().pending == 2  # nobody has named it


def test_a_view_keeps_the_worker_going_until_it_is_dropped_too(store):
    before = lasting_threads()
    root = Memory(store, model=Scripted(extract=knows(BEES)), idle_seconds=0)
    with root.for_tenant("other"):
        pass  # closing a view closes nothing
    view, gone = root.for_tenant("other").for_tenant("acme"), weakref.ref(root)
    del root
    gc.collect()
    view.add("I keep bees", user_id="ana")
    eventually(lambda own=view: held(own) == [BEES["text"]])
    del view
    assert gone() is None
    eventually(lambda: lasting_threads() <= before)


def test_a_schema_that_is_lacking_pauses_only_its_own_tenant(open_memory):
    open_memory(schemas=[Order]).for_tenant("shop").add("I keep bees", user_id="ana")
    root = open_memory(model=Scripted(extract=knows(BEES)), background=True, idle_seconds=0)
    shop, club = root.for_tenant("shop"), root.for_tenant("club")
    club.add("I keep bees", user_id="ana")
    eventually(lambda: held(club))
    assert "lacks" in shop.flush().reasons[0] and held(shop) == []


def test_a_tenant_needs_a_name(memory):
    for bad in ("", None, "x" * 257):
        with pytest.raises(InputError, match="tenant"):
            memory.for_tenant(bad)


@forks
@pytest.mark.slow
def test_a_forked_child_works_for_its_parents_tenants(store):
    program = """
        import os, sys
        from memgraph import Memory
        from tests.helpers import eventually
        root = Memory(sys.argv[1])
        acme = root.for_tenant("acme")
        acme.remember("The user keeps bees.", user_id="ana")
        closed = os.pipe()
        if not os.fork():
            os.read(closed[0], 1)
            for tenant in (acme, root.for_tenant("new")):
                tenant.remember("The user sells honey.", user_id="ana")
                eventually(lambda: not tenant.status().pending)
            sys.exit()
        root.close()
        os.write(closed[1], b".")
        sys.exit(os.wait()[1] != 0)
    """
    run(program, store)


@pytest.mark.slow
def test_one_worker_command_serves_every_tenant(store, memory):
    def work_is_done_for(name):
        (tenant := memory.for_tenant(name)).remember("The user keeps bees.", user_id="ana")
        eventually(lambda: not tenant.status().pending, 60)

    command = [sys.executable, "-m", "memgraph", "worker", "--all-tenants", "--store", store]
    with subprocess.Popen(command) as worker:
        try:
            work_is_done_for("acme")
            work_is_done_for("one that came later")
        finally:
            worker.send_signal(signal.SIGTERM)
    assert worker.returncode == 0
