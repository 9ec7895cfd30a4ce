"""Memory as a LangChain retriever."""

import asyncio
from typing import Any

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from pydantic import Field

from memgraph.core.records import Hit
from memgraph.langchain import host
from memgraph.memory import Memory
from memgraph.recall.marks import marked

_IN_METADATA = {"kind", "timestamp", "score", "sources", "role", "name", "session_id", "user_id"}


class MemoryRetriever(BaseRetriever):
    """Memory as a retriever, which gives a `Document` for each hit of a recall.

    A document has the passage that matched, and the record's id. Its metadata has the record's own,
    with its kind, time, score, sources, speaker, session, user and scope.

    Example:
        >>> retriever = MemoryRetriever(memory=memory, user_id="ana", options={"kinds": ["fact"]})
        >>> retriever.invoke("Where do I live?")
    """

    memory: Memory
    """The memory to search."""
    user_id: str | None = None
    """Whose memory. By default, `user_id` in the config of the chain that it runs in."""
    k: int = 4
    """The most documents to return."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Any other argument of `Memory.recall`. Keywords to `invoke` override these."""

    def _get_relevant_documents(
        self, query: str, *, run_manager: Any, **options: Any
    ) -> list[Document]:
        user_id = host.find_user(options.pop("user_id", self.user_id), None)
        options = {"k": self.k, **self.options, **options}
        found = self.memory.recall(query, user_id=user_id, **options)
        return [_document(hit) for hit in found.hits]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: Any, **options: Any
    ) -> list[Document]:
        return await asyncio.to_thread(
            self._get_relevant_documents, query, run_manager=run_manager, **options
        )


def _document(hit: Hit) -> Document:
    metadata = hit.metadata | hit.model_dump(mode="json", include=_IN_METADATA)
    if hit.scope:
        metadata["scope"] = hit.scope
    return Document(marked(hit.passage, hit.marks), id=hit.id, metadata=metadata)
