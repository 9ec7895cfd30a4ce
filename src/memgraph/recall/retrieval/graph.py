"""The retrieval graph: search, and in the agentic modes plan, follow and check in rounds."""

from typing import Any, Literal

from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send

from memgraph.core.errors import ModelError
from memgraph.core.results import Round, warn
from memgraph.core.text.similarity import substantial
from memgraph.models.runtime import Context, Runtime, add_nodes, services_of
from memgraph.recall import plain
from memgraph.recall.retrieval import agent, gathering, reranking
from memgraph.recall.state import Input, Output, State, Task


def search(
    state: State, runtime: Runtime
) -> Command[Literal["plan", "check", "rerank", "__end__"]]:
    """The query as it stands. Whatever a model adds later, this result is never lost."""
    services = services_of(runtime)
    update = plain.search(services, state)
    request = update["request"]
    worth_a_call = update["hits"] or substantial(request.query)
    if request.mode in ("agentic", "auto") and services.chat and worth_a_call:
        return Command(update=update, goto="plan" if request.mode == "agentic" else "check")
    runtime.stream_writer(update["trace"].rounds[0])
    if services.reranker:
        return Command(update=update, goto="rerank")
    return Command(update=pack(update, runtime), goto="__end__")


def plan(state: State, runtime: Runtime) -> Command[Literal["follow", "check", "rerank"]]:
    """Split the question, and route each part."""
    try:
        tasks, gathers = agent.plan(services_of(runtime), state)
    except ModelError as error:
        return _stop(state, runtime, "the model failed", error)
    sends = [Send("follow", task) for task in tasks]
    return Command(update={"trace": state["trace"], "gathers": gathers}, goto=sends or "check")


def follow(state: Task, runtime: Runtime) -> Command[Literal["check", "pick"]]:
    """One sub-query. They run in parallel."""
    found = agent.follow(services_of(runtime), state)
    return Command(update={"found": [found]}, goto="pick" if state["wide"] else "check")


def check(state: State, runtime: Runtime) -> Command[Literal["plan", "rerank"]]:
    """Does the evidence suffice? If not, go round again while the limits allow."""
    services = services_of(runtime)
    agent.enter_searches(state)
    if len(state["trace"].rounds) > 1 and not agent.found_anything_new(state):
        return _stop(state, runtime, "nothing new")
    if limit := agent.limit_reached(services.settings, state):
        return _stop(state, runtime, limit)
    try:
        verdict = agent.check(services, state)
    except ModelError as error:
        return _stop(state, runtime, "the model failed", error)
    return _after_verdict(state, runtime, State(gathers=bool(verdict.gathers)))


def pick(state: State, runtime: Runtime) -> Command[Literal["plan", "rerank"]]:
    """Which lines of the sweep belong, and do they point to any that are missing?"""
    services = services_of(runtime)
    agent.enter_searches(state)
    if not (swept := gathering.sweep(services, state)):
        return _stop(state, runtime, "nothing new")
    if limit := agent.limit_reached(services.settings, state):
        return _stop(state, runtime, limit)
    try:
        picked = gathering.pick(services, state, swept)
    except ModelError as error:
        return _stop(state, runtime, "the model failed", error)
    # What was missing goes first, or the doubtful lines of an earlier round would crowd it out.
    update = State(swept=state.get("swept", []) + swept, picked=picked + state.get("picked", []))
    return _after_verdict(state, runtime, update)


def rerank(state: State, runtime: Runtime) -> State:
    if state.get("picked"):  # the model has put those in order already
        return {}
    hits = reranking.rerank(
        services_of(runtime), state["request"].query, state["hits"], state["trace"]
    )
    return {"hits": hits, "trace": state["trace"]}


def pack(state: State, runtime: Runtime) -> Output:
    return {"result": plain.pack(services_of(runtime), state)}


def _after_verdict(state: State, runtime: Runtime, update: State) -> Command[Any]:
    """End this round, and begin another if the evidence falls short and the limits allow."""
    trace = update["trace"] = state["trace"]
    runtime.stream_writer(trace.rounds[-1])
    limit = agent.limit_reached(services_of(runtime).settings, state, another_round=True)
    if trace.rounds[-1].enough or limit:
        trace.stopped = "enough" if trace.rounds[-1].enough else limit
        return Command(update=update, goto="rerank")
    trace.rounds.append(Round())
    return Command(update=update, goto="plan")


def _stop(
    state: State, runtime: Runtime, reason: str, error: ModelError | None = None
) -> Command[Any]:
    """End the search early, with what it has found so far."""
    trace = state["trace"]
    trace.stopped = reason
    if error:
        warn(trace, f"Agentic retrieval stopped early. {error}")
    runtime.stream_writer(trace.rounds[-1])
    return Command(update={"trace": trace}, goto="rerank")


builder = StateGraph(State, Context, input_schema=Input, output_schema=Output)
builder.add_node(search)  # it checks its own input
add_nodes(builder, plan, follow, check, pick, rerank, pack)
builder.add_edge(START, "search")
builder.add_edge("rerank", "pack").add_edge("pack", END)
graph = builder.compile(checkpointer=False, name="retrieval")
