"""Protocol faults, through the real ChatOpenAI client and a server on this machine."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from langchain_core.exceptions import ModelAuthenticationError, ModelRateLimitError

from tests.helpers import completion, eventually, held, loopback, said
from tests.scripted import Scripted, item, knows

FACTS = {
    "bees": "The user keeps bees.",
    "oboe": "The user plays oboe.",
    "Leeds": "The user lives in Leeds.",
}
MESSAGES = [said("I keep bees"), said("I play oboe"), said("I live in Leeds")]
extract = knows(*(item(quote, text) for quote, text in FACTS.items()))


def data_of(request):
    return json.loads(request["messages"][-1]["content"])


def honest(request):
    return json.dumps(extract(data_of(request)))


@pytest.fixture
def served(open_memory, monkeypatch):
    with ExitStack() as stack:

        def serve(reply):
            monkeypatch.setenv("OPENAI_BASE_URL", stack.enter_context(loopback(reply)))
            monkeypatch.setenv("OPENAI_API_KEY", "x")
            monkeypatch.setenv("MEMGRAPH_GUARDS", "strict")  # these servers answer no probe
            return open_memory(model="openai:gpt-5-pro", guards="strict")

        yield serve


def test_wrapped_json_is_read(served):
    memory = served(
        lambda r: completion(
            f'<think>{{x}} {{"memories": []}}</think>Sure {{ok}}:\n```json\n{honest(r)}\n```\nDone.'
        )
    )
    memory.add(MESSAGES, user_id="ana")
    assert memory.flush().totals == {
        "calls": 1,
        "extracted": 1,
        "input_tokens": 100,
        "output_tokens": 10,
    }
    assert held(memory) == list(FACTS.values())


@pytest.mark.parametrize("finish", ["length", "stop"])
def test_a_truncated_reply_is_retried_on_a_smaller_batch(served, finish):
    def reply(request):
        text = honest(request)
        return (
            completion(text[:-30], finish)
            if len(data_of(request)["messages"]) > 2
            else completion(text)
        )

    memory = served(reply)
    memory.add(MESSAGES, user_id="ana")
    assert memory.flush().reasons == []
    assert held(memory) == list(FACTS.values())


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (completion('{"memories": [{"text": "The us', "length"), "cut off"),
        (completion("I cannot help with that."), "unreadable"),
        (completion(None), "unreadable"),
        (completion(None, "content_filter"), "declined"),
        (completion('{"facts": []}'), "memories"),
        ((401, {"error": {"message": "Incorrect API key"}}), "Incorrect API key"),
        ((429, {"error": {"message": "Slow down"}}), "Slow down"),
        ((500, {"error": {"message": "Overloaded"}}), "Overloaded"),
    ],
)
def test_a_failure_is_visible_and_its_work_stays_queued(served, fault, reason):
    faults = [fault]
    memory = served(lambda request: faults[0] if faults else completion(honest(request)))
    memory.add(MESSAGES, user_id="ana")
    status = memory.flush()
    assert status.failed and not status.totals and reason in status.reasons[0]
    assert memory.recall("bees", user_id="ana").hits

    faults.clear()
    assert memory.flush().failed == 0
    assert held(memory) == list(FACTS.values())


@pytest.mark.parametrize("kind", [ModelRateLimitError, ModelAuthenticationError])
def test_any_providers_outage_costs_one_call_and_not_one_a_segment(open_memory, kind):
    def fail(_):
        raise kind("no")

    memory = open_memory(model=(model := Scripted(extract=fail)))
    memory.add([said("I keep bees", f"2026-03-0{day}") for day in "1234"], user_id="ana")
    assert memory.flush().failed == len(model.calls) == 1


def test_a_server_that_takes_no_schema_is_asked_without(served):
    refusal = 400, {"error": {"message": "response_format is not supported"}}
    memory = served(lambda r: refusal if "response_format" in r else completion(honest(r)))
    memory.add(MESSAGES, user_id="ana")
    assert memory.flush().failed == 0 and len(held(memory)) == 3


def test_a_verdict_on_an_invented_id_changes_nothing(served):
    memory = served(lambda _: completion('{"verdicts": [{"n": 14, "verdict": "conflict"}]}'))
    facts = ["Ana loves olives", "Ana grows olives", "Ana sells olives", "Ana can't stand olives"]
    for text in facts:
        memory.remember(text, user_id="ana")
    assert held(memory) == facts and memory.status().totals["calls"] == 3


def test_a_memory_is_kept_through_an_outage_and_judged_after_it(served):
    replies = [(503, {"error": {"message": "down"}})]
    memory = served(lambda _: replies[-1])
    memory.remember("I love olives", user_id="ana", timestamp="2026-01-01")
    memory.remember("I can't stand olives", user_id="ana", timestamp="2026-02-01")
    assert len(held(memory)) == 2 and memory.flush().failed == 1

    replies.append(completion('{"verdicts": [{"n": 1, "verdict": "conflict"}]}'))
    assert memory.flush().reasons == []
    assert held(memory) == ["I can't stand olives"]


@pytest.mark.slow
def test_the_worker_command_runs_the_queue_and_stops_cleanly(served, store):
    memory = served(lambda request: completion(honest(request)))
    memory.add([*MESSAGES, said("Much later", "2026-04-01")], user_id="ana")
    worker = subprocess.Popen(
        [sys.executable, "-m", "memgraph", "worker", "--store", store, "--model", "openai:m"]
    )
    try:
        eventually(lambda: len(held(memory)) == 3, seconds=90)
        # Any thread may take a signal. On Linux, one that is sent to a thread's id goes to it.
        threads = sorted(int(task.name) for task in Path(f"/proc/{worker.pid}/task").glob("*"))
        os.kill(threads[1] if threads else worker.pid, signal.SIGTERM)
        assert worker.wait(60) == 0
    finally:
        worker.kill()


@pytest.mark.skipif(not os.environ.get("MEMGRAPH_TEST_MODEL"), reason="names a real chat model")
def test_a_real_model(open_memory):
    memory = open_memory(model=os.environ["MEMGRAPH_TEST_MODEL"], timeout=600)
    memory.add("I work as a midwife.", user_id="ana")
    assert memory.flush().failed == 0
    assert "midwife" in " ".join(held(memory))


def test_a_small_context_window_splits_the_segment(served):
    overflow = 400, {"error": {"message": "Too big", "code": "context_length_exceeded"}}
    memory = served(
        lambda r: overflow if len(r["messages"][-1]["content"]) > 160 else completion(honest(r))
    )
    memory.add(MESSAGES, user_id="ana")
    assert memory.flush().reasons == [] and len(held(memory)) == 3


def test_a_segment_that_keeps_failing_is_set_aside_and_blocks_nothing(served):
    poison = ["bees"]
    memory = served(
        lambda r: completion("???" if any(word in honest(r) for word in poison) else honest(r))
    )
    memory.add(
        [said("I keep bees", "2026-01-01"), said("I play oboe", "2026-02-01")], user_id="ana"
    )
    assert memory.flush().failed == 1
    memory.add(said("I live in Leeds", "2026-03-01"), user_id="ana")
    assert memory.flush().failed == 1 and len(held(memory)) == 2

    poison.clear()
    assert memory.flush().reasons == []
    assert [len(fact.sources) for fact in memory.list(user_id="ana", kinds=["fact"])] == [1, 1, 1]


def test_a_segment_that_breaks_the_server_is_set_aside_once_the_model_answers_others(served):
    def reply(request):
        if request["messages"][-1]["content"] == "Say OK.":
            return completion("OK")
        broken = "bees" in honest(request)
        return (500, {"error": {"message": "Oops"}}) if broken else completion(honest(request))

    memory = served(reply)
    memory.add([said("I keep bees", "2026-01-01"), said("I play oboe")], user_id="ana")
    for _ in range(3):  # so far it looks like an outage
        assert memory.flush().failed == 1 and held(memory) == []
    assert memory.flush().failed == 1 and held(memory) == [FACTS["oboe"]]


def test_a_long_outage_sets_nothing_aside(served):
    memory = served(lambda _: (500, {"error": {"message": "Oops"}}))
    memory.add([said("I keep bees", "2026-01-01"), said("I play oboe")], user_id="ana")
    for _ in range(6):
        status = memory.flush()
        assert (status.failed, status.pending) == (1, 0)


def test_the_queue_resumes_by_itself_however_long_the_outage(open_memory, monkeypatch):
    monkeypatch.setattr("memgraph.models.rest.REST_SECONDS", (0.5,))
    monkeypatch.setattr("memgraph.write.worker.RETRY_SECONDS", ())  # as if they had all been used
    outages = [ModelRateLimitError("Slow down")] * 2

    def recovering(data):
        if outages:
            raise outages.pop()
        return extract(data)

    memory = open_memory(model=Scripted(extract=recovering), background=True, idle_seconds=0)
    memory.add(MESSAGES, user_id="ana")
    eventually(lambda: len(held(memory)) == 3)


@pytest.mark.parametrize(("status", "requests"), [(401, 1), (429, 3)])
def test_retries_are_bounded_and_a_bad_key_gets_none(served, status, requests):
    seen = []
    memory = served(lambda request: seen.append(request) or (status, {"error": {"message": "no"}}))
    memory.add(MESSAGES, user_id="ana")
    assert memory.flush().failed == 1 and len(seen) == requests


@pytest.mark.parametrize("provider", ["lmstudio", "openrouter"])
def test_compatible_servers_work_by_name_and_get_a_strict_schema(
    open_memory, monkeypatch, provider
):
    seen = []
    with loopback(lambda request: seen.append(request) or completion(honest(request))) as url:
        monkeypatch.setenv(f"{provider.upper()}_BASE_URL", url)
        monkeypatch.setenv("OPENROUTER_API_KEY", "x")
        memory = open_memory(model=f"{provider}:some/model:free", guards="strict")
        memory.add(MESSAGES, user_id="ana")
        assert memory.flush().failed == 0
    wanted = seen[0]["response_format"]["json_schema"]
    assert seen[0]["model"] == "some/model:free" and wanted["strict"]
    for shape in (wanted["schema"], wanted["schema"]["properties"]["memories"]["items"]):
        assert (
            shape["required"] == list(shape["properties"])
            and shape["additionalProperties"] is False
        )
    assert '"default"' not in json.dumps(wanted)
