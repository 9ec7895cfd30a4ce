"""What graphs and operations work with: the store, the models and search."""

import copy
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from memgraph.core import forks
from memgraph.core.errors import MemgraphError, ModelError, StaleWriteError
from memgraph.core.intake import Screen
from memgraph.core.records import Record
from memgraph.core.settings import Settings
from memgraph.models.chat import Chat
from memgraph.models.embedder import Embedder, default_for
from memgraph.models.prompts import load_prompts
from memgraph.models.reranker import CrossEncoder, Reranker
from memgraph.recall.search.searcher import Searcher
from memgraph.store import open_storage
from memgraph.store.catalogue import Catalogue
from memgraph.store.index.vectorizer import Vectorizer
from memgraph.store.protocol import Changes, Owner

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings
    from langchain_core.language_models import BaseChatModel

PAGE = 500  # records in one read, so that a long scan holds no transaction open


class Services:
    """One open store with its models, seen by one tenant. The arguments are those of `Memory`."""

    def __init__(
        self,
        store: str | os.PathLike[str],
        model: "BaseChatModel | str | None",
        embeddings: "Embeddings | str | None",
        reranker: CrossEncoder | str | None,
        tenant: str,
        settings: Settings,
    ) -> None:
        self.tenant = tenant
        self.settings = settings
        self.screen = Screen(settings)
        self.prompts = load_prompts(settings.prompts)
        self.chat = None if model is None else Chat(model, self.prompts, settings.timeout)
        self.probing = forks.Lock()  # so that users who are read at once share one probe
        self.reranker = self._reranker(reranker)
        # Every argument is checked before the store is opened, which may create it.
        named = None if embeddings is None else Embedder(embeddings, settings.timeout)
        self.storage = open_storage(store)
        try:
            self.path = None if "://" in str(store) else Path(store).expanduser().absolute()
            stored, _ = self.storage.index.embedder() or (None, None)
            embedder = named or Embedder(default_for(stored), settings.timeout)
            self.vectorizer = Vectorizer(self.storage, embedder)
            self.searcher = Searcher(self.storage, self.vectorizer, settings)
            self.vectorizer.attach()
            self.catalogue.declare()
        except BaseException:
            self.storage.close()
            raise

    def _reranker(self, given: CrossEncoder | str | None) -> Reranker | Literal["model"] | None:
        if given == "model":
            self.require_chat("reranker='model'")
            return "model"
        return None if given is None else Reranker(given)

    @property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.storage.properties, self.tenant, self.settings.schemas)

    def for_tenant(self, tenant: str) -> "Services":
        """The same store, models and caches, for another tenant."""
        other = copy.copy(self)
        other.tenant = tenant
        return other

    def varied(self, guards: str | None, prompts: Mapping[str, str] | None) -> "Services":
        """The same store and models, with other guards or with other texts for some prompts."""
        other = copy.copy(self)
        if guards:
            other.settings = self.settings.model_copy(update={"guards": guards})
        if prompts and self.chat:
            other.chat = self.chat.with_prompts(prompts)
        return other

    def owners(self) -> list[Owner]:
        return [owner for owner in self.storage.records.owners() if owner.tenant == self.tenant]

    def records(self, owner: Owner) -> Iterator[Record]:
        """All of an owner's records, current or not, in order of arrival."""
        return (record for _, record in self.scan(owner))

    def scan(
        self,
        owner: Owner,
        kinds: Collection[str] | None = None,
        after: int | None = None,
        step: int = PAGE,
    ) -> Iterator[tuple[int, Record]]:
        """An owner's records, each with its place in the order of arrival.

        Args:
            owner: Whose they are.
            kinds: Only these kinds.
            after: The place to go on from.
            step: How many to read at once. A negative one reads backwards.
        """
        while page := self.storage.records.scan(owner, kinds, after, step):
            after, _ = page[-1]
            yield from page

    def change(self, owner: Owner, plan: Callable[[], Changes]) -> tuple[Changes, list[Record]]:
        """Commit a plan, made again if another write gets in first. Also return what was added."""
        while True:
            version = self.storage.records.version(owner).memories
            changes = plan()
            changes.based_on = version
            if not (changes.added or changes.updated or changes.read_again):
                # An empty commit would bring back an erased user.
                return changes, []
            with suppress(StaleWriteError):
                return changes, self.storage.records.commit(owner, changes)

    def require_chat(self, purpose: str) -> Chat:
        if self.chat is None:
            raise ModelError(
                f"{purpose} needs a chat model, and none is configured. Name one with "
                "Memory(model=...), --model or MEMGRAPH_MODEL."
            )
        return self.chat

    def check(self, try_model: Callable[[], object]) -> dict[str, str | None]:
        """Try the store and each model now, and give for each its fault, or `None`."""
        self.vectorizer.embedder.retry_now()
        faults = {
            "store": _fault(self.storage.check),
            "embeddings": _fault(lambda: self.vectorizer.embedder.query("ready?")),
        }
        if isinstance(reranker := self.reranker, Reranker):
            faults["reranker"] = _fault(lambda: reranker.score("ready?", ["yes"]))
        if self.chat:
            faults["model"] = _fault(try_model)
        return faults


def _fault(attempt: Callable[[], object]) -> str | None:
    try:
        attempt()
    except MemgraphError as error:
        return str(error)
    return None
