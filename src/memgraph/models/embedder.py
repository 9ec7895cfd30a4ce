"""Any LangChain embedding model, loaded on first use, with its failures as `ModelError`."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from memgraph.core import forks
from memgraph.core.errors import InputError, ModelError, describe
from memgraph.models import closeness, local, providers
from memgraph.models.batches import Batches
from memgraph.models.closeness import Vectors
from memgraph.models.prefixes import Prefixes, wanted_by

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings

# After a failure, recalls use keywords at once instead of each waiting for a timeout.
REST_SECONDS = 30

_ALIASES = {"local": f"local:{local.DEFAULT}", "multilingual": f"local:{local.MULTILINGUAL}"}
# These providers and classes embed a query as they do a document. Others tell the two apart
# themselves, and so may any class of the user's.
_PLAIN_CLIENTS = {"openai", "azure_openai", "ollama", "huggingface"}
_PLAIN_CLIENTS |= {"OpenAIEmbeddings", "AzureOpenAIEmbeddings", "OllamaEmbeddings"}
_WITH_PREFIXES = " (with prefixes)"  # ends the id of vectors whose texts had one
SHORTEST_NORM = 1e-12  # so that a vector of zeros stays one, and is not divided by zero


class Embedder:
    """Gives vectors of unit length, and knows the prefixes and the scale that its model needs."""

    def __init__(self, given: Embeddings | str, timeout: float | None = None) -> None:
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
        self._failure = (0.0, "")  # until when the model rests, and why
        self._last_query: tuple[str, Vectors | None] = "", None
        self._batches = Batches()
        self.name = _name(given)
        self._client = given.partition(":")[0] if isinstance(given, str) else type(given).__name__
        self._wanted = wanted_by(self.name or "")
        adds_none = self._client in _PLAIN_CLIENTS or self._client == "local"
        self._prefixes = self._wanted if adds_none else Prefixes()  # those that are added here
        self._scales: dict[Prefixes, closeness.Scale] = {}
        self._query_scales: dict[Prefixes, closeness.Scale] = {}

    def follow(self, stored: str | None) -> None:
        """Add prefixes or leave them out, as was done for this model's vectors in the store."""
        of_this_model = stored in (self.name, f"{self.name}{_WITH_PREFIXES}")
        if not (of_this_model and self._wanted.document):
            return
        prefixes = Prefixes() if stored == self.name else self._wanted
        if prefixes != self._prefixes:
            self._prefixes = prefixes
            self.forget_queries()

    def identify(self) -> tuple[str, Vectors | None]:
        """The model's id. One with no name is known by its vector for a fixed sentence."""
        if self.name and self._prefixes.document:
            return self.name + _WITH_PREFIXES, None
        if self.name:
            return self.name, None
        probe = self.documents(["The quick brown fox met Ana in Lisbon on a Tuesday."])
        mark = hashlib.blake2b(probe.tobytes(), digest_size=4).hexdigest()
        return f"{type(self._given).__name__}#{mark}", probe

    def documents(self, texts: list[str]) -> Vectors:
        return self._in_batches([self._prefixes.document + text for text in texts])

    def query(self, text: str) -> Vectors:
        """The last one is kept, since a turn asks for its skills and then for its memories."""
        last, vector = self._last_query
        if last != text or vector is None:
            vector = self._as_queries([text])
            self._last_query = text, vector
        return vector

    def forget_queries(self) -> None:
        self._last_query = "", None

    def scale(self) -> closeness.Scale:
        """Turns this model's cosines into closeness: 0 for unrelated texts, 1 for the same."""
        if (prefixes := self._prefixes) not in self._scales:
            self._scales[prefixes] = closeness.between_documents(self.documents)
        return self._scales[prefixes]

    def query_scale(self) -> closeness.Scale:
        """Turns a query's cosines into the default model's closeness, so that one floor serves."""
        if self.name == local.DEFAULT:
            return self.scale()
        if (prefixes := self._prefixes) not in self._query_scales:
            self._query_scales[prefixes] = closeness.from_queries(self._as_queries, self.documents)
        return self._query_scales[prefixes]

    def retry_now(self) -> None:
        """End any rest, so that the next call reaches the model."""
        self.forget_queries()
        self._failure = (0.0, "")

    def _as_queries(self, texts: list[str]) -> Vectors:
        queries = [self._prefixes.query + text for text in texts]
        if len(queries) > 1 and self._client in _PLAIN_CLIENTS:  # one request instead of many
            return self._in_batches(queries)
        return self._run(lambda: [self._model.embed_query(text) for text in queries], len(texts))

    def _in_batches(self, texts: list[str]) -> Vectors:
        return self._run(
            lambda: self._batches.embed(self._model.embed_documents, texts), len(texts)
        )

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

    @forks.lazy
    def _model(self) -> Embeddings | local.LocalEmbeddings:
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
    """Each row at length 1, so that a product of two is their cosine."""
    vectors = vectors.astype(np.float32, copy=False)
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(SHORTEST_NORM)
    return scaled


def _name(given: Embeddings | str) -> str | None:
    if isinstance(given, str):
        return given.partition(":")[2]
    for attribute in ("model", "model_name", "model_id"):
        if isinstance(name := getattr(given, attribute, None), str):
            size = getattr(given, "dimensions", None)
            return f"{name}@{size}" if size else name
    return None
