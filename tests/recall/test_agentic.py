import asyncio
import time
from itertools import count

import pytest

from evals.quality.noise import MESSAGES, silent
from memgraph import ModelError, Recall
from tests.helpers import said, texts
from tests.scripted import Scripted

ENOUGH = {"enough": True}
QUESTION = "What is my sister allergic to?"


def searches(*queries):
    return {
        "searches": [query if isinstance(query, dict) else {"query": query} for query in queries]
    }


def fails(_):
    raise TimeoutError("no reply")


@pytest.fixture
def agent(open_memory, chat_store):
    return lambda model, **settings: open_memory(chat_store, model=model, **settings)


@pytest.mark.parametrize(("mode", "calls"), [("agentic", ["plan", "check"]), ("auto", ["check"])])
def test_a_simple_question_is_cheap(agent, mode, calls):
    found = agent(model := Scripted(plan=searches("sister allergy"), check=ENOUGH)).recall(
        QUESTION, user_id="ana", mode=mode
    )
    assert [name for name, _ in model.calls] == calls and found.trace.usage.calls == len(calls)
    assert "peanuts" in found.context and found.trace.stopped == "enough"


@pytest.mark.parametrize("mode", ["agentic", "auto"])
def test_three_hops_that_hybrid_alone_misses(open_memory, mode):
    chain = [
        "My violin teacher is Marta Quill.",
        "Marta Quill got engaged to Osric Vane.",
        "Osric Vane still misses the long winters of Tromsø.",
    ]
    others = [
        f"My {who} comes from a town near {where}."
        for who in ("neighbour", "dentist", "old teacher", "partner")
        for where in ("Leeds", "Porto", "Lyon", "Graz", "Cork", "Riga")
    ]
    open_memory().add(
        [said(text, session_id=str(n)) for n, text in enumerate(chain + others)], user_id="ana"
    )

    def check(data):  # it knows only what it is shown
        known = [name for name in ("Marta Quill", "Osric Vane") if name in data["memory"]]
        return {
            "enough": "Tromsø" in data["memory"],
            "known": known[-1] if known else "violin teacher",
        }

    memory = open_memory(
        model=Scripted(check=check, plan=lambda data: searches(data.get("known", "violin teacher")))
    )
    question = "Which town does my violin teacher's partner come from?"
    assert "Tromsø" not in memory.recall(question, user_id="ana", max_tokens=100).context
    found = memory.recall(question, user_id="ana", max_tokens=100, mode=mode)
    assert set(chain) <= set(texts(found))
    assert [done.enough for done in found.trace.rounds] == [False, False, True]


@pytest.mark.parametrize(
    ("settings", "stopped", "calls"),
    [
        ({}, "round limit", 6),
        ({"max_rounds": 9, "max_calls": 3}, "call limit", 3),
        ({"max_seconds": 0.01}, "time limit", 1),
    ],
)
def test_a_model_that_never_says_enough_meets_a_limit(agent, settings, stopped, calls):
    topics = iter(["my cat", "my bike", "my import job", "my flight"])

    def plan(_):
        time.sleep(0.02)
        return searches(next(topics))

    found = agent(model := Scripted(plan=plan, check={"enough": False}), **settings).recall(
        QUESTION, user_id="ana", mode="agentic"
    )
    assert (found.trace.stopped, len(model.calls)) == (stopped, calls)
    assert "peanuts" in found.context


def test_it_stops_when_nothing_new_turns_up(agent):
    model = Scripted(plan=searches("my cat"), check={"enough": False, "missing": "more"})
    found = agent(model, max_rounds=9, max_calls=50).recall(QUESTION, user_id="ana", mode="agentic")
    assert (found.trace.stopped, len(model.calls)) == ("nothing new", 3)
    assert model.asked("plan")[1]["missing"] == "more"


def test_each_part_of_a_compound_question_gets_its_share(agent):
    model = Scripted(plan=searches("my vet", "my manager", "my spare key"), check=ENOUGH)
    context = (
        agent(model)
        .recall(
            "Who are my vet and my manager, and who has my key?",
            user_id="ana",
            mode="agentic",
            max_tokens=160,
        )
        .context
    )
    assert (
        all(name in context for name in ("Okafor", "Tomasz", "Priya"))
        and len(context.encode()) <= 640
    )


def test_a_route_narrows_a_search_and_never_widens_the_callers_scope(agent):
    routed = {
        "query": "Tomasz",
        "when": "in April 2026",
        "layer": "keyword",
        "kinds": ["message", "rumour"],
    }
    memory = agent(Scripted(plan=searches(routed), check=ENOUGH))
    (only,) = (
        memory.recall("my manager", user_id="ana", mode="agentic").trace.rounds[0].searches[1].hits
    )
    assert "all-hands" in memory.get(only, user_id="ana").text
    assert (
        "all-hands"
        not in memory.recall(
            "my manager", user_id="ana", mode="agentic", filter={"until": "2026-03-01"}
        ).context
    )
    assert memory.recall("my manager", user_id="ana", mode="agentic", kinds=["fact"]).hits == []


@pytest.mark.parametrize(
    ("mode", "script"),
    [("agentic", {"plan": fails}), ("agentic", {"plan": "no idea"}), ("auto", {"check": fails})],
)
def test_a_failing_model_leaves_the_hybrid_result_marked_degraded(agent, chat, mode, script):
    found = agent(Scripted(**script)).recall(QUESTION, user_id="ana", mode=mode)
    assert found.trace.degraded and found.context == chat.recall(QUESTION, user_id="ana").context


def test_without_a_model(chat):
    with pytest.raises(ModelError, match="needs a chat model"):
        chat.recall(QUESTION, user_id="ana", mode="agentic")
    with pytest.raises(ModelError, match="needs a chat model"):
        chat.ask(QUESTION, user_id="ana")
    assert chat.recall(QUESTION, user_id="ana", mode="auto").trace.degraded


def test_rounds_are_streamed_as_they_end(agent):
    checks = count()
    model = Scripted(plan=searches("my cat"), check=lambda _: {"enough": next(checks) % 2 == 1})
    memory = agent(model)
    events = memory.stream(QUESTION, user_id="ana", mode="auto")
    assert next(events).enough is False and len(model.calls) == 1
    second, result = events
    assert second.searches[0].query == "my cat" and isinstance(result, Recall)

    async def collect():
        return [event async for event in memory.astream(QUESTION, user_id="ana", mode="auto")]

    assert len(asyncio.run(collect())) == 3


def test_the_model_can_rerank(agent, chat):
    second = chat.recall(QUESTION, user_id="ana").hits[1]
    model = Scripted(rerank={"useful": [2, 99]})
    assert (
        agent(model, reranker="model", weights={"reranker": 9})
        .recall(QUESTION, user_id="ana")
        .hits[0]
        .id
        == second.id
    )


def test_the_floor_keeps_out_what_is_off_topic_and_little_else(chat):
    assert chat.recall("thanks!", user_id="ana").hits == []
    assert chat.recall("thanks!", user_id="ana", min_relevance=0).hits
    assert silent(chat, ["ana"], MESSAGES["off_topic"]) >= 80
    assert silent(chat, ["ana"], MESSAGES["on_topic"]) <= 10


def test_small_talk_costs_no_call_in_the_agentic_modes(agent):
    assert agent(model := Scripted()).recall("thanks!", user_id="ana", mode="auto").context == ""
    assert model.calls == []
