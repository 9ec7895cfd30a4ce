"""What the graphs' nodes work with."""

from collections.abc import Callable
from dataclasses import dataclass

from memgraph.errors import MemgraphError, ModelError
from memgraph.models.chat import Chat
from memgraph.models.reranker import Reranker
from memgraph.search.searcher import Searcher
from memgraph.search.vectorizer import Vectorizer
from memgraph.settings import Settings
from memgraph.storage.protocol import Storage


@dataclass(frozen=True)
class Services:
    tenant: str
    settings: Settings
    storage: Storage
    vectorizer: Vectorizer
    searcher: Searcher
    reranker: Reranker | None
    chat: Chat | None

    def require_chat(self, purpose: str) -> Chat:
        if self.chat is None:
            raise ModelError(
                f"{purpose} needs a chat model, and none is configured. Name one with "
                "Memory(model=...), --model or MEMGRAPH_MODEL."
            )
        return self.chat

    def check(self) -> dict[str, str | None]:
        self.vectorizer.embedder.retry_now()
        faults = {
            "store": _fault(self.storage.check),
            "embedder": _fault(lambda: self.vectorizer.embedder.query("ready?")),
        }
        if reranker := self.reranker:
            faults["reranker"] = _fault(lambda: reranker.score("ready?", ["yes"]))
        if self.chat:
            faults["model"] = _fault(self.chat.check)
        return faults


def _fault(attempt: Callable[[], object]) -> str | None:
    try:
        attempt()
    except MemgraphError as error:
        return str(error)
    return None
