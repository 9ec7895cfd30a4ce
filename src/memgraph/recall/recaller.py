"""Runs a recall: through the retrieval graph if a model takes part, and else by its two steps."""

import contextvars
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from memgraph.core import forks
from memgraph.core.kinds import Guards
from memgraph.core.results import Recall, Round
from memgraph.models.chat import apart
from memgraph.recall.retrieval.retriever import Retriever
from memgraph.recall.retrieval.state import Input
from memgraph.store.tenant import TenantStore

if TYPE_CHECKING:
    from memgraph.models.graph import Graph


@dataclass(frozen=True)
class Recaller:
    retriever: Retriever

    @property
    def store(self) -> TenantStore:
        return self.retriever.searcher.store

    @forks.lazy
    def graph(self) -> "Graph":
        # LangGraph takes longer to import than a recall to run, and a hook is a new process.
        from memgraph.recall.retrieval.graph import build

        return build(self.retriever)

    def varied(self, guards: Guards | None, prompts: dict[str, str]) -> Self:
        return replace(self, retriever=self.retriever.varied(guards, prompts)) if prompts else self

    def recall(self, given: Input) -> Recall:
        if given.get("mode") in ("agentic", "auto") or self.retriever.reranker:
            result: Recall = apart(self.graph.invoke, given)["result"]
            return result
        return self.retriever.pack(self.retriever.search(given))

    def stream(self, given: Input) -> Iterator[Round | Recall]:
        events = self.graph.stream(given, stream_mode=["custom", "updates"])
        own = contextvars.Context()  # for every step, since the host's code runs between them
        while event := own.run(next, events, None):
            _, content = event
            if isinstance(content, Round):
                yield content.model_copy(deep=True)  # the graph goes on changing its own
            elif isinstance(content, dict):
                yield from (part["result"] for part in content.values() if "result" in (part or ()))
