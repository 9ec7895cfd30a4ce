"""One request, or one caller's many, must not cost everyone else."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from evals.support.server import serving
from memgraph.core.intake import screen
from tests.helpers import completion, eventually, loopback

SHARED = {"page": "word " * 12_000}
RESULT = {"type": "tool_result", "tool_use_id": "1", "content": "ok"}


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("add", {"messages": [1] * 200_000}, 413, "in parts"),
        ("add", {"messages": ["x"], "metadata": {"a": [[]] * 200_000}}, 413, "in parts"),
        ("add", {"messages": [1] * 20_000}, 422, "10,000 items"),
        ("add", {"messages": ["x"] * 1000, "metadata": SHARED}, 422, "in parts"),
        ("add", {"messages": "x", **dict.fromkeys(map(str, range(50_000)))}, 422, "0: Extra"),
        ("add", {"messages": [{"role": "user", "content": [RESULT] * 11_000}]}, 422, "in parts"),
        ("recall", {"query": "x", "kinds": [1] * 9000}, 422, "kinds.0"),
        ("recall", {"query": "x", "filter": {"role": {"$in": [1] * 20_000}}}, 422, "10,000"),
        ("forget", {"ids": ["a"] * 20_000}, 422, "10,000 items"),
        ("add", {"messages": '[{",' * 45_000, "session_id": "s", "ttl": 9e4}, 200, ""),
    ],
    ids=lambda value: str(value)[:14],
)
def test_a_huge_request_gets_a_short_refusal(served, route, body, status, cause):
    url = f"{served.url}/v1/{route}?user_id={served.user}"
    reply = httpx.post(url, json=body, headers=served.headers, timeout=60)
    assert reply.status_code == status and cause in reply.text
    assert status == 200 or len(reply.text) < 300


def test_shared_metadata_is_screened_once(memory, monkeypatch):
    screened, redact = [], screen.redact_field
    monkeypatch.setattr(screen, "redact_field", lambda *a: screened.append(a[0]) or redact(*a))
    messages = [{"role": "user", "content": f"Pot {n}", "metadata": {"n": n}} for n in range(300)]
    shared = SHARED | {"password": "hunter2-Xq9", "n": -1}
    stored = memory.add(messages, user_id="ana", metadata=shared)
    assert screened.count("page") == 1 and "hunter2" not in str([r.metadata for r in stored])
    assert [record.metadata["n"] for record in stored] == list(range(300))


def test_calls_that_wait_for_the_model_hold_up_no_others(store, memory, open_memory):
    memory.add("I keep bees.", user_id="ana")
    rival = {"Authorization": f"Bearer {open_memory(tenant='rival').keys.create()[1]}"}
    waiting, answer = [], threading.Event()

    def model(_):
        waiting.append(1)
        answer.wait(120)
        return completion("{}")

    with loopback(model) as url, ThreadPoolExecutor(45) as pool:
        env = os.environ | {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "none"}
        env["MEMGRAPH_BACKGROUND"] = "false"
        with (
            serving(store, "--model", "openai:m", "-u", "ana", env=env) as served,
            httpx.Client(base_url=served.url, headers=served.headers, timeout=60) as http,
        ):
            try:
                body = {"question": "What do I keep?"}
                asked = [pool.submit(http.post, "/v1/ask", json=body) for _ in range(45)]
                eventually(lambda: len(waiting) >= 40, seconds=120)
                search = {"query": "bees"}
                assert http.get("/health").is_success
                assert http.post("/v1/recall", json=search, headers=rival).is_success
                assert "keep bees" in http.post("/v1/recall", json=search).text
                assert http.post("/v1/add", json={"messages": "And hens."}).is_success
                assert not any(call.done() for call in asked)
            finally:
                answer.set()
            assert {call.result().status_code for call in asked} <= {200, 424}
