"""The graphs that users embed: alone and as subgraphs, sync, async and streaming."""

import runpy

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command
from typing_extensions import TypedDict

from memgraph import InputError, Memory, NotFoundError, Recall
from tests.conftest import ROOT
from tests.scripted import AgentModel, capable, change, item

pytestmark = pytest.mark.conformance

PORTO, FARO = "The user lives in Porto.", "The user lives in Faro."
MOVE = "I moved to Faro last week"
THREAD = {"configurable": {"thread_id": "t"}}
ANA = {"user_id": "ana", "session_id": "s"}


@pytest.fixture
def model():
    return capable(
        item("moved to Faro", FARO, changes=change("replaces", "Porto")),
        item("keep bees", "The user keeps bees."),
    )


@pytest.fixture
def memory(open_memory, model):
    memory = open_memory(model=model)
    memory.remember(PORTO, user_id="ana", timestamp="2020-01-01")
    memory.add(MOVE, **ANA)
    return memory


def facts(memory):
    return [record.text for record in memory.list(user_id="ana", kinds=["fact"])]


def around(graph, checkpointer=None):
    """A host's graph, whose own context has a name that memory's has too."""

    class State(TypedDict, total=False):
        user_id: str
        session_id: str
        query: str
        messages: list
        new: list
        commit: str
        result: object
        added: list

    class Context(TypedDict):
        prompts: int

    builder = StateGraph(State, Context).add_node("memory", graph).add_edge(START, "memory")
    return builder.compile(checkpointer)


async def run(graph, given, how):
    if how == "invoke":
        return graph.invoke(given)
    if how == "ainvoke":
        return await graph.ainvoke(given)
    if how == "stream":
        return list(graph.stream(given, stream_mode="values"))[-1]
    return [values async for values in graph.astream(given, stream_mode="values")][-1]


@pytest.mark.parametrize("how", ["invoke", "ainvoke", "stream", "astream"])
@pytest.mark.parametrize("place", [lambda graph: graph, around], ids=["alone", "inside"])
async def test_each_graph_runs(memory, place, how, tmp_path, monkeypatch):
    (folder := tmp_path / "empty").mkdir()
    monkeypatch.chdir(folder)
    graphs = memory.graphs
    found = await run(place(graphs.retrieval), {"user_id": "ana", "query": "Porto"}, how)
    assert isinstance(found["result"], Recall) and PORTO in found["result"].context
    turn = await run(place(graphs.turn), {"user_id": "ana", "messages": ["Hello"]}, how)
    assert turn["result"].briefing == memory.for_turn("Hello", user_id="ana").briefing != ""
    read = await run(place(graphs.extraction), ANA, how)
    assert [record.text for record in read["new"]] == [FARO]
    decided = await run(place(graphs.consolidation), {"user_id": "ana", "new": ["Ana rows"]}, how)
    assert [record.text for record in decided["added"]] == ["Ana rows"]
    assert facts(memory) == [PORTO]

    done = await run(place(graphs.ingestion), ANA, how)
    assert [record.text for record in done["added"]] == facts(memory) == [FARO]
    assert not list(folder.iterdir())


def test_ingestion_takes_its_talk_off_the_queue(memory, model):
    memory.add("I keep bees on the roof", timestamp="2099-01-01", **ANA)  # a second segment
    assert len(memory.graphs.ingestion.invoke(ANA)["added"]) == 2
    assert memory.graphs.ingestion.invoke(ANA) == {"added": [], "updated": []}
    assert memory.flush().pending == 0 and len(model.asked("extract")) == 2


def test_the_graphs_are_their_tenants_own(memory):
    given = {"user_id": "ana", "query": "Porto"}
    assert memory.for_tenant("acme").graphs.retrieval.invoke(given)["result"].hits == []


@pytest.mark.parametrize(("answer", "after"), [(True, FARO), (False, PORTO), ("no", PORTO)])
def test_nothing_is_committed_before_a_yes(memory, answer, after):
    graph = around(memory.graphs.ingestion, InMemorySaver())
    (waiting,) = graph.invoke(ANA | {"commit": "ask"}, THREAD)["__interrupt__"]
    assert [record["text"] for record in waiting.value["added"]] == [FARO]
    assert [record["text"] for record in waiting.value["updated"]] == [PORTO]
    memory.flush()  # no worker reads it meanwhile
    assert facts(memory) == [PORTO]
    graph.invoke(Command(resume=answer), THREAD)
    memory.flush()
    assert facts(memory) == [after]
    (message,) = memory.list(user_id="ana", kinds=["message"])
    outcome = memory.explain(message.id, user_id="ana").outcome
    assert outcome == ("extracted" if answer is True else "declined")


def test_a_write_during_the_approval_is_kept_and_needs_no_second_yes(memory):
    graph = around(memory.graphs.ingestion, InMemorySaver())
    graph.invoke(ANA | {"commit": "ask"}, THREAD)
    memory.remember("The user rows.", user_id="ana")
    assert "__interrupt__" not in graph.invoke(Command(resume=True), THREAD)
    assert facts(memory) == ["The user rows.", FARO]


def test_words_that_are_erased_during_the_approval_do_not_come_back(memory):
    graph = around(memory.graphs.ingestion, InMemorySaver())
    graph.invoke(ANA | {"commit": "ask"}, THREAD)
    memory.forget(user_id="ana", matching="Faro")
    graph.invoke(Command(resume=True), THREAD)
    assert facts(memory) == [PORTO]


def test_a_run_that_a_worker_has_overtaken_commits_nothing(memory):
    graph = memory.graphs.ingestion.builder.compile(InMemorySaver(), interrupt_before=["commit"])
    graph.invoke(ANA, THREAD)
    assert facts(memory) == [PORTO]
    memory.flush()
    assert graph.invoke(None, THREAD)["added"] == []
    assert len(list(memory.list(user_id="ana", kinds=["fact"], include_ended=True))) == 2


def test_a_reading_is_replayed_with_the_memories_of_its_time(memory, model):
    memory.flush()
    memory.remember("The user rows.", user_id="ana")
    (message,) = memory.list(user_id="ana", kinds=["message"])
    again = {"user_id": "ana", "replay": message.id}
    memory.graphs.extraction.invoke(again)
    first, second = model.asked("extract")
    assert second == first and PORTO in str(second)

    memory.forget(user_id="ana", matching="Porto")
    memory.graphs.extraction.invoke(again)
    assert "Porto" not in str(model.asked("extract")[-1])


@pytest.mark.parametrize("name", ["ingestion", "extraction"])
@pytest.mark.parametrize("slip", [{"user_id": "anna"}, {"session_id": "z"}])
def test_talk_that_is_not_there_is_an_error(memory, name, slip):
    with pytest.raises(NotFoundError, match=repr(*slip.values())):
        getattr(memory.graphs, name).invoke(ANA | slip)


def test_studio_commits_only_when_asked_and_knows_its_users(memory):
    graphs = memory.graphs.for_studio()
    assert graphs.ingestion.invoke(ANA)["added"] and facts(memory) == [PORTO]
    with pytest.raises(InputError, match="commit"):
        graphs.ingestion.invoke(ANA | {"messages": ["I keep bees"]})
    with pytest.raises(NotFoundError, match="anna"):
        graphs.retrieval.invoke({"user_id": "anna", "query": "home"})
    graphs.ingestion.invoke(ANA | {"commit": "now"})
    assert facts(memory) == [FARO]


@pytest.mark.file
def test_the_example_embeds_retrieval_and_ingestion(tmp_path, monkeypatch, capsys, caplog):
    reader = capable(item("called Miso", "The user's cat is called Miso."))
    agent = AgentModel(reply=lambda prompt: "Miso." if "Miso" in prompt[0].text else "Noted.")
    models = iter([reader])
    monkeypatch.setattr("langchain.chat_models.init_chat_model", lambda _: agent)
    monkeypatch.setattr("memgraph.models.providers.connect", lambda *_: next(models))
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / "own_graph.py"))["memory"].close()
    approved = "Approved: The user's cat is called Miso."
    assert capsys.readouterr().out.splitlines() == ["Noted.", approved, "Miso."]
    assert caplog.messages == []
    with Memory("memory.db", background=False) as memory:
        assert facts(memory) == ["The user's cat is called Miso."]
