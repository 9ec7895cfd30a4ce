"""Past `max_thread_tokens`, a thread's oldest turns give way in large, rare steps."""

import json
from itertools import pairwise

import pytest
from langchain_core.messages import AIMessage

from memgraph.core.threads import reading
from tests import wire
from tests.scripted import capable

LIMIT = 8000
DETAIL = "The spare key to the greenhouse is under the third terracotta pot."
TOPICS = ("tomatoes", "taxes", "a bicycle", "the choir", "a trip north", "sourdough", "the roof")


def tokens(messages):
    """Of all that the model reads, and counted apart from memory's own count."""
    calls = [call["function"] for own in messages for call in own.get("tool_calls", ())]
    return sum(len(text) for text in [*map(text_of, messages), *map(json.dumps, calls)]) // 4


def text_of(message):
    return message["content"] or ""


class Host:
    """Keeps a thread as OpenAI's API has it, and sends `turn.messages` to a strict provider."""

    def __init__(self, memory, limit=LIMIT):
        self.memory, self.limit = memory, limit
        self.thread, self.prompts = [{"role": "system", "content": "Be kind."}], []

    def say(self, text, rounds=0, result="Nothing new there. " * 10, argument="news"):
        self._append({"role": "user", "content": text})
        for _ in range(rounds):
            self._call_the_model()
            id = f"call_{len(self.thread)}"
            function = {"name": "search", "arguments": json.dumps({"for": argument})}
            call = {"id": id, "type": "function", "function": function}
            self._append({"role": "assistant", "content": None, "tool_calls": [call]})
            self._append({"role": "tool", "tool_call_id": id, "content": f"{id}: {result}"})
        self._call_the_model()
        reply = f"Here is thought {len(self.thread)} on that. " + "It takes some patience. " * 6
        self._append({"role": "assistant", "content": reply})
        return "\n".join(map(text_of, self.prompts[-1]))

    def _append(self, message):
        self.thread.append(message)
        self.memory.add(message, user_id="ana", session_id="s")

    def _call_the_model(self):
        options = {"session_id": "s", "max_thread_tokens": self.limit}
        self.prompts.append(self.memory.for_turn(self.thread, user_id="ana", **options).messages)
        wire.Chat().check({"messages": self.prompts[-1]})

    def check_its_steps(self):
        """Returns how many it took."""
        assert max(map(tokens, self.prompts)) <= self.limit
        steps = [(old, new) for old, new in pairwise(self.prompts) if new[: len(old)] != old]
        assert steps
        assert all(tokens(old) - tokens(new) > self.limit / 5 for old, new in steps)
        return len(steps)


def narrator():
    """A chat model whose episodes, as real ones do, leave details out."""
    return capable(
        extract=lambda data: {
            "memories": [],
            "episode": {
                "title": "Plans",
                "plot": f"They talked it over: {data['messages'][-1]['text'][:30]}",
            },
        }
    )


@pytest.mark.parametrize("has_model", [False, True], ids=["no model", "a model"])
@pytest.mark.parametrize(
    ("turns", "limit"), [(30, 2400), pytest.param(500, LIMIT, marks=pytest.mark.slow)]
)
def test_a_long_thread_stays_under_its_limit_and_loses_nothing(
    open_memory, has_model, turns, limit
):
    memory = open_memory(model=narrator() if has_model else None)
    host = Host(memory, limit)
    for turn in range(1, turns):
        ask = f"What about {TOPICS[turn % len(TOPICS)]} in week {turn}?"
        host.say(DETAIL if turn == 3 else ask, rounds=turn % 5 == 0)
        if turn % 10 == 0:
            memory.flush()
    assert DETAIL in host.say("Where is the spare key to the greenhouse?")
    assert DETAIL not in [own["content"] for own in host.prompts[-1]]
    assert ("They talked it over" in host.prompts[-1][0]["content"]) == has_model
    assert host.check_its_steps() <= turns / 7


@pytest.mark.parametrize("long", ["result", "argument"])
@pytest.mark.parametrize("rounds", [20, pytest.param(300, marks=pytest.mark.slow)])
def test_one_turn_may_outgrow_the_limit(memory, long, rounds):
    host = Host(memory, 4000)
    host.say(DETAIL)
    sent = host.say("Search the whole archive.", rounds, **{long: "A page of minutes. " * 40})
    assert "Search the whole archive." in sent
    assert host.prompts[-1][-1] == host.thread[-2]
    assert DETAIL in host.say("Where is the spare key to the greenhouse?")
    assert host.check_its_steps() <= rounds / 5


def test_what_cannot_be_shortened_is_sent_whole_and_gives_way_with_the_next_turn(memory):
    host = Host(memory, 2000)
    host.say("Hello there.")
    assert host.say("Fetch the minutes.", 1, result="A page. " * 2000).count("A page.") >= 2000
    host.say("Thanks a lot.")
    assert tokens(host.prompts[-1]) <= 2000


@pytest.mark.conformance
def test_what_is_erased_leaves_the_account_though_the_host_still_has_it(memory, traces):
    host = Host(memory, 1200)
    host.say(DETAIL)
    for week in range(16):
        host.say(f"What about taxes in week {week}?")
    assert "terracotta" in host.prompts[-1][0]["content"]
    memory.forget(user_id="ana", matching="terracotta")
    assert traces("terracotta") == []
    assert "terracotta" not in host.say("Where is the spare key to the greenhouse?")


def test_a_reply_with_thinking_is_read_alike_by_the_quick_way_and_the_thorough_one():
    thinking = {"type": "thinking", "thinking": "Let me see. " * 50, "signature": "s"}
    usual = [thinking, {"type": "text", "text": "Under the pot."}]
    unusual = [*usual, {"type": "thinking", "thinking": ""}]
    quick, thorough = reading.read([AIMessage(own, id="a") for own in (usual, unusual)])
    assert quick._replace(parts=list(quick.parts)) == thorough
