"""The real `langgraph dev`, driven through its SDK, with a scripted model behind ChatOpenAI."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph_sdk import get_sync_client

from evals.support.postgres import free_port
from graphs import draw
from tests.conftest import ROOT
from tests.helpers import completion, eventually, loopback
from tests.scripted import Scripted, item

REPLY = {
    "memories": [
        item("I'm vegetarian", "The user is vegetarian."),
        item("I'm vegetarian", "The user breeds llamas."),
    ],
    "searches": [{"query": "my cat"}],
    "enough": True,
}


@contextmanager
def running(command, folder, **environment):
    port = free_port()
    environment |= {
        "LANGGRAPH_CLI_NO_ANALYTICS": "1",
        "LANGGRAPH_NO_VERSION_CHECK": "true",
        "LANGSMITH_TRACING": "false",
    }
    server = subprocess.Popen(
        [*command, "--no-browser", "--port", str(port)], cwd=folder, env=os.environ | environment
    )
    client = get_sync_client(url=f"http://127.0.0.1:{port}", api_key=None)

    def ready():
        assert server.poll() is None
        try:
            return bool(client.assistants.search())
        except httpx.TransportError:
            return False

    try:
        eventually(ready, seconds=180)
        yield client
    finally:
        server.terminate()
        server.wait(60)


@pytest.fixture(scope="module")
def studio(chat, tmp_path_factory):
    folder = tmp_path_factory.mktemp("studio")  # the server writes beside its configuration
    chat.backup(folder / "memory.db")
    shutil.copy(ROOT / "langgraph.json", folder)
    shutil.copytree(ROOT / "graphs", folder / "graphs")
    command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-reload"]
    with loopback(lambda _: completion(json.dumps(REPLY))) as url:
        model = {"MEMGRAPH_MODEL": "openai:scripted", "OPENAI_BASE_URL": url, "OPENAI_API_KEY": "x"}
        with running(command, folder, MEMGRAPH_STORE="memory.db", **model) as client:
            yield client


@pytest.mark.slow
def test_the_command_needs_no_clone(chat, tmp_path):
    chat.backup(tmp_path / "own.db")
    with running(
        [sys.executable, "-m", "memgraph", "studio", "--store", "own.db"], tmp_path
    ) as client:
        found = client.runs.wait(None, "retrieval", input={"user_id": "ana", "query": "my cat"})
    assert "Miso" in found["result"]["context"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "nodes", "form", "expected"),
    [
        ("extraction", {"segment", "triage", "extract", "verify"}, {}, "The user is vegetarian."),
        ("ingestion", {"extraction", "consolidation", "commit"}, {}, "The user is vegetarian."),
        (
            "consolidation",
            {"match", "compare", "judge", "apply"},
            {"new": ["Ana rows"]},
            "Ana rows",
        ),
        (
            "retrieval",
            {"search", "plan", "follow", "check", "pack"},
            {"query": "my pet", "mode": "agentic"},
            "Miso",
        ),
        ("turn", {"brief", "orient", "recall"}, {"messages": ["What is my cat called?"]}, "Miso"),
    ],
)
def test_each_graph_is_drawn_described_and_run(studio, name, nodes, form, expected):
    (assistant,) = studio.assistants.search(graph_id=name)
    assert nodes <= {
        node["id"] for node in studio.assistants.get_graph(assistant["assistant_id"])["nodes"]
    }
    schemas = studio.assistants.get_schemas(assistant["assistant_id"])
    assert all(schemas[f"{part}_schema"] for part in ("input", "output", "state", "context"))
    assert len(schemas["input_schema"]["properties"]) <= 5
    session = {"session_id": "2026-02-09"} if name in ("extraction", "ingestion") else {}
    thread = studio.threads.create()["thread_id"]
    assert expected in json.dumps(
        studio.runs.wait(thread, name, input={"user_id": "ana", **form, **session})
    )


@pytest.mark.slow
def test_guards_and_prompts_can_be_varied_for_one_run(studio):
    def stored(**context):
        given = {"user_id": "ana", "session_id": "2026-02-09"}
        state = studio.runs.wait(None, "ingestion", input=given, context=context)
        return {record["text"]: record["made_by"] for record in state["added"]}

    assert "The user breeds llamas." not in stored()
    assert "The user breeds llamas." in stored(guards="structural")
    assert stored() != stored(prompts={"extract_plain": "Only diets."})


@pytest.mark.slow
def test_state_is_edited_as_json_at_a_breakpoint(studio):
    thread = studio.threads.create()["thread_id"]
    given = {"user_id": "ana", "session_id": "2026-02-09"}
    studio.runs.wait(thread, "extraction", input=given, interrupt_before=["verify"])
    state = studio.threads.get_state(thread)["values"]
    state["reply"]["memories"][0]["text"] = "The user is a vegetarian."
    studio.threads.update_state(thread, state, as_node="extract")
    done = studio.runs.wait(thread, "extraction", input=None)
    assert [record["text"] for record in done["new"]] == ["The user is a vegetarian."]


@pytest.mark.slow
def test_the_whole_way_can_pause_between_its_halves(studio):
    thread = studio.threads.create()["thread_id"]
    given = {"user_id": "ana", "session_id": "2026-02-09"}
    state = studio.runs.wait(thread, "ingestion", input=given, interrupt_before=["consolidation"])
    state["new"][0]["text"] = "The user eats no meat."
    studio.threads.update_state(thread, {"new": state["new"]}, as_node="extraction")
    done = studio.runs.wait(thread, "ingestion", input=None)
    assert done["added"][0]["text"] == "The user eats no meat."


@pytest.mark.slow
def test_a_run_commits_when_asked_and_can_then_be_replayed(studio):
    def known():
        asked = {"user_id": "ana", "query": "vegetarian", "options": {"kinds": ["fact"]}}
        return studio.runs.wait(None, "retrieval", input=asked)["result"]["hits"]

    given, thread = (
        {"user_id": "ana", "session_id": "2026-02-09"},
        studio.threads.create()["thread_id"],
    )
    assert studio.runs.wait(None, "ingestion", input=given)["added"] and not known()
    assert studio.runs.wait(thread, "ingestion", input=given | {"commit": "ask"})["__interrupt__"]
    assert not known()
    studio.runs.wait(thread, "ingestion", command={"resume": True})
    (fact,) = known()
    again = studio.runs.wait(
        None, "extraction", input={"user_id": "ana", "replay": fact["sources"][0]}
    )
    assert [record["text"] for record in again["new"]] == [fact["text"]]
    with pytest.raises(Exception, match="NotFoundError"):
        studio.runs.wait(None, "turn", input={"user_id": "anna", "messages": ["Hello"]})


@pytest.mark.slow
def test_a_pause_uses_up_no_time_limit(open_memory):
    memory = open_memory(
        model=Scripted(plan={"searches": [{"query": "cat"}]}, check={"enough": True}), max_seconds=5
    )
    memory.add("My cat is called Miso", user_id="ana")
    memory.recall("cat", user_id="ana")  # loads the embedder
    graph = memory.graphs.retrieval.builder.compile(InMemorySaver(), interrupt_before=["check"])
    run = {
        "config": {"configurable": {"thread_id": "t"}},
    }
    graph.invoke({"user_id": "ana", "query": "my cat", "mode": "agentic"}, **run)
    time.sleep(5)
    assert graph.invoke(None, **run)["result"].trace.stopped == "enough"


@pytest.mark.slow
def test_the_example_agent_runs_with_memory(studio):
    state = studio.runs.wait(
        None, "agent", input={"messages": ["I row"]}, context={"user_id": "bram"}
    )
    assert [message["type"] for message in state["messages"]] == ["human", "ai"]
    assert "I row" in json.dumps(
        studio.runs.wait(None, "retrieval", input={"user_id": "bram", "query": "rowing"})
    )


def test_the_diagrams_in_the_docs_are_current():
    page = draw.PAGE.read_text(encoding="utf-8")
    assert page.count("<!-- graph: ") == 6 and draw.redrawn(page) == page
