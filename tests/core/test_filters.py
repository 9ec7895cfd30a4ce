"""One language of conditions, for recall, list and the LangGraph store."""

import json

import pytest
from typer.testing import CliRunner

from memgraph import InputError, Memory
from memgraph.apps.cli import app
from memgraph.langchain import MemoryStore
from tests.helpers import said, texts

ASKED, ANSWERED = "Is there green tea?", "The tea is on the shelf."
LIKES, SELLS = "Ana likes smoky tea.", "Bo sells tea by the ounce."


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("filters") / "memory.db"


@pytest.fixture(scope="module")
def tea(path):
    with Memory(path, background=False) as memory:
        asked = said(
            ASKED, session_id="a", metadata={"stars": 2, "shop": {"city": "Faro", "no": 1}}
        )
        memory.add([asked, said(ANSWERED, role="assistant", session_id="b")], user_id="ana")
        ana = {"user_id": "ana", "subject": "Ana", "object": "tea"}
        memory.remember(
            LIKES, **ana, predicate="likes", category="preference", metadata={"stars": 1}
        )
        memory.remember(LIKES, **ana, predicate="likes", metadata={"stars": 5})
        memory.remember(SELLS, **ana | {"subject": "Bo"}, predicate="sells", category="knowledge")
        yield memory


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"category": "preference"}, {LIKES}),
        ({"category": {"$ne": "preference"}}, {SELLS}),
        ({"predicate": {"$in": ["likes", "sells"]}}, {LIKES, SELLS}),
        ({"predicate": "sells", "category": "preference"}, set()),
        ({"role": "assistant"}, {ANSWERED}),
        ({"role": {"$in": ["user", "tool"]}}, {ASKED}),
        ({"session_id": {"$in": ["a", "b"]}}, {ASKED, ANSWERED}),
        ({"metadata": {"stars": {"$gte": 2, "$lt": 5}}}, {ASKED}),
        ({"metadata": {"stars": {"$gt": 4}}}, {LIKES}),
        ({"metadata": {"stars": {"$in": []}}}, set()),
        ({"metadata": {"shop": {"city": {"$eq": "Faro"}}}}, {ASKED}),
        ({"metadata": {"shop": {"city": "Faro"}}}, set()),  # a plain value must be equal
    ],
)
def test_list_and_recall_agree(tea, where, expected):
    assert set(texts(tea.list(user_id="ana", filter=where))) == expected
    for mode in ("hybrid", "keyword", "vector"):
        assert set(texts(tea.recall("tea", user_id="ana", filter=where, mode=mode))) == expected


@pytest.mark.parametrize(
    ("where", "fault"),
    [
        ({"metadata": {"stars": {"$regex": "2"}}}, "Unknown filter operator '\\$regex'"),
        ({"metadata": {"shop": {"no": {"$gt": 0, "$near": 1}}}}, "Unknown filter operator"),
        ({"metadata": {"$or": [{"stars": 1}]}}, "cannot stand here"),
        ({"role": {"$nin": ["user"]}}, "Unknown filter operator"),
        ({"predicate": {"$in": "likes"}}, "takes a list"),
        ({"predicate": ["likes"]}, "Give a string"),
        ({"metadata": {"stars": {"$gt": None}}}, "a number or a string"),
        ({"metadata": {"stars": object()}}, "serialize"),
        ({"category": {"$in": ["taste"]}}, "not one of knowledge"),
        ({"role": "human"}, "not one of user"),
    ],
)
def test_a_bad_condition_is_an_error_even_with_nothing_to_hold_it_against(tea, where, fault):
    with pytest.raises(InputError, match=fault):
        tea.list(user_id="nobody", filter=where)
    with pytest.raises(InputError, match=fault):
        tea.recall("tea", user_id="nobody", filter=where)


def test_the_langgraph_store_has_the_same_operators(memory):
    store = MemoryStore(memory)
    with pytest.raises(InputError, match="Unknown filter operator"):
        store.search(("empty",), filter={"size": {"$near": 1}})
    for size in (1, 2, 3):
        store.put(("cups",), str(size), {"size": size})
    assert {own.key for own in store.search(("cups",), filter={"size": {"$in": [1, 3]}})} == {
        "1",
        "3",
    }


@pytest.mark.conformance
@pytest.mark.parametrize("middle", [2**53, 2**53 + 1, -(2**53), 2**63, 2**64, 10**400], ids=hash)
def test_large_numbers_are_compared_by_every_digit(memory, middle):
    store = MemoryStore(memory)
    for step in (-1, 0, 1):
        memory.add(f"Tea, step {step}", user_id="ana", metadata={"n": middle + step})
        store.put(("cups",), str(step), {"n": middle + step, "digits": str(middle + step)})
    steps = {"$gt": {1}, "$gte": {0, 1}, "$lt": {-1}, "$lte": {-1, 0}, "$eq": {0}, "$ne": {-1, 1}}
    for name, expected in (steps | {"$in": {0}}).items():
        condition = {name: [middle] if name == "$in" else middle}
        where = {"user_id": "ana", "filter": {"metadata": {"n": condition}}}
        for found in (memory.list(**where), memory.recall("tea", **where).hits):
            assert {own.metadata["n"] - middle for own in found} == expected
        assert {int(own.key) for own in store.search((), filter={"n": condition})} == expected
    assert [own.key for own in store.search((), filter={"digits": {"$gt": middle}})] == ["1"]


@pytest.mark.parametrize(
    ("value", "condition", "matches"),
    [
        (2**53 + 1, {"$gt": float(2**53)}, True),
        (float(2**60), {"$gte": 2**60, "$lte": 2**60}, True),
        (0.1, {"$gte": "0.1", "$lte": "0.1"}, True),
        ("10", {"$gt": "9"}, True),
        (1, {"$lt": float("inf")}, True),
        ("2026-03-10", {"$gt": "2026-03-09"}, True),
        ("Nan", {"$gte": "Nan"}, True),
        ("tea", {"$gt": 1}, False),
        ([0, [1], 0], {"$gt": 0}, False),
        (None, {"$lt": 1}, False),
    ],
)
def test_an_order_holds_between_numbers_or_between_texts(memory, value, condition, matches):
    (store := MemoryStore(memory)).put(("a",), "k", {"n": value})
    assert bool(store.search((), filter={"n": condition})) == matches


def test_the_command_takes_a_filter(tea, path):
    def run(*arguments):
        return CliRunner().invoke(app, [*arguments, "--store", str(path), "--user", "ana"])

    for command in (["list"], ["recall", "tea"]):
        shown = run(*command, "--filter", json.dumps({"predicate": {"$in": ["sells"]}})).stdout
        assert SELLS in shown and LIKES not in shown
    assert run("list", "--filter", "role=user").exit_code != 0
