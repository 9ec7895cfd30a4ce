"""An optional cross-encoder, which reads the query and a passage together."""

from collections.abc import Callable, Iterable
from typing import Protocol

from memgraph.core import forks
from memgraph.core.errors import InputError, ModelError, describe
from memgraph.models import local, providers

Pairs = list[tuple[str, str]]


class CrossEncoder(Protocol):
    """The shape of LangChain's `BaseCrossEncoder`."""

    def score(self, text_pairs: Pairs, /) -> Iterable[float]: ...


class Reranker:
    def __init__(self, given: CrossEncoder | str) -> None:
        named = isinstance(given, str) and given.startswith(("local:", "huggingface:"))
        if not (named or given == "local" or hasattr(given, "score")):
            raise InputError(
                "reranker must be 'local', 'local:NAME', 'huggingface:NAME', 'model', "
                "or an object with score(pairs)."
            )
        self._given = given

    def score(self, query: str, passages: list[str]) -> list[float]:
        try:
            scores = self._scorer([(query, passage) for passage in passages])
            return [float(score) for score, _ in zip(scores, passages, strict=True)]
        except Exception as error:  # every provider has its own errors
            raise ModelError(f"The reranker is unavailable: {describe(error)}") from error

    @forks.lazy
    def _scorer(self) -> Callable[[Pairs], Iterable[float]]:
        if not isinstance(self._given, str):
            return self._given.score
        provider, _, name = self._given.partition(":")
        if provider == "local":
            return local.cross_encoder(name or local.RERANKER)
        with providers.importing(provider):
            import sentence_transformers
        model = sentence_transformers.CrossEncoder(name)
        return lambda pairs: model.predict(pairs, show_progress_bar=False)
