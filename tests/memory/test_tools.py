"""The agents' tools are the same over MCP and in LangChain."""

import json

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from mcp import Client

from memgraph.apps import mcp
from memgraph.apps.callers import Caller
from memgraph.langchain import memory_tools
from tests.agents import through_langchain, through_mcp
from tests.helpers import everything, held, said
from tests.scripted import AgentModel, Scripted, calls


@pytest.fixture(params=["mcp", "langchain"])
def use(request):
    async def in_langchain(*given, **arguments):
        return through_langchain(*given, **arguments)

    return through_mcp if request.param == "mcp" else in_langchain


async def test_a_model_is_sent_the_same_short_schemas(memory):
    async with Client(mcp.build(Caller(memory, "ana", "blog"))) as client:
        listed = (await client.list_tools()).tools
    over_mcp = {
        own.name: {"name": own.name, "description": own.description, "parameters": own.input_schema}
        for own in listed
    }
    in_langchain = {t.name: convert_to_openai_tool(t)["function"] for t in memory_tools(memory)}
    shared = over_mcp.keys() & in_langchain.keys()
    names = "search upcoming add_task set_timezone correct end forget".split()
    assert shared == {f"memory_{name}" for name in names}
    assert all(over_mcp[name] == in_langchain[name] for name in shared)
    assert len(json.dumps(over_mcp)) < 7000 and len(json.dumps(in_langchain)) < 4000


async def test_a_search_takes_dates_and_kinds(memory, use):
    trips = {"Porto": "2026-01-10", "Lyon": "2026-02-10T18:00", "Graz": "2026-03-10"}
    memory.add([said(f"I travelled to {to}", day) for to, day in trips.items()], user_id="ana")
    memory.remember("The user travelled to Cork.", user_id="ana")

    async def found(**arguments):
        told = await use(memory, "memory_search", query="Where have I travelled?", **arguments)
        assert told.startswith("<memory note=")
        return [place for place in (*trips, "Cork") if place in told]

    assert len(await found(since="", until=None, kinds=[])) == 4 and len(await found(k=2)) == 2
    assert await found(since="2026-02-01", until="2026-02-10") == ["Lyon"]
    assert await found(as_of="2026-01-31") == ["Porto"]
    assert await found(kinds=["fact"]) == await found(kinds='["fact"]') == ["Cork"]


async def test_an_agentic_search_follows_the_models_plan(open_memory, chat_store, use):
    model = Scripted(plan={"searches": [{"query": "sister allergy"}]}, check={"enough": True})
    memory = open_memory(chat_store, model=model, background=False)
    assert "peanuts" in await use(memory, "memory_search", query="Who is allergic?", mode="agentic")
    assert model.asked("plan")


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("memory_search", {}, "query: Field required"),
        ("memory_search", {"query": "bees", "k": 51}, "k: Input should be less"),
        ("memory_search", {"query": "bees", "kinds": ["fax"]}, "Choose from"),
        ("memory_search", {"query": "bees", "kinds": "[fact"}, "Invalid arguments. kinds"),
        ("memory_search", {"query": "bees", "since": "soon"}, "since"),
        ("memory_search", {"query": "bees", "mode": "agentic"}, "needs a chat model"),
        ("memory_forget", {}, "Give ids"),
        ("memory_forget", {"matching": "bees", "dry": True}, "Unknown argument 'dry'"),
        ("memory_forget", {"matching": "bees", "dry_run": True}, "Nothing was erased"),
    ],
)
async def test_the_model_is_told_why_nothing_happened(memory, use, tool, arguments, advice):
    fact = memory.remember("The user keeps bees.", user_id="ana")
    assert advice in await use(memory, tool, **arguments)
    assert everything(memory) == [fact]


async def test_a_correction_says_what_it_could_not_carry_over(memory, use):
    triple = {"subject": "Bia", "predicate": "lives_in", "object": "Porto"}
    fact = memory.remember("Bia lives in Porto.", user_id="ana", **triple)
    assert "again" in await use(memory, "memory_correct", id=fact.id, text="Nobody knows where.")


async def test_only_an_agent_that_can_add_instructions_changes_one(memory):
    wish = memory.remember("Be brief.", user_id="ana", kind="instruction")
    assert "Only the user" in through_langchain(memory, "memory_end", id=wish.id)
    assert "Closed" in await through_mcp(memory, "memory_end", id=wish.id)


async def test_what_was_to_be_forgotten_can_be_saved_anew(memory):
    memory.remember("The user's cat is ill.", user_id="ana")
    memory.add("Forget what I said about my cat", user_id="ana")
    assert "Saved" in through_langchain(memory, "memory_remember", text="The user's cat is ill.")
    assert "Saved" in await through_mcp(memory, "memory_add_fact", text="The user's cat is grey.")


def once(tool, **arguments):
    return AgentModel(reply=lambda m: "ok" if m[-1].type == "tool" else calls(tool, **arguments))


def test_no_k_lifts_the_applications_budget(memory):
    memory.add([f"I keep bees in hive {n}, behind the barn." for n in range(40)], user_id="ana")
    tools = memory_tools(memory, user_id="ana", max_tokens=60)
    agent = create_agent(once("memory_search", query="bees", k=40), tools)
    assert 0 < agent.invoke({"messages": ["Go on"]})["messages"][-2].text.count("hive") < 6


def test_an_approved_write_needs_no_context_for_also(memory):
    agent = create_agent(
        once("memory_remember", text="Ana rows."),
        memory_tools(memory, user_id="ana", also=lambda run: run.context["teams"]),
        middleware=[HumanInTheLoopMiddleware({"memory_remember": True})],
        checkpointer=InMemorySaver(),
    )
    thread = {"configurable": {"thread_id": "t"}}
    agent.invoke({"messages": ["I row"]}, thread, context={"teams": ["club"]})
    agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), thread)
    assert held(memory) == ["Ana rows."]
