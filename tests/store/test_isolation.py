"""By every route, one user id in two tenants and two scopes reads only what is its own."""

import json
import subprocess

import pytest
from agent_framework import SessionContext
from fastapi.testclient import TestClient
from langchain.agents import create_agent
from langgraph.graph import START, MessagesState, StateGraph
from mcp import Client
from typer.testing import CliRunner

from memgraph.agent_framework import AgentSession, MemoryProvider, Message
from memgraph.apps import mcp, web
from memgraph.apps.callers import Caller
from memgraph.apps.claude_code import hooks
from memgraph.apps.claude_code.project import scope_of
from memgraph.apps.cli import app
from memgraph.apps.web.access import Access, Options
from memgraph.langchain import (
    MemoryMiddleware,
    MemoryRetriever,
    MemoryStore,
    memory_tools,
    store_node,
    with_memory,
)
from tests.scripted import AgentModel, Scripted, calls

# Each place has a word that no other has.
WORDS = {
    ("acme", "api"): "Fennel",
    ("acme", "web"): "Quoll",
    ("acme", None): "Sorrel",
    ("rival", "api"): "Plover",
    ("rival", None): "Tansy",
}
OWN = {"Fennel", "Sorrel"}  # what the tenant "acme" may see in the scope "api"
QUERY = "What do we deploy with?"


def seen(result):
    return {word for word in WORDS.values() if word in str(result)}


@pytest.fixture
def acme(open_memory):
    planner = Scripted(
        plan={"sub_queries": [{"query": "deploy"}]},
        check={"enough": True, "known": "", "missing": ""},
    )
    root = open_memory(model=planner, guards="strict")
    for (tenant, scope), word in WORDS.items():
        memory, where = root.for_tenant(tenant), {"user_id": "ana", "scope": scope}
        triple = {"subject": "team", "predicate": "deploys_with", "object": word}
        memory.add(f"We deploy with {word}", **where)
        memory.remember(f"The team deploys with {word}.", **triple, **where)
        memory.remember(f"Deploy with {word} only.", kind="instruction", **where)
        memory.remember(f"We will deploy {word} 2.", kind="foresight", **where)
    return root.for_tenant("acme")


def written(memory, text):
    """The tenant and the scope of each record with that text."""
    return [
        (tenant, record.scope)
        for tenant in ("default", "acme", "rival")
        for record in memory.for_tenant(tenant).list(user_id="ana")
        if record.text == text
    ]


@pytest.mark.conformance
def test_python(acme):
    def reads(**where):
        for mode in ("hybrid", "keyword", "vector", "agentic"):
            yield acme.recall(QUERY, mode=mode, **where)
        yield acme.recall("team", mode="graph", **where)
        yield list(acme.stream(QUERY, **where))
        yield list(acme.list(**where))
        yield acme.for_turn(QUERY, **where)
        yield acme.related("team", **where)
        yield from (read(**where) for read in (acme.briefing, acme.profile, acme.upcoming))
        yield acme.graph(**where)

    assert [seen(found) for found in reads(user_id="ana", scope="api")] == [OWN] * 13
    assert [seen(found) for found in reads(user_id="ana")] == [OWN | {"Quoll"}] * 13
    assert seen(acme.recall(QUERY, user_id="bram", also=["ana"], scope="api")) == OWN


@pytest.mark.conformance
def test_a_tenant_reaches_no_other_by_id_or_in_bulk(acme):
    rival = acme.for_tenant("rival")
    before = list(rival.list(user_id="ana"))
    rival.add("Hello there", user_id="bram")
    MemoryStore(rival).put(("memories", "ana"), "k", {"text": "Plover"})
    assert acme.get(before[0].id, user_id="ana") is None and acme.users() == ["ana"]
    assert MemoryStore(acme).search(()) == []
    assert acme.flush().pending == 0 < rival.status().pending
    assert acme.forget(user_id="ana", scope="api").erased
    assert not acme.forget(user_id="ana", ids=[before[0].id], everything=True).left_behind
    assert list(rival.list(user_id="ana")) == before


def test_http(acme):
    key = {"Authorization": f"Bearer {acme.keys.create()[1]}"}
    server = web.create_app(Access(acme.for_tenant("rival"), Options("rival", None, (), 9999, 999)))
    with TestClient(server, base_url="http://127.0.0.1", headers=key) as http:

        def post(route, **body):
            return http.post(f"/v1/{route}?user_id=ana", json=body | {"scope": "api"})

        def get(route, **query):
            return http.get(f"/v1/{route}", params=query | {"user_id": "ana"})

        replies = [post("recall", query=QUERY), post("briefing"), post("for_turn", messages=QUERY)]
        replies += [get(route, scope="api") for route in ("list", "profile", "upcoming", "graph")]
        replies.append(get("related", entity="team", scope="api"))
        call = {"name": "memory_search", "arguments": {"query": QUERY}}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        replies.append(http.post("/mcp?user_id=ana&scope=api", json=request))
        assert [seen(reply.text) for reply in replies] == [OWN] * 9
        assert get("scopes").json() == ["api", "web"]

        post("add", messages="Over HTTP")
        post("remember", text="Over HTTP")
        assert written(acme, "Over HTTP") == [("acme", "api")] * 2
        assert post("forget").json()["erased"] and get("scopes").json() == ["web"]


async def test_mcp(acme):
    async with Client(mcp.build(Caller(acme, "ana", "api"))) as client:
        assert seen(await client.call_tool("memory_search", {"query": QUERY})) == OWN
        assert seen(await client.read_resource("memory://profile")) == OWN
        assert (await client.call_tool("memory_search", {"query": QUERY, "scope": "web"})).is_error
        await client.call_tool("memory_add_instruction", {"text": "Sign each commit."})
        await client.call_tool("memory_add_fact", {"text": "Ana keeps bees.", "personal": True})
    assert written(acme, "Sign each commit.") == [("acme", "api")]
    assert written(acme, "Ana keeps bees.") == [("acme", None)]
    async with Client(mcp.build(Caller(acme, "ana"))) as client:
        found = await client.call_tool("memory_search", {"query": QUERY, "scope": "api"})
    assert seen(found) == OWN
    assert {hit["scope"] for hit in found.structured_content["hits"]} == {"api", None}


def test_the_command(acme, store, tmp_path):
    def run(*words):
        where = ["--store", store, "--tenant", "acme", "--user", "ana", "--scope", "api"]
        return CliRunner().invoke(app, list(map(str, [*words, *where])), catch_exceptions=False)

    reads = [["recall", QUERY], ["for-turn", QUERY], ["related", "team"]]
    reads += [[name] for name in ("list", "briefing", "profile", "upcoming")]
    assert [seen(run(*words).stdout) for words in reads] == [OWN] * 7

    (notes := tmp_path / "notes").mkdir()
    (notes / "a.md").write_text("Typed")
    (chat := tmp_path / "chat.jsonl").write_text('{"role": "user", "content": "Typed"}')
    for words in (["add", "Typed"], ["remember", "Typed"], ["sync", notes], ["ingest", chat]):
        run(*words)
    assert written(acme, "Typed") == [("acme", "api")] * 4
    run("forget", "--yes")
    assert acme.scopes(user_id="ana") == ["web"]


def test_the_middleware_and_its_tools(acme):
    steps = iter(
        [
            calls("memory_search", query=QUERY),
            calls("memory_remember", text="Builds take an hour."),
            calls("memory_remember", text="Ana keeps bees.", personal=True),
            "Done.",
        ]
    )
    model = AgentModel(reply=lambda _: next(steps))
    middleware = MemoryMiddleware(acme, scope=lambda run: run.context["repository"], strict=True)
    agent = create_agent(model, memory_tools(acme), middleware=[middleware])
    done = agent.invoke({"messages": [QUERY]}, context={"user_id": "ana", "repository": "api"})
    assert seen(model.injected) == seen(done["messages"][2]) == OWN
    assert written(acme, QUERY) == written(acme, "Builds take an hour.") == [("acme", "api")]
    assert written(acme, "Ana keeps bees.") == [("acme", None)]


def test_the_nodes_and_the_retriever(acme):
    where = {"user_id": "ana", "scope": "api"}
    with_memory(model := AgentModel(), acme, **where).invoke(QUERY)
    assert seen(model.injected) == OWN and written(acme, QUERY) == [("acme", "api")]
    graph = StateGraph(MessagesState).add_node("store", store_node(acme, **where))
    graph.add_edge(START, "store").compile().invoke({"messages": ["I row."]})
    assert written(acme, "I row.") == [("acme", "api")]
    assert seen(MemoryRetriever(memory=acme, k=20).invoke(QUERY, **where)) == OWN


async def test_agent_framework(acme):
    context = SessionContext(input_messages=[Message("user", [QUERY])])
    provider = MemoryProvider(acme, user_id="ana", scope="api", strict=True)
    await provider.before_run(agent=None, session=AgentSession(), context=context, state={})
    assert seen(context.instructions) == OWN and written(acme, QUERY) == [("acme", "api")]


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A home folder that is a repository itself, with two others in it."""
    for name in ("MEMGRAPH_SCOPE", "CLAUDE_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    for folder in (".git", "api/.git", "api/src", "web/.git", "drafts"):
        (home / folder).mkdir(parents=True)
    return home


def test_the_hooks(store, memory, home):
    def fire(name, folder, **fields):
        event = {"hook_event_name": name, "session_id": folder, "cwd": str(home / folder)}
        config = {"user": "ana", "memory": {"store": str(store), "tenant": "acme"}}
        return hooks.handle(event | fields, config, home)

    for folder, word in (("api/src", "Fennel"), ("web", "Quoll"), ("", "Sorrel")):
        entry = {"type": "user", "uuid": word, "message": {"content": f"We deploy with {word}"}}
        (path := home / f"{word}.jsonl").write_text(json.dumps(entry) + "\n")
        fire("Stop", folder, transcript_path=str(path))
    for tenant, scope, word in (("acme", "~/api", "Fennel"), ("acme", "~/web", "Quoll")):
        memory.for_tenant(tenant).remember(f"Use {word}.", user_id="ana", scope=scope)
    memory.remember("We deploy with Plover.", user_id="ana")
    assert seen(fire("UserPromptSubmit", "api", prompt=QUERY)) <= OWN
    assert seen(fire("SessionStart", "api")) == OWN


def test_a_folders_scope_is_its_repository(home, monkeypatch):
    git = ["git", "-C", home / "real", "-c", "user.name=A", "-c", "user.email=a@example.com"]
    (home / "real").mkdir()
    for words in ("init", "commit --allow-empty -m first", "worktree add ../branch"):
        subprocess.run([*git, *words.split()], check=True, capture_output=True)
    found = [scope_of(str(home / folder)) for folder in ("api/src", "branch", "drafts", "")]
    assert found == ["~/api", "~/real", "~/drafts", None] and scope_of(None) is None
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(home / "web"))
    assert scope_of(str(home / "api")) == "~/web"
    monkeypatch.setenv("MEMGRAPH_SCOPE", "shop")
    assert scope_of(str(home / "api")) == "shop"
