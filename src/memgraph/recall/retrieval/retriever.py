"""What a recall works with, and its first step and its last. Most recalls need no others."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from memgraph.core.kinds import Guards
from memgraph.core.results import Recall, Round, Trace, warn
from memgraph.core.settings import Settings
from memgraph.models.chat import Chat, require
from memgraph.models.reranker import Reranker
from memgraph.recall import packing
from memgraph.recall.retrieval import complementing, merging
from memgraph.recall.retrieval.state import Input, Request, State
from memgraph.recall.search.searcher import Searcher

RERANKED = 40  # hits that a reranker is given


@dataclass(frozen=True)
class Retriever:
    searcher: Searcher
    chat: Chat | None
    reranker: Reranker | Literal["model"] | None

    @property
    def settings(self) -> Settings:
        return self.searcher.store.settings

    @property
    def model(self) -> Chat:
        return require(self.chat, "mode='agentic'")

    def varied(self, guards: Guards | None, prompts: dict[str, str]) -> Self:
        return replace(self, chat=self.chat.with_prompts(prompts)) if self.chat else self

    def search(self, given: Input) -> State:
        """Check the arguments, and search for the query as it stands."""
        request = Request.parse(given, self.searcher.store)
        trace = Trace(mode=request.mode)
        if request.mode == "agentic":
            require(self.chat, "mode='agentic'")
        elif request.mode == "auto" and not self.chat:
            warn(
                trace, "mode='auto' has no chat model to check with, so this is the hybrid result."
            )
        at_least = complementing.depth(request) or (RERANKED if self.reranker else 0)
        depth = packing.depth(request.k, request.max_tokens, at_least)
        hits, done = self.searcher.search(request.query, request.reach, request.mode, depth, trace)
        trace.rounds.append(Round(searches=[done], ms=done.ms))
        return State(request=request, hits=hits, trace=trace)

    def pack(self, state: State) -> Recall:
        """Fit all that was found into the budget."""
        trace = state["trace"]
        if state["request"].beside_a_briefing:
            packed = complementing.pack(state, self.searcher.store)
        else:
            packed = merging.pack(state, self.settings.token_counter)
        if packed.hits:  # a later search has found something
            trace.misses = []
        if state.get("picked") and packed.left_out and state["request"].k is None:
            warn(trace, f"{packed.left_out} of the lines that bear on this did not fit max_tokens.")
        found = Recall(context=packed.context, hits=packed.hits, trace=trace)
        found._lines, found._note = packed.lines, packed.note
        return found
