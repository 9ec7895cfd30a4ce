"""The first step of a recall and its last. Most recalls need no others, and so no graph."""

from memgraph.core.results import Recall, Round, Trace, warn
from memgraph.memory.services import Services
from memgraph.recall import merging, packing
from memgraph.recall.state import Input, Request, State

RERANKED = 40  # hits that a reranker is given


def needs_graph(services: Services, given: Input) -> bool:
    """Only the graph calls a chat model or a reranker. Without it, LangGraph is never imported."""
    return given.get("mode") in ("agentic", "auto") or services.reranker is not None


def search(services: Services, given: Input) -> State:
    """Check the arguments, and search for the query as it stands."""
    request = Request.parse(given, services)
    trace = Trace(mode=request.mode)
    if request.mode == "agentic":
        services.require_chat("mode='agentic'")
    elif request.mode == "auto" and not services.chat:
        warn(trace, "mode='auto' has no chat model to check with, so this is the hybrid result.")
    at_least = RERANKED if services.reranker else 0
    depth = packing.depth(request.k, request.max_tokens, at_least)
    hits, done = services.searcher.search(
        request.query, request.reach(services.tenant), request.mode, depth, trace
    )
    trace.rounds.append(Round(searches=[done], ms=done.ms))
    return State(request=request, hits=hits, trace=trace)


def pack(services: Services, state: State) -> Recall:
    """Fit all that was found into the budget."""
    trace = state["trace"]
    packed = merging.pack(state, services.settings.token_counter)
    if packed.hits:  # a later search has found something
        trace.misses = []
    if state.get("picked") and packed.left_out and state["request"].k is None:
        warn(trace, f"{packed.left_out} of the lines that bear on this did not fit max_tokens.")
    found = Recall(context=packed.context, hits=packed.hits, trace=trace)
    found._shown = [hit for hit, _ in packed.lines]
    return found
