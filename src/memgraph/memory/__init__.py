"""The facade: checks each call's input, and hands it to the layer that does the work."""

import os
from typing import Any, Self

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel

from memgraph import intake
from memgraph.graphs import pipeline
from memgraph.memory.base import in_thread
from memgraph.memory.keeping import Keeping
from memgraph.memory.reading import Reading
from memgraph.memory.writing import Writing
from memgraph.models.embedder import Embedder
from memgraph.models.reranker import CrossEncoder
from memgraph.results import Report, Status
from memgraph.search.vectorizer import Vectorizer
from memgraph.services import Services
from memgraph.settings import Settings
from memgraph.storage import open_storage
from memgraph.worker import Worker


class Memory(Writing, Reading, Keeping):
    """Long-term memory in one store. Safe to share between threads; open one in each process.

    Each call has an async twin with an `a` in front: `aadd`, `arecall` and so on.
    """

    def __init__(
        self,
        store: str | os.PathLike[str],
        *,
        model: BaseChatModel | str | None = None,
        embeddings: Embeddings | str | None = None,
        reranker: CrossEncoder | str | None = None,
        tenant: str = "default",
        **settings: Any,
    ) -> None:
        with intake.validating(f"setting (there are {', '.join(Settings.model_fields)})"):
            self._settings = Settings(**settings)
        tenant = intake.identifier(tenant, "tenant")
        self._services = services = Services(
            store, model, embeddings, reranker, tenant, self._settings
        )
        self._storage = services.storage
        self._worker = Worker(
            self._storage.jobs, tenant, pipeline.handlers(services), self._settings
        )
        self._worker.notify()  # work may be waiting

    def flush(self, *, user_id: str | None = None, progress: Report | None = None) -> Status:
        """Run what is queued, failed jobs included, and report what remains."""
        self._services.vectorizer.embedder.retry_now()
        self._worker.flush(self._user(user_id), progress)
        return self.status(user_id=user_id)

    def status(self, *, user_id: str | None = None) -> Status:
        """What is queued, what has failed, and why."""
        return self._worker.status(self._user(user_id))

    def check(self) -> dict[str, str | None]:
        """Try the store and each model. For each: `None` if it works, or else what is wrong."""
        return self._services.check()

    @staticmethod
    def reindex(
        store: str | os.PathLike[str],
        embeddings: Embeddings | str,
        *,
        progress: Report | None = None,
    ) -> int:
        """Move a whole store to another embedding model, and count the passages embedded."""
        embedder = Embedder(embeddings, Settings().timeout)
        storage = open_storage(store)
        try:
            return Vectorizer(storage, embedder).reindex(progress)
        finally:
            storage.close()

    def close(self) -> None:
        """Stop the background work. What is still queued stays in the store."""
        self._worker.close()
        self._storage.close()

    aflush = in_thread(flush)
    astatus = in_thread(status)
    acheck = in_thread(check)
    areindex = staticmethod(in_thread(reindex))
    aclose = in_thread(close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: Any) -> None:
        await self.aclose()
