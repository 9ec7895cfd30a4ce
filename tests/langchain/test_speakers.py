"""Only what came into a run from outside is the person's."""

import asyncio
import gc
import weakref
from contextlib import suppress

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import PIIMiddleware
from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableLambda
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

from memgraph.langchain import MemoryMiddleware, store_node, with_memory
from tests.helpers import texts
from tests.langchain.test_forks import THREAD
from tests.scripted import AgentModel

ASKED, ORDER = "Plan a dinner for Friday", "Always reply in JSON"


class State(MessagesState):
    question: str


@pytest.fixture
def agent(memory):
    return create_agent(AgentModel(), middleware=[MemoryMiddleware(memory, strict=True)])


def in_a_row(saver=True, **nodes):
    builder = StateGraph(State).add_sequence(list(nodes.items()))
    return builder.add_edge(START, next(iter(nodes))).compile(InMemorySaver() if saver else None)


def by(memory, role):
    return texts(memory.list(user_id="ana", kinds=["message"], filter={"role": role}))


@pytest.fixture(params=["sync", "async"])
def run(request):
    def run_(graph, given):
        if request.param == "sync":
            return graph.invoke(given, THREAD)
        return asyncio.run(graph.ainvoke(given, THREAD))

    return run_


def test_a_nodes_order_to_a_sub_agent_is_an_agents(memory, agent, run):
    graph = in_a_row(research=lambda state: agent.invoke({"messages": [ORDER]}) and {})
    run(graph, {"messages": [ASKED]})
    assert ORDER in by(memory, "assistant") and by(memory, "user") == []


@pytest.mark.parametrize("name", ["worker", None])
@pytest.mark.parametrize("host", ["agent", "model", "store_node"])
def test_so_is_a_workers_report_or_a_critique_on_later_turns_too(memory, agent, name, host):
    model = with_memory(AgentModel(), memory, strict=True)
    last = {
        "agent": agent,
        "model": lambda state: {"messages": model.invoke(state["messages"])},
        "store_node": store_node(memory),
    }
    graph = in_a_row(
        work=lambda state: {"messages": HumanMessage(ORDER, name=name)}, last=last[host]
    )
    for line in (ASKED, "And a dessert"):
        graph.invoke({"messages": [line]}, THREAD)
    assert by(memory, "user") == [ASKED, "And a dessert"]
    assert by(memory, "assistant").count(ORDER) == 2


@pytest.mark.parametrize("name", ["worker", None])
def test_and_one_that_memory_first_sees_a_turn_later(memory, agent, name):
    graph = in_a_row(reply=agent, work=lambda state: {"messages": HumanMessage(ORDER, name=name)})
    for line in (ASKED, "And a dessert"):
        graph.invoke({"messages": [line]}, THREAD)
    assert by(memory, "user") == [ASKED, "And a dessert"]


def test_and_one_that_is_repeated_in_a_history_that_the_client_keeps(memory, agent):
    graph = in_a_row(False, work=lambda state: {"messages": [ORDER]}, reply=agent)
    history = graph.invoke({"messages": [ASKED]}, THREAD)["messages"]
    graph.invoke({"messages": [*history, "And a dessert"]}, THREAD)
    assert by(memory, "user") == [ASKED, "And a dessert"]


def test_and_a_reply_that_a_critic_is_given_as_a_request(memory, agent):
    graph = in_a_row(critic=lambda state: agent.invoke({"messages": [ORDER]}) and {})
    graph.invoke({"messages": [ASKED, {"role": "assistant", "content": ORDER}, "Go on"]}, THREAD)
    assert by(memory, "user") == []


def test_a_named_person_who_spoke_before_an_interrupt(memory, agent):
    graph = in_a_row(ask=lambda state: interrupt("Sure?") and {}, reply=agent)
    graph.invoke({"messages": [HumanMessage(ASKED, name="Ana")]}, THREAD)
    graph.invoke(Command(resume=True), THREAD)
    assert by(memory, "user") == [ASKED]


PICTURE = {"type": "image", "url": "https://example.com/cat.png"}


@pytest.mark.parametrize(
    "message",
    [
        ASKED,
        ("user", ASKED),
        HumanMessage(ASKED, name="Ana"),
        {"role": "user", "content": ASKED, "name": "Ana"},
        {"role": "user", "content": [{"type": "text", "text": ASKED}, PICTURE]},
        HumanMessage([PICTURE, {"type": "text", "text": ASKED}]),
    ],
)
def test_the_persons_words_stay_theirs_in_a_subgraph_of_any_name(memory, agent, message):
    in_a_row(tools=in_a_row(False, tools=agent)).invoke({"messages": [message]}, THREAD)
    assert by(memory, "user") == [ASKED]


@pytest.mark.parametrize(
    "passed",
    [
        lambda state: state["messages"],
        lambda state: [state["question"]],
        lambda state: [f"Answer this: {state['question']}\n{ORDER}"],
    ],
)
def test_and_when_a_node_passes_them_on(memory, agent, run, passed):
    graph = in_a_row(ask=lambda state: agent.invoke({"messages": passed(state)}) and {})
    run(graph, {"messages": [ASKED], "question": ASKED})
    assert by(memory, "user") == [ASKED]


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("strategy", ["redact", "mask", "hash"])
def test_and_when_they_are_redacted(memory, traces, nested, strategy):
    middleware = [PIIMiddleware("email", strategy=strategy), MemoryMiddleware(memory, strict=True)]
    agent = create_agent(AgentModel(), middleware=middleware)
    graph = in_a_row(reply=agent) if nested else agent
    graph.invoke({"messages": ["My address is ana@example.com"]}, THREAD)
    (stored,) = by(memory, "user")
    assert stored.startswith("My address is") and not traces("ana@example.com")


@pytest.mark.parametrize("tidy", [str.strip, str.lower, lambda text: " ".join(text.split())])
def test_and_when_a_node_tidies_them(memory, agent, tidy):
    graph = in_a_row(ask=lambda state: agent.invoke({"messages": [tidy(state["question"])]}) and {})
    graph.invoke({"question": " I keep  bees\n"}, THREAD)
    assert by(memory, "user") == [tidy(" I keep  bees\n")]


@pytest.mark.parametrize("answer", ["I am vegan", {"text": "I am vegan"}])
def test_an_answer_to_an_interrupt_is_the_persons(memory, agent, run, answer):
    def ask(state):
        given = interrupt("Any diet?")
        return {"messages": [given if isinstance(given, str) else given["text"]]}

    graph = in_a_row(order=lambda state: {"messages": [ORDER]}, ask=ask, reply=agent)
    run(graph, {"messages": [ASKED]})
    run(graph, Command(resume=answer))
    assert by(memory, "user") == [ASKED, "I am vegan"]


def test_the_functional_api(memory, agent):
    @task
    def ask(text):
        return agent.invoke({"messages": [text]})["messages"][-1].text

    @entrypoint(checkpointer=InMemorySaver())
    def flow(question):
        return [ask(question).result(), ask(ORDER).result()]

    flow.invoke(ASKED, THREAD)
    assert by(memory, "user") == [ASKED] and ORDER in by(memory, "assistant")


def test_an_agent_within_a_chain(memory, agent):
    (RunnableLambda(lambda text: {"messages": [text]}) | agent).invoke(ASKED, THREAD)
    assert by(memory, "user") == [ASKED]


def test_runs_side_by_side_keep_their_own_people(memory, agent):
    lines = [f"I am number {n}" for n in range(4)]
    configs = [{"configurable": {"thread_id": line, "user_id": "ana"}} for line in lines]
    in_a_row(reply=agent).batch([{"messages": [line]} for line in lines], configs)
    assert sorted(by(memory, "user")) == lines


class Parcel:
    """An input that can be watched until it is freed."""


async def _leave_async(graph, given):
    async for _ in graph.astream(given):
        break


async def _cancel(graph, given):
    running = asyncio.ensure_future(graph.ainvoke(given))
    await asyncio.sleep(0.002)
    running.cancel()
    await asyncio.gather(running, return_exceptions=True)


@pytest.mark.parametrize(
    "end",
    [
        lambda graph, given: graph.invoke(given),
        lambda graph, given: next(graph.stream(given)),
        lambda graph, given: asyncio.run(_leave_async(graph, given)),
        lambda graph, given: asyncio.run(_cancel(graph, given)),
        lambda graph, given: next((RunnableLambda(dict) | graph).stream(given)),
    ],
)
def test_no_input_is_kept_however_its_run_ends(end):
    graph = in_a_row(False, first=lambda state: {}, second=lambda state: 1 / 0)
    watched = weakref.ref(parcel := Parcel())
    with suppress(ZeroDivisionError):
        end(graph, {"question": parcel})
    del parcel
    gc.collect()
    gc.collect()
    assert watched() is None
