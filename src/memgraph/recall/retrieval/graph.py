"""The retrieval graph: search, and in the agentic modes plan, follow and check in rounds."""

from typing import Any, Literal

from langgraph.config import get_stream_writer
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send

from memgraph.core.errors import ModelError
from memgraph.core.results import Round, warn
from memgraph.core.text.similarity import substantial
from memgraph.models.graph import Context, Graph, add_nodes
from memgraph.recall.retrieval import agent, gathering, reranking
from memgraph.recall.retrieval.retriever import Retriever
from memgraph.recall.retrieval.state import Input, Output, State, Task


def search(
    state: Input, retriever: Retriever
) -> Command[Literal["plan", "check", "rerank", "__end__"]]:
    """The query as it stands. Whatever a model adds later, this result is never lost."""
    update = retriever.search(state)
    request = update["request"]
    worth_a_call = update["hits"] or substantial(request.query)
    if request.mode in ("agentic", "auto") and retriever.chat and worth_a_call:
        return Command(update=update, goto="plan" if request.mode == "agentic" else "check")
    get_stream_writer()(update["trace"].rounds[0])
    if retriever.reranker:
        return Command(update=update, goto="rerank")
    return Command(update=pack(update, retriever), goto="__end__")


def plan(state: State, retriever: Retriever) -> Command[Literal["follow", "check", "rerank"]]:
    """Split the question, and route each part."""
    try:
        tasks, gathers = agent.plan(retriever, state)
    except ModelError as error:
        return _stop(state, "the model failed", error)
    sends = [Send("follow", task) for task in tasks]
    return Command(update={"trace": state["trace"], "gathers": gathers}, goto=sends or "check")


def follow(state: Task, retriever: Retriever) -> Command[Literal["check", "pick"]]:
    """One sub-query. They run in parallel."""
    found = agent.follow(retriever, state)
    return Command(update={"found": [found]}, goto="pick" if state["wide"] else "check")


def check(state: State, retriever: Retriever) -> Command[Literal["plan", "rerank"]]:
    """Does the evidence suffice? If not, go round again while the limits allow."""
    agent.enter_searches(state)
    if len(state["trace"].rounds) > 1 and not agent.found_anything_new(state):
        return _stop(state, "nothing new")
    if limit := agent.limit_reached(retriever.settings, state):
        return _stop(state, limit)
    try:
        verdict = agent.check(retriever, state)
    except ModelError as error:
        return _stop(state, "the model failed", error)
    return _after_verdict(state, retriever, State(gathers=bool(verdict.gathers)))


def pick(state: State, retriever: Retriever) -> Command[Literal["plan", "rerank"]]:
    """Which lines of the sweep belong, and do they point to any that are missing?"""
    agent.enter_searches(state)
    if not (swept := gathering.sweep(retriever, state)):
        return _stop(state, "nothing new")
    if limit := agent.limit_reached(retriever.settings, state):
        return _stop(state, limit)
    try:
        picked = gathering.pick(retriever, state, swept)
    except ModelError as error:
        return _stop(state, "the model failed", error)
    # What was missing goes first, or the doubtful lines of an earlier round would crowd it out.
    update = State(swept=state.get("swept", []) + swept, picked=picked + state.get("picked", []))
    return _after_verdict(state, retriever, update)


def rerank(state: State, retriever: Retriever) -> State:
    if state.get("picked"):  # the model has put those in order already
        return {}
    hits = reranking.rerank(retriever, state["request"].query, state["hits"], state["trace"])
    return {"hits": hits, "trace": state["trace"]}


def pack(state: State, retriever: Retriever) -> Output:
    return {"result": retriever.pack(state)}


def _after_verdict(state: State, retriever: Retriever, update: State) -> Command[Any]:
    """End this round, and begin another if the evidence falls short and the limits allow."""
    trace = update["trace"] = state["trace"]
    get_stream_writer()(trace.rounds[-1])
    limit = agent.limit_reached(retriever.settings, state, another_round=True)
    if trace.rounds[-1].enough or limit:
        trace.stopped = "enough" if trace.rounds[-1].enough else limit
        return Command(update=update, goto="rerank")
    trace.rounds.append(Round())
    return Command(update=update, goto="plan")


def _stop(state: State, reason: str, error: ModelError | None = None) -> Command[Any]:
    """End the search early, with what it has found so far."""
    trace = state["trace"]
    trace.stopped = reason
    if error:
        warn(trace, f"Agentic retrieval stopped early. {error}")
    get_stream_writer()(trace.rounds[-1])
    return Command(update={"trace": trace}, goto="rerank")


def build(retriever: Retriever) -> Graph:
    builder = StateGraph(State, Context, input_schema=Input, output_schema=Output)
    add_nodes(builder, retriever, search, plan, follow, check, pick, rerank, pack)
    builder.add_edge(START, "search")
    builder.add_edge("rerank", "pack").add_edge("pack", END)
    # In a host's graph, what was searched through stays out of the host's checkpoints.
    return builder.compile(checkpointer=False, name="retrieval")
