"""Retrieval: search the layers, rerank if there is a reranker, and pack."""

import logging
from datetime import datetime

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from memgraph.errors import ModelError
from memgraph.graphs.services import Services
from memgraph.kinds import Mode
from memgraph.records import Filter, Hit, Recall, Trace
from memgraph.search import packing
from memgraph.search.ranking import Depth
from memgraph.search.searcher import Scope
from memgraph.storage.protocol import Owner

logger = logging.getLogger("memgraph")

RERANKED = 40


class Request(BaseModel):
    query: str
    user_id: str
    mode: Mode = "hybrid"
    k: int | None = Field(None, ge=1, le=10_000)
    max_tokens: int = Field(1000, ge=0, le=1_000_000)
    kinds: list[str] | None = None
    as_of: datetime | None = None
    filter: Filter = Field(default_factory=Filter)
    also: list[str] = Field(default_factory=list)


class State(TypedDict, total=False):
    request: Request
    hits: list[Hit]
    trace: Trace
    result: Recall


def search(state: State, runtime: Runtime[Services]) -> State:
    request, services = state["request"], runtime.context
    owners = [
        Owner(services.tenant, user) for user in dict.fromkeys([request.user_id, *request.also])
    ]
    scope = Scope(owners, request.kinds, request.as_of, request.filter)
    depth = packing.depth(request.k, request.max_tokens)
    if services.reranker:
        depth = Depth(max(depth.passages, RERANKED))
    trace = Trace(mode=request.mode)
    hits, done = services.searcher.search(request.query, scope, request.mode, depth, trace.warnings)
    trace.searches.append(done)
    return {"hits": hits, "trace": trace}


def rerank(state: State, runtime: Runtime[Services]) -> State:
    """Blend, never replace: a cross-encoder sees neither the speaker nor the talk around."""
    services, hits = runtime.context, state["hits"]
    assert services.reranker
    head = hits[:RERANKED]
    try:
        scores = services.reranker.score(
            state["request"].query,
            [f"{hit.name}: {hit.passage}" if hit.name else hit.passage for hit in head],
        )
    except ModelError as error:
        logger.warning("%s", error)
        state["trace"].warnings.append(str(error))
        return {"trace": state["trace"]}
    low, spread = min(scores), max(scores) - min(scores) or 1
    for hit, score in zip(head, scores, strict=True):
        hit.why["reranker"] = services.searcher.weights["reranker"] * (score - low) / spread
        hit.score += hit.why["reranker"]
    return {"hits": sorted(hits, key=lambda hit: -hit.score)}


def pack(state: State, runtime: Runtime[Services]) -> State:
    request, count = state["request"], runtime.context.settings.token_counter
    context, hits = packing.pack(state["hits"], request.k, request.max_tokens, count)
    return {"result": Recall(context=context, hits=hits, trace=state["trace"])}


def after_search(state: State, runtime: Runtime[Services]) -> str:
    return "rerank" if runtime.context.reranker and state["hits"] else "pack"


builder = StateGraph(State, context_schema=Services)
builder.add_node(search).add_node(rerank).add_node(pack)
builder.add_edge(START, "search")
builder.add_conditional_edges("search", after_search, ["rerank", "pack"])
builder.add_edge("rerank", "pack").add_edge("pack", END)
graph = builder.compile(checkpointer=False, name="retrieval")
