"""Erasure takes all that was asked for, and no more."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain_core.tools import tool

from memgraph import InputError, Memory
from memgraph.langchain import MemoryMiddleware, MemoryStore
from tests.helpers import everything, said, texts
from tests.scripted import AgentModel, calls

pytestmark = pytest.mark.conformance

SENTENCES = ["I keep bees.", "我养蜜蜂。", "मैं चाय पीता हूँ।", "هل تحب الشاي؟", "GET /kiln 200\n"]
SECRETS = ["Word plover.", "口令是plover。", "शब्द plover है।", "GET /plover 500\n"]


@pytest.mark.file
@settings(max_examples=25)
@given(st.lists(st.sampled_from(SENTENCES + SECRETS), min_size=1, max_size=40))
def test_only_the_sentences_that_hold_the_phrase_go(sentences):
    with Memory(":memory:", background=False) as memory:
        memory.add(" ".join(["My notes follow.", *sentences]), user_id="ana")
        preview = memory.forget(user_id="ana", matching="plover", dry_run=True)
        memory.forget(user_id="ana", matching="plover")
        (left,) = texts(everything(memory))
    kept = [own.strip() if own in SENTENCES else "[…]" for own in sentences]
    assert left.split() == " ".join(["My notes follow.", *kept]).split()
    assert list(preview.texts.values()) == (
        [" ".join(gone)] if (gone := [own.strip() for own in sentences if own in SECRETS]) else []
    )


def test_a_tool_message_that_the_middleware_stored_leaves_its_case(memory, traces):
    @tool
    def gate():
        """Gives the gate word."""
        return "The gate word is plover"

    model = AgentModel(reply=lambda seen: "Done." if seen[-1].type == "tool" else calls("gate"))
    agent = create_agent(model, [gate], middleware=[MemoryMiddleware(memory, user_id="ana")])
    agent.invoke({"messages": ["Open the gate"]})
    (result,) = (record for record in everything(memory) if record.role == "tool")
    assert memory.forget(user_id="ana", ids=[result.id]).erased == {"message": 1, "case": 1}
    assert traces("plover") == []


def test_a_tool_message_leaves_a_case_that_does_not_cite_it(memory, traces):
    for word in ("plover", "kiln"):
        task = [said("Open the gate"), said(f"The word is {word}", role="tool", name="gate")]
        stored = memory.add(task, user_id="ana")
        memory.add_case(task, user_id="ana", outcome="success")
        if word == "plover":
            secret = stored[-1]
    assert memory.forget(user_id="ana", ids=[secret.id]).erased == {"message": 1, "case": 1}
    assert traces("plover") == [] and traces("kiln")


def test_a_word_that_is_a_key_goes_too(memory, traces):
    items = MemoryStore(memory, user_id="ana")
    items.put(("pets",), "birds", {"seen": [{"plover": 3}]})
    items.put(("pets",), "cats", {"miso": 1})
    memory.add("I keep bees", user_id="ana", metadata={"plover": 1, "tags": {"Plover": 2, "a": 3}})
    memory.forget(user_id="ana", matching="plover")
    memory.forget(user_id="ana", matching="namespace")  # a key of the store's own
    assert traces("plover") == []
    assert [item.key for item in items.search(("pets",))] == ["cats"]
    assert [r.metadata for r in memory.list(user_id="ana", kinds=["message"])] == [
        {"tags": {"a": 3}}
    ]


@pytest.mark.slow
@pytest.mark.file
def test_a_key_that_was_overwritten_a_thousand_times(memory, traces):
    items = MemoryStore(memory, user_id="ana")
    for n in range(1100):
        items.put(("gate",), "word", {"word": f"plover {n}"})
    (latest,) = memory.list(user_id="ana")
    assert memory.forget(user_id="ana", ids=[latest.id]).erased == {"note": 1100}
    assert traces("plover") == []


def test_content_that_is_nested_too_deep_is_refused(memory):
    content = "honey"
    for _ in range(3000):
        content = [{"type": "tool_result", "content": content}]
    with pytest.raises(InputError, match="deep"):
        memory.add({"role": "user", "content": content}, user_id="ana")
    assert everything(memory) == []
