import time
from itertools import count
from typing import TypedDict

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langgraph.config import get_store
from langgraph.graph import START, StateGraph
from langgraph.store.memory import InMemoryStore

from memgraph import InputError
from memgraph.langchain import MemoryStore
from tests.core.test_redaction import KEY
from tests.helpers import eventually
from tests.scripted import Scripted

OWNERS = count()
labels = st.sampled_from(["a", "b", "é c"])
namespaces = st.lists(labels, min_size=1, max_size=3).map(tuple)
paths = st.none() | st.lists(labels | st.just("*"), min_size=1, max_size=2).map(tuple)
keys = st.sampled_from(["k", "l/1", ""])
values = st.fixed_dictionaries(
    {"n": st.integers(0, 3)},
    optional={
        "tags": st.lists(labels, max_size=2),
        "deep": st.fixed_dictionaries({"x": st.booleans() | st.none() | labels}),
    },
)
bounds = st.dictionaries(
    st.sampled_from(["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"]), st.integers(0, 3), min_size=1
)
filters = st.none() | values | st.fixed_dictionaries({"n": bounds})
writes = st.tuples(namespaces, keys, st.none() | values)


def plain(item):
    return item and (item.namespace, item.key, item.value)


@given(
    st.lists(writes, max_size=10),
    st.lists(labels, max_size=2).map(tuple),
    filters,
    paths,
    paths,
    st.none() | st.integers(1, 2),
)
def test_it_agrees_with_the_in_memory_store(memory, writes, within, where, prefix, suffix, depth):
    ours, theirs = MemoryStore(memory, user_id=f"u{next(OWNERS)}"), InMemoryStore()
    for namespace, key, value in writes:
        for store in (ours, theirs):
            store.put(namespace, key, value) if value else store.delete(namespace, key)
        assert plain(ours.get(namespace, key)) == plain(theirs.get(namespace, key))
    found = [
        sorted(map(plain, s.search(within, filter=where, limit=99)), key=lambda i: i[:2])
        for s in (ours, theirs)
    ]
    assert found[0] == found[1]
    assert [len(ours.search(within, filter=where, limit=2, offset=1))] == [len(found[1][1:3])]

    # InMemoryStore also lists namespaces that were only read or emptied, so ask a clean copy.
    clean = InMemoryStore()
    for item in theirs.search((), limit=99):
        clean.put(*plain(item))
    listing = {"prefix": prefix, "suffix": suffix, "max_depth": depth}
    assert ours.list_namespaces(**listing) == clean.list_namespaces(**listing)


async def test_search_is_hybrid_and_filters_before_ranking(memory):
    store = MemoryStore(memory)
    for n in range(30):
        await store.aput(("bram",), str(n), {"text": f"My kitten, photo {n}"})
    await store.aput(("ana", "notes"), "tax", {"text": "The invoice is overdue", "done": False})
    await store.aput(("ana", "notes"), "cat", {"text": "I adopted a kitten", "done": True})
    found = await store.asearch(("ana",), query="pet", limit=2)
    assert [item.key for item in found] == ["cat", "tax"] and found[0].score > 0
    assert [item.key for item in store.search(("ana",), query="pet", filter={"done": False})] == [
        "tax"
    ]


def test_items_keep_their_creation_time_and_expire_unless_read(memory):
    store = MemoryStore(memory)
    store.put(("a",), "k", {"n": 1})
    first = store.get(("a",), "k")
    store.put(("a",), "k", {"n": 2}, ttl=60)
    assert store.get(("a",), "k", refresh_ttl=False).created_at == first.created_at
    (before,) = memory.list(user_id="langgraph-store")
    time.sleep(0.01)
    store.get(("a",), "k")
    assert memory.get(before.id, user_id="langgraph-store").expires_at > before.expires_at

    store.put(("a",), "k", {"n": 3}, ttl=0.001)
    eventually(lambda: store.get(("a",), "k", refresh_ttl=False) is None)
    assert store.search(("a",)) == []


FILE = {"content": ["import os", f"KEY = '{KEY}'"], "size": (2, 60)}


def test_without_exact_it_warns_when_it_alters_a_value_and_only_then(memory, caplog):
    store = MemoryStore(memory, exact=False)
    store.put(("files",), "a.py", {"content": "password: SecretStr", "size": (1, 19), 1: None})
    assert not caplog.records
    store.put(("files",), "b.py", FILE)
    assert store.get(("files",), "b.py").value["content"][1] == "KEY = '[redacted key]'"
    assert len(caplog.records) == 1 and "exact=True" in caplog.text and KEY not in caplog.text


@pytest.mark.conformance
def test_values_come_back_whole_and_stay_out_of_recall(open_memory, caplog):
    MemoryStore(open_memory(), user_id="ana").put(("files",), "b.py", FILE)
    memory = open_memory()
    (item,) = MemoryStore(memory, user_id="ana").search(("files",), query="import")
    assert item.value["content"] == FILE["content"] and not caplog.records
    assert "KEY = '[redacted key]'" in memory.recall("import os", user_id="ana").context


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("index", [None, ["site", "login.password"]])
def test_a_secret_that_only_its_fields_name_marks_reaches_no_prompt(open_memory, exact, index):
    memory = open_memory(model=(model := Scripted(check={"enough": True})))
    value = {"site": "The rowing club", "login": {"password": "plover42"}}
    MemoryStore(memory, user_id="ana", exact=exact).put(("logins",), "club", value, index=index)
    memory.flush()
    context = memory.recall("the rowing club", user_id="ana", mode="auto").context
    turn = memory.for_turn("What of the rowing club?", user_id="ana")
    assert "[redacted password]" in context
    assert "plover42" not in f"{context} {turn.briefing} {turn.context} {model.calls}"


def test_a_value_that_is_no_json_is_refused_and_invalid_text_is_not_mended_in_silence(
    memory, caplog
):
    store, cycle = MemoryStore(memory), {}
    cycle["self"] = cycle
    for value in (cycle, {"n": float("nan")}, {"text": "x" * 1_000_000}):
        with pytest.raises(InputError, match="The item"):
            store.put(("a",), "k", value)
    store.put(("a",), "k", {"text": "\ud800"})
    assert "lone surrogate" in caplog.text


def test_namespaces_and_keys_are_never_redacted(open_memory):
    store, address = MemoryStore(open_memory(redact={"email", "secrets"})), "ana@example.com"
    store.put(("mail", KEY), address, {"n": 1})
    (item,) = store.search(())
    assert (item.namespace, item.key) == (("mail", KEY), address)


BY_NAMESPACE = ("memories", "{user_id}")


@given(st.lists(writes, max_size=8), st.lists(labels, max_size=2).map(tuple))
def test_owners_from_namespaces_change_nothing_for_langgraph(memory, writes, within):
    ours = MemoryStore(memory.for_tenant(f"t{next(OWNERS)}"), owner=("a", "{user_id}"))
    theirs = InMemoryStore()
    for namespace, key, value in writes:
        for store in (ours, theirs):
            store.put(namespace, key, value) if value else store.delete(namespace, key)
        assert plain(ours.get(namespace, key)) == plain(theirs.get(namespace, key))
    found = [{item[:2] for item in map(plain, s.search(within, limit=99))} for s in (ours, theirs)]
    assert found[0] == found[1]
    assert ours.list_namespaces() == sorted(
        {item.namespace for item in theirs.search((), limit=99)}
    )


def test_a_users_items_are_recalled_and_erased_with_the_user(memory, traces):
    store = MemoryStore(memory, owner=BY_NAMESPACE)
    store.put(("memories", "ana", "pets"), "cat", {"text": "I adopted a kitten called Plover"})
    store.put(("memories", "bram"), "tax", {"text": "The invoice is overdue"})
    assert [item.key for item in store.search(("memories",), query="invoice")] == ["tax", "cat"]
    assert "Plover" in memory.recall("my kitten", user_id="ana").context
    assert "Plover" not in memory.recall("my kitten", user_id="bram").context
    receipt = memory.forget(user_id="ana", everything=True)
    assert (receipt.erased, receipt.warnings, traces("plover")) == ({"note": 1}, [], [])
    assert [item.key for item in store.search(())] == ["tax"]


async def test_the_owner_can_come_from_the_run(memory):
    def note(state):
        get_store().put(("notes",), "latest", {"text": state["text"]})
        return {"text": str([item.value for item in get_store().search(())])}

    class State(TypedDict):
        text: str

    store = MemoryStore(memory, owner="run")
    graph = StateGraph(State).add_node(note).add_edge(START, "note").compile(store=store)
    graph.invoke({"text": "I keep bees"}, context={"user_id": "ana"})
    other = await graph.ainvoke({"text": "I row"}, {"configurable": {"user_id": "bram"}})
    assert "bees" not in other["text"] and "bees" in memory.recall("bees", user_id="ana").context
    with pytest.raises(InputError, match="whose memory"):
        store.get(("notes",), "latest")
    for bad in ("ana", ("memories",), 3):
        with pytest.raises(InputError, match="owner must be"):
            MemoryStore(memory, owner=bad)
