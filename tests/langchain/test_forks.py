"""Edits and forks of a LangGraph thread, and all that only looks like one."""

import asyncio

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    ClearToolUsesEdit,
    ContextEditingMiddleware,
    SummarizationMiddleware,
    before_model,
)
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, SystemMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.message import REMOVE_ALL_MESSAGES

from memgraph.langchain import MemoryMiddleware, memory_tools, with_memory
from tests.helpers import held
from tests.langchain.test_middleware import mailer, send_email
from tests.scripted import AgentModel, calls, capable, item
from tests.write.test_branches import live, withdrawn

THREAD = {"configurable": {"thread_id": "t1", "user_id": "ana"}}
SECRET, PLAIN = "I'm pregnant, tell no one. A dinner idea?", "A dinner idea?"
PREGNANT = "The user is pregnant."


def agent_with(memory, model, *more, tools=()):
    middleware = [*more, MemoryMiddleware(memory, strict=True)]
    return create_agent(model, tools, middleware=middleware, checkpointer=InMemorySaver())


def graph_with(memory, model):
    model = with_memory(model, memory, strict=True)
    builder = StateGraph(MessagesState)
    builder.add_node("model", lambda state: {"messages": model.invoke(state["messages"])})
    return builder.add_edge(START, "model").compile(InMemorySaver())


either_host = pytest.mark.parametrize("build", [agent_with, graph_with])


def say(graph, text, config=THREAD):
    graph.invoke(text and {"messages": [text]}, config)
    return at(graph.get_state(THREAD).config)


def at(config):
    return {"configurable": THREAD["configurable"] | config["configurable"]}


def before(graph, node, messages):
    """The checkpoint at which that node was next, with so many messages."""
    for state in graph.get_state_history(THREAD):
        if state.next == (node,) and len(state.values.get("messages", ())) == messages:
            return state
    raise AssertionError


def in_state(graph):
    return [message.text for message in graph.get_state(THREAD).values["messages"]]


def by_new_input(graph, earlier):
    return {"messages": [PLAIN]}, at(before(graph, START, earlier).config)


def by_same_id(graph, earlier):
    state = before(graph, "model", earlier + 1)
    edited = HumanMessage(PLAIN, id=state.values["messages"][-1].id)
    return None, at(graph.update_state(state.config, {"messages": [edited]}))


def by_new_id(graph, earlier):
    state = before(graph, "model", earlier + 1)
    edit = [RemoveMessage(state.values["messages"][-1].id), HumanMessage(PLAIN)]
    return None, at(graph.update_state(state.config, {"messages": edit}))


@either_host
@pytest.mark.parametrize("edit", [by_new_input, by_same_id, by_new_id])
@pytest.mark.parametrize(("earlier", "way"), [(0, "sync"), (0, "async"), (2, "sync")])
def test_an_edit_withdraws_the_old_branch_until_the_thread_goes_back(
    open_memory, build, edit, earlier, way
):
    memory = open_memory(model=capable(item("I'm pregnant", PREGNANT, pinned=True)))
    graph = build(memory, model := AgentModel())
    for line in ["I row", SECRET] if earlier else [SECRET]:
        say(graph, line)
    old_end = say(graph, "And a dessert?")
    memory.flush()
    assert held(memory) == [PREGNANT]

    fork = edit(graph, earlier)
    graph.invoke(*fork) if way == "sync" else asyncio.run(graph.ainvoke(*fork))
    assert live(memory) == in_state(graph) and held(memory) == []
    assert "pregnant" not in str(model.prompts[-1]) + memory.briefing(user_id="ana")

    say(graph, "And a drink?", old_end)
    assert live(memory) == in_state(graph) and held(memory) == [PREGNANT]


@either_host
@pytest.mark.parametrize("earlier", [0, 2])
@pytest.mark.parametrize("answers", [["Noted."] * 3, ["One.", "Two.", "Three."]])
def test_a_regenerated_reply(memory, build, earlier, answers):
    answers = iter(answers)
    graph = build(memory, AgentModel(reply=lambda _: next(answers)))
    for line in ["I row", PLAIN] if earlier else [PLAIN]:
        say(graph, line)
    say(graph, None, at(before(graph, "model", earlier + 1).config))
    assert live(memory) == in_state(graph)


@either_host
@pytest.mark.parametrize(("node", "messages"), [("model", 1), (START, 0)])
def test_a_replayed_turn_is_not_told_what_came_after_it(open_memory, build, node, messages):
    memory = open_memory(model=capable(item("chose Postgres", "The user chose Postgres.")))
    graph = build(memory, model := AgentModel())
    say(graph, "Which database should I choose?")
    say(graph, "I chose Postgres as the database")
    memory.flush()
    say(graph, None, at(before(graph, node, messages).config))
    assert "Postgres" not in str(model.prompts[-1]) and live(memory) == in_state(graph)


@either_host
def test_a_rewind_that_removes_the_last_turn_from_the_state(memory, build):
    graph = build(memory, AgentModel())
    for line in ("I row", SECRET):
        say(graph, line)
    last_turn = graph.get_state(THREAD).values["messages"][2:]
    graph.update_state(THREAD, {"messages": [RemoveMessage(own.id) for own in last_turn]})
    say(graph, PLAIN)
    assert live(memory) == in_state(graph)


def test_what_the_agent_saved_goes_with_its_turn(memory):
    def reply(messages):
        saves = messages[-1].type == "human" and SECRET in messages[-1].text
        return calls("memory_remember", text=PREGNANT) if saves else "Noted."

    graph = agent_with(memory, AgentModel(reply=reply), tools=memory_tools(memory))
    old_end = say(graph, SECRET)
    graph.invoke(*by_new_input(graph, 0))
    assert held(memory) == []
    say(graph, "And a drink?", old_end)
    assert held(memory) == [PREGNANT]


def test_a_case_goes_with_its_turn(memory):
    graph = agent_with(memory, AgentModel(reply=mailer), tools=[send_email])
    say(graph, "Email Bram")
    say(graph, None, at(before(graph, "model", 1).config))
    assert len(list(memory.list(user_id="ana", kinds="case"))) == 1


def rewriting(change):
    @before_model
    def rewrite(state, runtime):
        return {"messages": [RemoveMessage(REMOVE_ALL_MESSAGES), *change(state["messages"])]}

    return rewrite


def anew(messages):
    return [message.model_copy(update={"id": None}) for message in messages]


def shortened(messages):
    *old, newest = messages
    return [*(own.model_copy(update={"content": own.text[:12]}) for own in old), newest]


TRIMMERS = {
    "the newest": rewriting(lambda m: m[-1:]),
    "a window": rewriting(lambda m: m[-3:]),
    "a window with new ids": rewriting(lambda m: anew(m[-3:])),
    "the first and a window": rewriting(lambda m: m[:1] + m[1:][-3:]),
    "the first turn and the newest": rewriting(lambda m: m[:2] + m[2:][-1:]),
    "no replies": rewriting(lambda m: [own for own in m if own.type == "human"]),
    "old messages cut short": rewriting(shortened),
    "a system summary": rewriting(lambda m: [SystemMessage(f"So far: {len(m)}"), m[-1]]),
    "a human summary": rewriting(lambda m: [HumanMessage(f"So far: {len(m)}"), m[-1]]),
    "a summary after the first": rewriting(lambda m: [m[0], AIMessage("So far."), *m[1:][-1:]]),
    "a summary under the first id": rewriting(
        lambda m: [HumanMessage("So far: facts.", id=m[0].id), m[-1]] if m[1:] else m
    ),
    "summarisation": SummarizationMiddleware(
        AgentModel(), trigger=("messages", 4), keep=("messages", 1)
    ),
}
LINES = [f"Fact number {n} is new" for n in range(5)]


@pytest.mark.parametrize("trimmer", TRIMMERS.values(), ids=TRIMMERS)
def test_trimming_and_summarising_withdraw_nothing(memory, trimmer):
    graph = agent_with(memory, AgentModel(), trimmer)
    for line in LINES:
        say(graph, line)
    assert withdrawn(memory) == []
    assert [text for text in live(memory) if text in LINES] == LINES


@pytest.mark.parametrize("keep", [lambda m: m[-1:], lambda m: m[:2] + m[2:][-1:]])
def test_nor_does_a_node_that_sends_its_model_a_part(memory, keep):
    model = with_memory(AgentModel(), memory, strict=True)
    builder = StateGraph(MessagesState).add_edge(START, "model")
    builder.add_node("model", lambda state: {"messages": model.invoke(keep(state["messages"]))})
    graph = builder.compile(InMemorySaver())
    for line in LINES:
        say(graph, line)
    assert live(memory) == in_state(graph)


def test_nor_one_that_leaves_out_a_turn_with_tools(memory):
    trimmer = rewriting(lambda m: m[:4] + m[4:][-1:] if m[-1].type == "human" else m)
    graph = agent_with(memory, AgentModel(reply=mailer), trimmer, tools=[send_email])
    for line in LINES[:3]:
        say(graph, line)
    assert withdrawn(memory) == [] and len(live(memory)) == 12


def test_nor_does_clearing_tools_results(memory):
    editing = ContextEditingMiddleware(edits=[ClearToolUsesEdit(trigger=1, keep=0)])
    graph = agent_with(memory, AgentModel(reply=mailer), editing, tools=[send_email])
    for line in LINES[:3]:
        say(graph, line)
    assert withdrawn(memory) == [] and len(live(memory)) == 12


@either_host
def test_nor_do_lost_checkpoints_or_a_thread_that_was_cleared(memory, build):
    for line in LINES[:3]:
        say(graph := build(memory, AgentModel()), line)
    graph.update_state(THREAD, {"messages": [RemoveMessage(REMOVE_ALL_MESSAGES)]})
    say(graph, LINES[3])
    assert withdrawn(memory) == [] and live(memory)[::2] == LINES[:4]


@pytest.mark.parametrize("parallel", [True, False])
@pytest.mark.parametrize("shares", [True, False])
def test_nor_do_workers_in_one_thread(memory, parallel, shares):
    def worker(name):
        model = AgentModel(reply=lambda messages: f"{name} has read {len(messages)}.")
        agent = create_agent(model, middleware=[MemoryMiddleware(memory, strict=True)])
        return agent if shares else lambda state: agent.invoke(state) and {}

    builder = StateGraph(MessagesState).add_edge(START, "cook")
    builder.add_node("cook", worker("cook")).add_node("buyer", worker("buyer"))
    graph = builder.add_edge(START if parallel else "cook", "buyer").compile(InMemorySaver())
    for line in LINES[:3]:
        say(graph, line)
    assert withdrawn(memory) == [] and len(live(memory)) == 9


def test_nor_does_a_node_that_asks_its_model_twice(memory):
    answers = iter(range(100))
    model = with_memory(AgentModel(reply=lambda _: f"Idea {next(answers)}"), memory, strict=True)
    builder = StateGraph(MessagesState).add_edge(START, "ideas")
    builder.add_node("ideas", lambda s: {"messages": [model.invoke(s["messages"]) for _ in "ab"]})
    graph = builder.compile(InMemorySaver())
    for line in LINES[:2]:
        say(graph, line)
    assert live(memory) == in_state(graph)
