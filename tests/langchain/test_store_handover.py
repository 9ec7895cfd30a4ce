"""Items that were put without an `owner` rule move to their owners when a store has one."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from memgraph import ContentRefusedError, StoreError
from memgraph.edit.keyed_notes import KeyedNotes
from memgraph.formats import import_
from memgraph.langchain import MemoryStore
from tests.core.test_redaction import KEY
from tests.helpers import everything
from tests.store.test_released_formats import old, samples  # noqa: F401

pytestmark = pytest.mark.conformance

RULE, ANA, USUAL = ("memories", "{user_id}"), ("memories", "ana"), "langgraph-store"


def items(store):
    return sorted((own.dict() for own in store.search((), limit=99, refresh_ttl=False)), key=str)


def as_anas(records):
    return [record.model_copy(update={"user_id": "ana"}) for record in records]


def test_they_move_exactly_and_with_their_history(memory, traces):
    shared = MemoryStore(memory)
    shared.put(ANA, "cat", {"text": "A kitten called Plover"})
    shared.put(ANA, "cat", {"text": "A cat called Miso", "key": KEY}, ttl=60)
    history = everything(memory, USUAL)
    for namespace in (("memories", "bram", "work"), ("memories", USUAL), ("files", "ana")):
        shared.put(namespace, "k", {"n": 1})
    shared.put(("memories", " "), "no user can be called that", {"n": 2})
    before = items(shared)

    store = MemoryStore(memory, owner=RULE)
    assert items(store) == before
    assert everything(memory) == as_anas(history) and len(everything(memory, USUAL)) == 3
    assert store.search(ANA, query="kitten")[0].score is not None
    assert "Miso" in memory.recall("my cat", user_id="ana").context
    store.delete(ANA, "cat")
    assert traces("plover") == traces("miso") == []


def test_what_was_put_under_the_rule_still_holds(memory):
    MemoryStore(memory, owner=RULE).put(ANA, "k", {"n": 1})
    MemoryStore(memory).put(ANA, "k", {"n": 2})
    assert [own.value for own in MemoryStore(memory, owner=RULE).search(())] == [{"n": 1}]
    assert [own.reason for own in everything(memory)] == [None, "retired"]


def test_a_later_filter_costs_them_nothing(memory, open_memory):
    def refuse(text, user_id):
        raise ContentRefusedError("No.")

    MemoryStore(memory).put(ANA, "k", {"n": 1})
    assert MemoryStore(open_memory(content_filter=refuse), owner=RULE).get(ANA, "k").value["n"]


def test_a_hidden_item_stays_hidden(memory):
    MemoryStore(memory, user_id="bram").put(ANA, "pet", {"text": "The cat is Miso"})
    memory.add("Forget what I said about my cat", user_id="bram")
    assert MemoryStore(memory, user_id="bram", owner=RULE).search(()) == []
    assert everything(memory) == []


def test_a_move_that_was_cut_short_is_finished(memory, monkeypatch):
    def fail(*_):
        raise StoreError("The disk is full.")

    MemoryStore(memory).put(ANA, "k", {"n": 1})
    history, store = everything(memory, USUAL), MemoryStore(memory, owner=RULE)
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(KeyedNotes, "erase", fail)
        store.get(ANA, "k")
    assert store.get(ANA, "k").value == {"n": 1}
    assert everything(memory) == as_anas(history) and everything(memory, USUAL) == []


def test_several_stores_may_start_at_once(memory, open_memory):
    for n in range(6):
        MemoryStore(memory).put(ANA, str(n % 3), {"n": n})
    history, before = everything(memory, USUAL), items(MemoryStore(memory))
    stores = [MemoryStore(open_memory(), owner=RULE) for _ in range(4)]
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(items, stores)) == [before] * 4
    assert everything(memory) == as_anas(history)


def assert_the_samples_item_moves(memory):
    """It is ana's, in the namespace ("settings",), which this rule takes for a user."""
    before = MemoryStore(memory, user_id="ana").get(("settings",), "theme")
    others = [own for own in everything(memory) if "key" not in own.details]
    after = MemoryStore(memory, user_id="ana", owner=("{user_id}",)).get(("settings",), "theme")
    assert after.dict() == before.dict()
    assert everything(memory) == others and len(everything(memory, "settings")) == 1


def test_from_a_store_of_any_release(old, memory):  # noqa: F811
    assert_the_samples_item_moves(memory)


def test_from_an_export_of_any_release(samples, memory):  # noqa: F811
    import_(memory, samples / "export.jsonl")
    assert_the_samples_item_moves(memory)
