"""What the graphs' nodes work with, and how it reaches them."""

import os
from collections.abc import Callable, Collection, Iterator
from contextvars import Context as FreshVariables
from functools import cache
from typing import Any, Literal

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel
from langgraph import runtime
from langgraph.pregel import Pregel
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypedDict

from memgraph.errors import MemgraphError, ModelError
from memgraph.intake import Screen
from memgraph.models.chat import Chat
from memgraph.models.embedder import Embedder
from memgraph.models.reranker import CrossEncoder, Reranker
from memgraph.records import Record
from memgraph.search.searcher import Searcher
from memgraph.search.vectorizer import Vectorizer
from memgraph.settings import Settings
from memgraph.storage import open_storage
from memgraph.storage.protocol import Owner

PAGE = 500


class Services:
    def __init__(
        self,
        store: str | os.PathLike[str],
        model: BaseChatModel | str | None,
        embeddings: Embeddings | str | None,
        reranker: CrossEncoder | str | None,
        tenant: str,
        settings: Settings,
    ) -> None:
        self.tenant = tenant
        self.settings = settings
        self.screen = Screen(settings)
        self.chat = None if model is None else Chat(model, settings)
        self.reranker: Reranker | Literal["model"] | None = None
        if reranker == "model":
            self.require_chat("reranker='model'")
            self.reranker = "model"
        elif reranker is not None:
            self.reranker = Reranker(reranker)
        embedder = Embedder(embeddings, settings.timeout)
        self.storage = open_storage(store)
        try:
            self.vectorizer = Vectorizer(self.storage, embedder)
            self.searcher = Searcher(self.storage, self.vectorizer, settings)
            self.vectorizer.attach()
        except BaseException:
            self.storage.close()
            raise

    def run(self, graph: Pregel[Any, Any, Any, Any], given: Any) -> Any:
        """Run a graph apart from any host graph, whose checkpoints and streams it would join."""
        return FreshVariables().run(graph.invoke, given, context=Context(services=self))

    def stream(self, graph: Pregel[Any, Any, Any, Any], given: Any) -> Iterator[Any]:
        apart = FreshVariables()
        events = graph.stream(
            given, context=Context(services=self), stream_mode=["custom", "updates"]
        )
        return iter(lambda: apart.run(next, events, None), None)

    def records(self, owner: Owner, kinds: Collection[str] | None = None) -> Iterator[Record]:
        """All of an owner's records, current or not, in order of arrival."""
        after = 0
        while page := self.storage.records.scan(owner, kinds, after, PAGE):
            after = page[-1][0]
            yield from (record for _, record in page)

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
        if isinstance(reranker := self.reranker, Reranker):
            faults["reranker"] = _fault(lambda: reranker.score("ready?", ["yes"]))
        if self.chat:
            faults["model"] = _fault(self.chat.check)
        return faults


class Context(TypedDict, total=False):
    services: SkipJsonSchema[Any]


Runtime = runtime.Runtime[Context]


def services(of: Runtime) -> Services:
    """The caller's services. Studio passes none, and is configured like the command line."""
    given = of.context.get("services") if of.context else None
    return given if isinstance(given, Services) else _from_environment()


@cache
def _from_environment() -> Services:
    def read(name: str) -> str | None:
        return os.environ.get(f"MEMGRAPH_{name}") or None

    settings = Settings.model_validate({"timezone": read("TIMEZONE") or "UTC"})
    models = read("MODEL"), read("EMBEDDINGS"), read("RERANKER")
    return Services(read("STORE") or "memory.db", *models, read("TENANT") or "default", settings)


def _fault(attempt: Callable[[], object]) -> str | None:
    try:
        attempt()
    except MemgraphError as error:
        return str(error)
    return None
