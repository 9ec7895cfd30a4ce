"""What real clients send, turn after turn, to providers that enforce their rules."""

from functools import partial
from itertools import count

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import dynamic_prompt, wrap_model_call
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver

from memgraph import StoreError
from memgraph.langchain import with_memory
from memgraph.recall.turn import history, steps
from tests import wire
from tests.langchain import wired
from tests.langchain.wired import WEATHER
from tests.scripted import AgentModel

CAT, BOAT = "Ana's cat is called Miso.", "I moored the boat at Olhao, by the zinc shed."
ABOUT_THE_BOAT = "Where is the boat moored?"

everywhere = pytest.mark.parametrize(
    ("kind", "build"),
    [
        (wire.Claude, wired.agent),  # the strictest, and so the one for the quick suite
        pytest.param(wire.Claude, wired.graph, marks=pytest.mark.slow),
        *(
            pytest.param(kind, build, marks=pytest.mark.slow)
            for kind in (wire.Chat, wire.Responses, wire.Gemini)
            for build in (wired.agent, wired.graph)
        ),
    ],
)
both_hosts = pytest.mark.parametrize("build", [wired.agent, wired.graph])
either_order = pytest.mark.parametrize("order", ["before", "after"])


@pytest.fixture
def kind():
    return wire.Claude


@pytest.fixture
def build():
    return wired.agent


@pytest.fixture
def provider(kind):
    return kind()


@pytest.fixture
def model(provider, monkeypatch):
    with wired.client_of(provider, monkeypatch) as client:
        yield client


@pytest.fixture
def begin(build, model, provider, memory):
    return partial(wired.Thread, build, model, provider, memory)


@pytest.fixture
def known(memory):
    """One thing for the briefing, and one that has to be recalled."""
    cat = memory.remember(CAT, user_id="ana", pinned=True)
    memory.add(BOAT, user_id="ana", session_id="old", timestamp="2026-01-05T10:00")
    memory.add("Good night.", user_id="ana", session_id="later", timestamp="2026-02-05T10:00")
    memory.flush()
    return cat


def under_way(thread):
    thread.say("Hello there.")
    sent = thread.say(ABOUT_THE_BOAT, WEATHER)
    assert "Miso" in sent
    assert "Olhao" in sent
    return thread


def goes_on(thread):
    thread.say("And the weather?", WEATHER)
    return thread.say("Thanks a lot.")


@everywhere
def test_the_prompt_only_grows_and_shows_nothing_twice(begin, known, provider):
    thread = under_way(begin())
    thread.say("Tell me again where I moored the boat, and my cat's name.", WEATHER, WEATHER)
    sent = goes_on(thread)
    assert provider.fresh_starts == 0
    assert (sent.count("Miso"), sent.count("Olhao")) == (1, 1)
    saved = repr((thread.saver.storage, thread.saver.writes, thread.saver.blobs))
    assert "moored" in saved
    assert not any(words in saved for words in ("Miso", "Olhao", "<memory"))


@everywhere
def test_the_readmes_agent_needs_no_checkpointer_or_system_prompt(begin, known, provider):
    sent = goes_on(under_way(begin(checkpoints=False, system=None)))
    assert provider.fresh_starts == 0
    assert (sent.count("Miso"), sent.count("Olhao")) == (1, 1)


@everywhere
@pytest.mark.parametrize("checkpoints", [True, False])
def test_a_new_users_first_thread(begin, memory, provider, checkpoints):
    thread = begin(checkpoints=checkpoints, system=None)
    thread.say("My cat is called Miso.", WEATHER)
    memory.remember("Ana is allergic to shrimp.", user_id="ana", pinned=True)
    sent = goes_on(thread)
    assert provider.fresh_starts == 0
    assert (sent.count("Miso"), sent.count("shrimp")) == (1, 1)


@everywhere
def test_a_new_pin_and_a_changed_fact_arrive_with_the_next_turn(begin, known, memory, provider):
    home = partial(memory.remember, user_id="ana", subject="user", predicate="lives_in")
    home("Ana lives in Tartu.", object="Tartu", timestamp="2025-01-01")
    thread = under_way(begin())
    assert "Tartu" in provider.sent
    memory.remember("Ana is allergic to shrimp.", user_id="ana", pinned=True)
    assert "shrimp" in thread.say("Tell me a joke.")
    home("Ana lives in Braga.", object="Braga")
    assert "Braga" in thread.say("Another one.")
    thread.say("Where do I live, and what am I allergic to?")
    sent = goes_on(thread)
    assert provider.fresh_starts == 0
    assert (sent.count("shrimp"), sent.count("lives in Braga")) == (1, 1)


@everywhere
def test_another_process_sends_the_same(begin, known, memory, open_memory, provider):
    thread = under_way(begin())
    memory.close()
    thread.restart(open_memory())
    assert goes_on(thread).count("Olhao") == 1
    assert provider.fresh_starts == 0


@everywhere
def test_after_a_pause_the_briefing_is_made_anew(begin, known, memory, provider, monkeypatch):
    thread = under_way(begin())
    memory.correct(known.id, "Ana's cat is called Tofu.", user_id="ana")
    with monkeypatch.context() as patch:
        patch.setattr(history, "PAUSE_SECONDS", 0)
        thread.say("I am back.")
    sent = goes_on(thread)
    assert provider.fresh_starts == 1
    assert (sent.count("Miso"), sent.count("Tofu")) == (0, 1)


@everywhere
@pytest.mark.parametrize("word", ["Miso", "Olhao"], ids=["briefed", "recalled"])
def test_what_is_erased_leaves_the_prompt(begin, known, memory, provider, word):
    thread = under_way(begin())
    memory.forget(user_id="ana", matching=word)
    assert word not in thread.say("Tell me a joke.")
    assert word not in goes_on(thread)
    assert provider.fresh_starts == 1


@pytest.mark.conformance
@pytest.mark.parametrize("owner", ["ana", "team"])
@pytest.mark.parametrize("how", [{"matching": "quokka"}, {"everything": True}], ids=str)
def test_what_is_erased_leaves_the_store(begin, known, memory, provider, traces, owner, how):
    memory.remember("The mascot is a quokka.", user_id=owner, pinned=True)
    thread = under_way(begin(also=["team"]))
    memory.remember("The quokka eats figs.", user_id=owner, pinned=True)
    assert thread.say("Tell me a joke.").count("quokka") == 2
    memory.forget(user_id=owner, **how)
    assert traces("quokka") == []
    assert "quokka" not in goes_on(thread)
    assert provider.fresh_starts == 1


@everywhere
def test_an_erasure_in_the_middle_of_a_turn(begin, known, provider):
    thread = under_way(begin())
    forget = "memory_forget", {"ids": [known.id], "confirm": True}
    assert "Miso" not in thread.say("Erase my pet's name.", WEATHER, forget, WEATHER)
    assert "Miso" not in goes_on(thread)
    assert provider.fresh_starts == 1


@everywhere
def test_what_a_request_to_forget_hides_leaves_the_prompt(begin, known, memory, provider):
    thread = under_way(begin())
    memory.add("Forget what I said about the boat.", user_id="ana", session_id="other")
    assert "Olhao" not in memory.recall(ABOUT_THE_BOAT, user_id="ana").context
    assert "Olhao" not in thread.say("Tell me a joke.")
    assert "Olhao" not in goes_on(thread)
    assert provider.fresh_starts == 1


@both_hosts
def test_an_unrelated_erasure_changes_nothing(begin, known, memory, provider):
    thread = under_way(begin(also=["team"]))
    for user in ("ana", "team", "bob"):
        memory.add("The invoice for the zither is paid.", user_id=user, session_id="other")
        memory.forget(user_id=user, matching="zither")
    memory.forget(user_id="bob", everything=True)
    goes_on(thread)
    assert provider.fresh_starts == 0


@pytest.mark.conformance
@pytest.mark.parametrize("upset", ["erasure", "erasure in mid-turn"])
def test_two_threads_that_begin_alike_keep_their_own_prompts(begin, known, memory, upset):
    one, other = begin(checkpoints=False), begin(checkpoints=False)
    one.say("Hello there.")
    if upset == "erasure":
        memory.forget(user_id="ana", ids=[known.id])
        other.say("Hello there.")
    else:
        shrimp = memory.remember("Ana is allergic to shrimp.", user_id="ana", pinned=True)
        other.say("Hello there.", ("memory_forget", {"ids": [shrimp.id], "confirm": True}))
    goes_on(one)
    goes_on(other)


@everywhere
@pytest.mark.parametrize("failing", [{0, 1, 2}, {0}, {1}, {2}], ids=str)
def test_memory_fails_for_some_calls_of_a_turn(begin, known, monkeypatch, failing):
    thread, calls, for_turn = under_way(begin(strict=False)), count(), steps.for_turn

    def flaky(*arguments):
        if next(calls) in failing:
            raise StoreError("The store is away.")
        return for_turn(*arguments)

    monkeypatch.setattr(steps, "for_turn", flaky)
    thread.say("Is it warm enough to sail?", WEATHER, WEATHER)
    assert goes_on(thread).count("Miso") == 1


def test_a_streamed_reply_that_had_no_memory_loses_its_thinking(memory, monkeypatch):
    def away(*arguments):
        raise StoreError("The store is away.")

    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "bare"}
    inner = AgentModel(reply=lambda seen: AIMessage([thinking, {"type": "text", "text": "ok"}]))
    model, thread = with_memory(inner, memory, user_id="ana"), [HumanMessage("Hello there.")]
    model.invoke(thread)  # so that the turn has a note
    with monkeypatch.context() as patch:
        patch.setattr(steps, "for_turn", away)
        (reply,) = model.stream(thread)
    model.invoke([*thread, reply, HumanMessage("Thanks a lot.")])
    assert "Hm." not in repr(inner.prompts[-1])


@everywhere
def test_compaction_keeps_the_request_valid(begin, known, provider):
    thread = begin(max_thread_tokens=2000, max_tokens=300)
    provider.answer = "It will stay dry and mild along the coast. " * 20
    thread.say("The code of my locker is on a card in the blue atlas.")
    for day in range(9):
        thread.say(f"How is the weather on day {day}?", WEATHER)
    assert 1 <= provider.fresh_starts <= 2
    assert "blue atlas" in thread.say("Where is the card with my locker's code?")
    assert provider.sent.count("Miso") == 1


@everywhere
def test_compaction_in_the_middle_of_a_turn(begin, known, provider):
    thread = under_way(begin(max_thread_tokens=1500, max_tokens=400))
    long_call = "weather", {"city": "Faro, or a town nearby. " * 25}
    sent = thread.say("Try every town on the coast.", *[long_call] * 10)
    assert "Try every town" in sent
    assert sent.count("or a town nearby") < 25 * 10
    goes_on(thread)
    assert 1 <= provider.fresh_starts <= 3


@either_order
@pytest.mark.parametrize("system", ["Be kind.", None])
def test_anthropics_cache_is_read_as_without_memory(begin, known, model, provider, order, system):
    asks = ["Hello there.", ABOUT_THE_BOAT, "A joke?", "What is my cat called?", "Thanks a lot."]
    caching = [AnthropicPromptCachingMiddleware()]

    def unread(say):
        """The blocks of each request after the first that did not come from the cache."""
        for ask in asks:
            say(ask)
        served = zip(provider.prompts[-4:], provider.cached[-4:], strict=True)
        return [len(prompt) - cached for prompt, cached in served]

    plain = create_agent(
        model, system_prompt=system, middleware=caching, checkpointer=InMemorySaver()
    )
    without = unread(lambda ask: plain.invoke({"messages": [ask]}, {"thread_id": "t"}))
    assert unread(begin(system=system, **{order: caching}).say) == without == [3] * 4
    assert "Olhao" in provider.sent


@either_order
def test_another_middleware_may_write_the_system_prompt(begin, known, provider, order):
    writing = dynamic_prompt(lambda request: "Be brief.")
    sent = goes_on(under_way(begin(**{order: [writing]})))
    assert (sent.count("Be brief."), sent.count("Miso")) == (1, 1)
    assert provider.fresh_starts == 0


@either_order
@pytest.mark.slow
def test_what_a_trimmed_window_has_lost_is_recalled(begin, known, order):
    @wrap_model_call
    def last_six(request, handler):
        window = request.messages[-6:]
        first = next(n for n, message in enumerate(window) if message.type == "human")
        return handler(request.override(messages=window[first:]))

    thread = begin(**{order: [last_six]})
    for turn in range(1, 21):
        sent = thread.say("My locker is by the kiln." if turn == 3 else f"Count to {turn}.")
    assert len(thread.messages) == 40
    assert "kiln" not in sent
    sent = thread.say("Where is my locker?", WEATHER)
    assert (sent.count("kiln"), sent.count("Miso")) == (1, 1)
