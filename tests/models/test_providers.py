"""One suite for every provider's real LangChain client, against a server on this machine."""

import json
import os
import threading
import time
from functools import partial
from types import SimpleNamespace

import pytest
from langchain import chat_models
from langchain.agents import create_agent
from langchain_core.tools import tool

from memgraph.langchain import MemoryMiddleware
from tests.helpers import held, loopback, said
from tests.protocols import PROVIDERS, Anthropic, Bedrock, Gemini, Ollama, OpenAI, Responses
from tests.scripted import always, item, passes, sees

FACTS = {
    "bees": "The user keeps bees.",
    "oboe": "The user plays oboe.",
    "Leeds": "The user lives in Leeds.",
}
MESSAGES = [said("I keep bees"), said("I play oboe"), said("I live in Leeds")]
extract = sees(*(item(quote, text) for quote, text in FACTS.items()))
# A developer's own keys and addresses must not take a client anywhere else.
SETTINGS_OF_CLIENTS = ("OPENAI", "AZURE", "ANTHROPIC", "GOOGLE", "GEMINI", "AWS", "LANGSMITH")
ATTEMPTS = 3  # at most, by a client, for one call


def label(value):
    return value if isinstance(value, str) else type(value).__name__


every_provider = pytest.mark.parametrize("provider", PROVIDERS, ids=label)


class Server:
    """Answers honestly, unless `fault(request)` gives something else to send."""

    def __init__(self, provider):
        self.provider, self.requests = provider, []
        self.fault = lambda request: None

    def __call__(self, request):
        self.requests.append(request)
        return self.fault(request) or self.provider.reply(self.answer(request))

    def data(self, request):
        return json.loads(self.provider.text(request))

    def answer(self, request):
        data = self.data(request)
        if "questions" in data:
            return json.dumps(passes(data))
        return json.dumps(always("compatible")(data) if "pairs" in data else extract(data))


@pytest.fixture
def server(provider, monkeypatch):
    """From here on, the provider's name leads to this server."""
    for name in [name for name in os.environ if name.startswith(SETTINGS_OF_CLIENTS)]:
        monkeypatch.delenv(name)
    # These clients wait for seconds between attempts, whatever the server says.
    impatient = SimpleNamespace(**vars(time) | {"sleep": lambda seconds: None})
    monkeypatch.setattr("tenacity.nap.time", impatient)
    monkeypatch.setattr("botocore.endpoint.time", impatient)
    with loopback(server := Server(provider)) as url:
        for name, value in provider.environment.items():
            monkeypatch.setenv(name, value.format(url=url))
        arguments = {name: value.format(url=url) for name, value in provider.arguments.items()}
        local = partial(chat_models.init_chat_model, **arguments)
        monkeypatch.setattr(chat_models, "init_chat_model", local)
        yield server


@pytest.fixture
def memory(open_memory, provider, server):
    return open_memory(model=provider.name, guards="structural")


@pytest.fixture
def long_rest(monkeypatch):
    """So that it outlasts the test, however slow the machine."""
    monkeypatch.setattr("memgraph.models.rest.REST_SECONDS", (3600,))


def nodes(schema):
    """The schema, and every schema in it."""
    yield schema
    named = (*schema.get("properties", {}).values(), *schema.get("$defs", {}).values())
    for inner in filter(None, (*named, *schema.get("anyOf", ()), schema.get("items"))):
        yield from nodes(inner)


def depth(schema):
    inner = (*schema.get("properties", {}).values(), *schema.get("anyOf", ()), schema.get("items"))
    return ("properties" in schema) + max(map(depth, filter(None, inner)), default=0)


def check_schema(provider, schema):
    found = list(nodes(schema))
    assert not {keyword for node in found for keyword in node} & {*provider.refuses, "x-as-text"}
    if isinstance(provider, Ollama):
        return
    assert all(node.keys() & {"type", "anyOf"} for node in found)
    objects = [node for node in found if node.get("type") == "object"]
    assert all(node["properties"] and node["additionalProperties"] is False for node in objects)
    counts = {
        "optional": sum(len(node["properties"].keys() - node["required"]) for node in objects),
        "unions": sum("anyOf" in node for node in found),
        "properties": sum(len(node["properties"]) for node in objects),
        "choices": sum(len(node.get("enum", ())) for node in found),
        "depth": depth(schema),
    }
    assert all(counts[name] <= most for name, most in provider.most.items()), counts


@every_provider
@pytest.mark.parametrize("guards", ["auto", "strict"])
def test_each_call_carries_a_schema_that_the_provider_takes(open_memory, provider, server, guards):
    memory = open_memory(model=provider.name, guards=guards)
    memory.add(MESSAGES, user_id="ana")
    assert memory.flush().reasons == [] and held(memory) == list(FACTS.values())
    memory.remember("The user can't stand bees.", user_id="ana")

    schemas = [provider.schema(request) for request in server.requests]
    first_fields = ["answers", "memories", "verdicts"][0 if guards == "auto" else 1 :]
    assert all(field in own["properties"] for field, own in zip(first_fields, schemas, strict=True))
    for schema in schemas:
        check_schema(provider, schema)
    totals = memory.status().totals
    assert (totals["calls"], totals["input_tokens"], totals["output_tokens"]) == (2, 200, 20)


@every_provider
@pytest.mark.parametrize("side", ["reply", "input"])
def test_what_is_too_long_is_read_in_halves(memory, provider, server, side):
    # Whole JSON, so that only the provider's own sign can tell that the reply was cut off.
    cut_off = provider.reply('{"memories": []}', cut_off=True)
    fault = cut_off if side == "reply" else provider.too_long
    server.fault = lambda request: len(server.data(request).get("messages", ())) > 2 and fault
    memory.add(MESSAGES, user_id="ana")
    assert memory.flush().reasons == [] and held(memory) == list(FACTS.values())


@every_provider
def test_a_refusal_fails_its_own_segment_and_no_other(memory, provider, server):
    server.fault = lambda request: "bees" in server.answer(request) and provider.refusal()
    memory.add([said("I keep bees", "2026-01-01"), said("I play oboe")], user_id="ana")
    status = memory.flush()
    assert status.failed == 1 and held(memory) == [FACTS["oboe"]]
    assert ("unreadable" if isinstance(provider, Ollama) else "declined") in status.reasons[0]


@pytest.mark.parametrize(
    ("provider", "outage"),
    [(own, outage) for own in PROVIDERS for outage in ("throttle", "bad key", *own.outages)],
    ids=label,
)
@pytest.mark.usefixtures("long_rest")
def test_an_outage_costs_one_call_and_pauses_the_queue(memory, provider, server, outage):
    faults = {"throttle": provider.throttle, "bad key": provider.bad_key} | provider.outages
    server.fault = lambda request: faults[outage]
    for session, message in enumerate(MESSAGES):
        later = said("I said so yesterday, and it still holds", "2026-03-11")
        memory.add([message, later], user_id="ana", session_id=str(session))
    status = memory.flush(user_id="ana")
    assert (status.failed, status.pending) == (1, 2)  # a job for each session, as before
    assert any(reason.startswith("extract: paused") for reason in status.reasons)
    assert all(("refused the key" in reason) == (outage == "bad key") for reason in status.reasons)
    assert len(server.requests) <= ATTEMPTS
    assert all(request == server.requests[0] for request in server.requests)

    server.fault = lambda request: None
    assert memory.flush().reasons == [] and sorted(held(memory)) == sorted(FACTS.values())


@pytest.mark.parametrize("provider", [Bedrock()], ids=label)
def test_a_throttle_does_not_break_a_long_session_into_failed_jobs(memory, provider, server):
    server.fault = lambda request: provider.throttle
    memory.add([said(f"I keep bees in hive {n}") for n in range(120)], user_id="ana")
    status = memory.flush()
    assert (status.failed, status.pending, len(server.requests)) == (1, 0, ATTEMPTS)


@pytest.mark.parametrize(
    "provider", [OpenAI(), Anthropic(), Gemini(), Bedrock(), Ollama()], ids=label
)
@pytest.mark.usefixtures("long_rest")
def test_one_caller_waits_for_a_hanging_model_and_the_rest_are_queued(
    open_memory, provider, server
):
    woken = threading.Event()
    server.fault = lambda request: not woken.wait(60)
    memory = open_memory(model=provider.name, guards="structural", timeout=1)
    facts = ["Ana loves olives", "Ana grows olives", "Ana sells olives", "Ana paints olives"]
    try:
        for text in facts:
            memory.remember(text, user_id="ana")
    finally:
        woken.set()
    assert held(memory) == facts
    assert 1 <= len(server.requests) <= ATTEMPTS
    assert any(reason.startswith("judge: paused") for reason in memory.status().reasons)

    server.requests.clear()
    assert memory.flush().reasons == []
    judged = " ".join(map(provider.text, server.requests))
    assert all(text in judged for text in facts)


@every_provider
def test_one_stray_400_does_not_switch_schemas_off(memory, provider, server):
    server.fault = lambda request: provider.schema(request) and provider.bad_request
    memory.add(MESSAGES[0], user_id="ana")
    assert memory.flush().reasons == []

    server.fault = lambda request: None
    memory.add(MESSAGES[1], user_id="bo")
    assert memory.flush().reasons == memory.status().warnings == []
    assert provider.schema(server.requests[-1]) == provider.schema(server.requests[0])


@pytest.mark.parametrize("provider", [OpenAI(), Anthropic()], ids=label)
def test_a_server_that_keeps_refusing_schemas_is_spared_them(memory, provider, server, caplog):
    server.fault = lambda request: provider.schema(request) and provider.bad_request
    for user in ("ana", "bo", "cy"):
        server.requests.clear()
        memory.add(MESSAGES, user_id=user)
        assert memory.flush().reasons == []
    assert len(server.requests) == 1
    (warning,) = memory.status().warnings
    assert "schema for 'extract'" in warning and caplog.text.count(warning) == 1


@tool
def order_food(pet: str) -> str:
    """Order food for a pet."""
    return "ordered"


@pytest.mark.parametrize("provider", [OpenAI(), Responses(), Anthropic(), Gemini()], ids=label)
@pytest.mark.parametrize("in_blocks", [False, True], ids=["text", "blocks"])
def test_recall_beside_the_users_message_keeps_a_tool_loop_valid(
    open_memory, provider, server, in_blocks
):
    memory = open_memory()
    # An assistant's words are in no briefing, so they have to be recalled.
    memory.add(said("Your cat Miso only eats wet food.", role="assistant"), user_id="ana")
    memory.remember("Answer briefly.", user_id="ana", kind="instruction")
    replies = [provider.tool_call("order_food", {"pet": "cat"}), provider.reply("Done.")]
    server.fault = lambda request: replies.pop(0)
    model = chat_models.init_chat_model(provider.name)
    agent = create_agent(model, [order_food], middleware=[MemoryMiddleware(memory, user_id="ana")])
    words = "Order food for my cat."
    asked = {"role": "user", "content": [{"type": "text", "text": words}] if in_blocks else words}
    assert (
        agent.invoke({"messages": ["Hello.", ("ai", "Hi."), asked]})["messages"][-1].text == "Done."
    )

    (system, before), (same_system, after) = map(provider.conversation, server.requests)
    assert "Answer briefly." in json.dumps(system) and "Miso" not in json.dumps(system)
    assert system == same_system and before == after[:-2]  # so a provider's cache still applies
    assert [provider.part_played(turn) for turn in after] == [
        "user",
        "assistant",
        "user",
        "calls order_food",
        "answers order_food",
    ]
    assert ["Miso" in json.dumps(turn) for turn in after] == [False, False, True, False, False]
    assert json.dumps(after[2]).index(words) < json.dumps(after[2]).index("<memory")
