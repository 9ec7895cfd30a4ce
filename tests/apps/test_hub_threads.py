"""What the hub is given of threads, the digest, tasks and lessons, without a browser."""

import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver

from memgraph.langchain import MemoryMiddleware
from tests.apps.hub.stores import Words, complain, converse
from tests.apps.test_hub_routes import routes_of
from tests.helpers import said
from tests.scripted import AgentModel

ANA = {"user_id": "ana"}


@pytest.fixture
def memory(open_memory):
    return open_memory(embeddings=Words())


@pytest.fixture
def get(memory):
    routes = routes_of(memory)
    return lambda route, **params: routes(route, **ANA, **params)


def turns(get, **params):
    return get("thread", session_id="s", **params).json()["turns"]


def as_sent(turn):
    (added,) = turn["added"]
    told = "\n".join(filter(None, [added["start"], added["text"]]))
    return "\n\n".join(filter(None, [turn["messages"][0]["text"], told]))


@pytest.mark.conformance
@pytest.mark.parametrize("stores", ["after each turn", "before each turn", "at the end"])
def test_each_turn_has_just_what_its_prompt_had_though_the_words_repeat(memory, get, stores):
    thread = []
    for number in range(4):
        memory.remember(f"Rule {number}.", kind="instruction", **ANA)
        thread.append({"role": "user", "content": "Go on, please"})
        if stores == "before each turn":
            memory.add(thread[-1:], session_id="s", **ANA)
        prompt = memory.for_turn(thread, session_id="s", **ANA).messages
        thread.append({"role": "assistant", "content": f"Part {number}."})
        if stores != "at the end":
            memory.add(thread[-2 if stores == "after each turn" else -1 :], session_id="s", **ANA)
    if stores == "at the end":
        memory.add(thread, session_id="s", **ANA)
    assert list(map(as_sent, turns(get))) == [message["content"] for message in prompt[::2]]


def test_the_middleware_s_turns_are_found_though_a_secret_was_redacted(memory, get):
    memory.remember("Ana keeps bees.", **ANA)
    model, thread = AgentModel(), {"configurable": {"thread_id": "s"}}
    middleware = [MemoryMiddleware(memory, **ANA)]
    agent = create_agent(model, middleware=middleware, checkpointer=InMemorySaver())
    agent.invoke({"messages": [("user", "My password is hunter2-Xq9!")]}, thread)
    memory.remember("Answer in French.", kind="instruction", **ANA)
    agent.invoke({"messages": [("user", "And now?")]}, thread)
    first, second = turns(get)
    assert "bees" in first["added"][0]["start"] and "hunter2" not in str(first)
    assert as_sent(second) == model.prompts[-1][-1].text


def test_a_turn_that_was_never_stored_still_shows_what_it_was_told(memory, get):
    memory.remember("Ana keeps bees.", **ANA)
    memory.for_turn("Hello", session_id="s", **ANA)
    memory.for_turn("Hello", session_id="another", **ANA)
    (turn,) = turns(get)
    assert turn["messages"] == [] and "bees" in turn["added"][0]["start"]


@pytest.mark.conformance
def test_threads_are_listed_latest_first_with_what_was_withdrawn(memory, get, monkeypatch):
    memory.add(said("Of no session", "2020-01-01"), **ANA)
    memory.add(said("Of the shop", "2021-01-01"), session_id="shop", scope="shop", **ANA)
    thread = converse(memory, "ana", "s", "Plan a trip", "To Oslo")
    converse(memory, "ana", "s", "To Lima", after=thread[:2])

    def listed(**params):
        found = get("threads", **params).json()["threads"]
        return [(own["session_id"], own["opening"], own["withdrawn"]) for own in found]

    trip, loose = ("s", "Plan a trip", 2), ("", "Of no session", 0)
    assert listed() == [trip, ("shop", "Of the shop", 0), loose]
    assert listed(scope="blog") == [trip, loose] and listed(only_withdrawn=True) == [trip]
    assert get("thread", session_id="shop", scope="blog").json()["turns"] == []
    first, second = turns(get)
    (left,) = first["branches"][0]["turns"]
    assert [own["messages"][0]["text"] for own in (left, second)] == ["To Oslo", "To Lima"]
    assert len(left["added"]) == len(second["added"]) == 1


@pytest.mark.conformance
def test_what_is_hidden_or_erased_is_in_no_view(memory, get):
    kept = memory.remember("Ana likes jam.", **ANA)
    memory.add(said("I keep a ferret called Zorro."), session_id="old", **ANA)
    memory.remember("Buy food for the ferret Zorro.", kind="task", **ANA)
    memory.end(memory.remember("Wash the ferret Zorro.", kind="task", **ANA).id, **ANA)
    complain(memory, "ana", "Order ferret food for Zorro", "No, the ferret Zorro hates that")
    thread = converse(memory, "ana", "s", "Hello", "My ferret Zorro bit me")
    converse(memory, "ana", "s", "I like tea. My ferret Zorro does not.", after=thread[:2])
    partly = turns(get)[-1]["messages"][0]["id"]

    def showing():
        views = {route: get(route) for route in ("threads", "digest", "tasks")}
        views["lessons"] = get("lessons", task="Order food")
        views["thread"] = get("thread", session_id="s")
        views["record"] = get("record", id=partly)
        return [route for route, reply in views.items() if "Zorro" in reply.text]

    assert len(showing()) == 6
    memory.add("Please forget what I said about the ferret.", **ANA)
    assert showing() == [] and turns(get)[0]["added"][0]["withheld"] == "hidden"
    (request,) = memory.list(kinds=["forget_request"], **ANA)
    memory.forget(ids=[request.id], **ANA)
    assert showing() == [] and turns(get)[0]["added"][0]["withheld"] == "gone"
    assert kept.text in get("digest").text


def test_a_key_for_one_user_is_not_shown_what_came_from_another(memory):
    memory.remember("The team's code word is plover.", user_id="team", pinned=True)
    converse(memory, "ana", "s", "Hello", also=["team"])
    assert "plover" in routes_of(memory)("thread", session_id="s", **ANA).text
    reply = routes_of(memory, only_user="ana")("thread", session_id="s")
    assert "plover" not in reply.text and "team" not in reply.text


def test_the_digest_is_the_briefing_line_for_line(memory, get):
    memory.remember("Answer in French.", kind="instruction", **ANA)
    memory.remember("Pay the rent.", kind="task", due="2020-01-01", **ANA)
    memory.remember("The shop runs on Heroku.", scope="shop", **ANA)
    converse(memory, "ana", "s", "I keep bees.")
    digest = get("digest", scope="blog").json()
    assert digest["text"] == memory.briefing(scope="blog", **ANA)
    told = [line for line in digest["text"].splitlines() if line[0] not in "<#"]
    lines = [line["text"] for part in digest["parts"] for line in part["lines"]]
    assert lines == [line.removeprefix("- ") for line in told]
