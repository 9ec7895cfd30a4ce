"""Any LangChain embedding model, loaded on first use, with its failures as `ModelError`."""

import hashlib
import time
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from langchain_core.embeddings import Embeddings

from memgraph.errors import InputError, ModelError, describe
from memgraph.models import local, providers
from memgraph.storage.protocol import Vectors

# After a failure, recalls use keywords at once instead of each waiting for a timeout.
REST_SECONDS = 30

_UNRELATED = [
    "The harbour freezes over in winter.",
    "My cousin repairs old clocks.",
    "Interest rates rose again.",
    "Which sauce goes with gnocchi?",
    "The compiler rejects this loop.",
]
_ALIASES = {"local": f"local:{local.DEFAULT}", "multilingual": f"local:{local.MULTILINGUAL}"}


def default_for(stored: str | None) -> str:
    """The built-in model that a store has. Any other must be named: it may be remote."""
    return "multilingual" if stored == local.MULTILINGUAL else "local"


class Embedder:
    def __init__(self, given: Embeddings | str, timeout: float) -> None:
        if isinstance(given, str):
            given = _ALIASES.get(given, given)
            if not all(given.partition(":")):
                raise InputError(
                    f"Unknown embeddings {given!r:.80}. Use 'local', 'multilingual' or "
                    "'provider:name', such as 'openai:text-embedding-3-small'."
                )
        elif not hasattr(given, "embed_documents"):
            raise InputError("embeddings must be a LangChain Embeddings or 'provider:name'.")
        self._given = given
        self._timeout = timeout
        self._failure = (0.0, "")
        self._last_query: tuple[str, Vectors | None] = "", None
        self.name = _name(given)

    def identify(self) -> tuple[str, Vectors | None]:
        """The model's id. One with no name is known by its vector for a fixed sentence."""
        if self.name:
            return self.name, None
        probe = self.documents(["The quick brown fox met Ana in Lisbon on a Tuesday."])
        mark = hashlib.blake2b(probe.tobytes(), digest_size=4).hexdigest()
        return f"{type(self._given).__name__}#{mark}", probe

    def documents(self, texts: list[str]) -> Vectors:
        return self._run(lambda: self._model.embed_documents(texts), len(texts))

    def query(self, text: str) -> Vectors:
        """The last one is kept, since a turn asks for its skills and then for its memories."""
        last, vector = self._last_query
        if last != text or vector is None:
            vector = self._run(lambda: [self._model.embed_query(text)], 1)
            self._last_query = text, vector
        return vector

    def forget_queries(self) -> None:
        self._last_query = "", None

    def scale(self) -> Callable[[float], float]:
        """Turns this model's cosines into closeness: 0 for unrelated texts, 1 for the same."""
        unrelated = self._unrelated
        return lambda cosine: (cosine - unrelated) / max(1 - unrelated, 0.01)

    @cached_property
    def _unrelated(self) -> float:
        vectors = self.documents(_UNRELATED)
        return float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean())

    def retry_now(self) -> None:
        self.forget_queries()
        self._failure = (0.0, "")

    def _run(self, call: Callable[[], list[list[float]]], count: int) -> Vectors:
        until, reason = self._failure
        if time.monotonic() < until:
            raise ModelError(reason)
        try:
            vectors = np.asarray(call(), dtype=np.float32)
            if vectors.ndim != 2 or len(vectors) != count or not np.isfinite(vectors).all():
                raise ModelError("its reply is not one finite vector for each text")
        except Exception as error:  # every provider has its own errors
            reason = f"The embedding model {self.name or 'given'} is unavailable: {describe(error)}"
            self._failure = (time.monotonic() + REST_SECONDS, reason)
            raise ModelError(reason) from error
        return unit(vectors)

    @cached_property
    def _model(self) -> Embeddings:
        if not isinstance(self._given, str):
            return self._given
        provider, _, name = self._given.partition(":")
        if provider == "local":
            return local.LocalEmbeddings(name)
        from langchain.embeddings import init_embeddings

        options: dict[str, dict[str, Any]] = {
            # Plain text, not token ids: compatible servers need it, and sentences are short.
            "openai": {"timeout": self._timeout, "check_embedding_ctx_length": False},
            "ollama": {"client_kwargs": {"timeout": self._timeout}},
        }
        with providers.importing(provider):
            return init_embeddings(self._given, **options.get(provider, {}))


def unit(vectors: Vectors) -> Vectors:
    vectors = vectors.astype(np.float32, copy=False)
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    return scaled


def _name(given: Embeddings | str) -> str | None:
    if isinstance(given, str):
        return given.partition(":")[2]
    for attribute in ("model", "model_name", "model_id"):
        if isinstance(name := getattr(given, attribute, None), str):
            size = getattr(given, "dimensions", None)
            return f"{name}@{size}" if size else name
    return None
