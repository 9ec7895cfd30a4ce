"""A second opinion on the best hits, from a cross-encoder or from the chat model."""

from pydantic import BaseModel

from memgraph.core.errors import ModelError
from memgraph.core.records import Hit
from memgraph.core.results import Trace, warn
from memgraph.recall import rendering
from memgraph.recall.retrieval.retriever import RERANKED, Retriever


class Useful(BaseModel):
    """The reply that prompts/rerank.md asks for."""

    useful: list[int]


def rerank(retriever: Retriever, query: str, hits: list[Hit], trace: Trace) -> list[Hit]:
    """Blend, never replace: a reranker does not see the talk around a passage."""
    if not (retriever.reranker and hits):
        return hits
    texts = [rendering.line(hit).text for hit in hits[:RERANKED]]
    try:
        if retriever.reranker == "model":
            scores = _by_model(retriever, query, texts, trace)
        else:
            scores = retriever.reranker.score(query, texts)
    except ModelError as error:
        warn(trace, str(error))
        return hits
    # Rerankers have their own scales, so the scores are stretched to run from 0 to 1.
    low, spread = min(scores), (max(scores) - min(scores)) or 1
    for hit, score in zip(hits, scores, strict=False):
        hit.why["reranker"] = retriever.searcher.weights["reranker"] * (score - low) / spread
        hit.score += hit.why["reranker"]
    return sorted(hits, key=lambda hit: -hit.score)


def _by_model(retriever: Retriever, query: str, texts: list[str], trace: Trace) -> list[float]:
    data = {
        "question": query,
        "memories": [{"n": n, "text": text} for n, text in enumerate(texts, 1)],
    }
    chat = retriever.model
    useful = chat.ask("rerank", data, Useful, trace.rounds[-1].usage).useful
    return [_score(n, useful) for n in range(1, len(texts) + 1)]


def _score(number: int, useful: list[int]) -> float:
    """From 2 down towards 1 for those that it chose, so that the last is well above the rest."""
    if number not in useful:
        return 0
    return 2 - useful.index(number) / len(useful)
