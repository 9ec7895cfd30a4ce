"""The facade: checks each call's input, and hands it to the layer that does the work.

`Memory` is put together from one class for each family of calls, so that no file is long.
"""

import asyncio
import copy
import logging
import os
import weakref
from typing import TYPE_CHECKING, Any, Literal, Self

from memgraph.core import intake
from memgraph.core.settings import Settings
from memgraph.memory import config
from memgraph.memory.base import in_thread
from memgraph.memory.conversation import Progress
from memgraph.memory.editing import Editing
from memgraph.memory.graphs import Graphs
from memgraph.memory.maintenance import Maintenance
from memgraph.memory.operating import Operating
from memgraph.memory.prompting import Prompting
from memgraph.memory.reading import Reading
from memgraph.memory.writing import Writing
from memgraph.models.chat import Chat, require
from memgraph.models.embedder import Embedder
from memgraph.models.prompts import load_prompts
from memgraph.models.reranker import CrossEncoder, Reranker
from memgraph.recall.recaller import Recaller
from memgraph.recall.retrieval.retriever import Retriever
from memgraph.recall.search.searcher import Searcher
from memgraph.recall.search.signals import weights_with
from memgraph.store.tenant import TenantStore
from memgraph.write.jobs import Handlers
from memgraph.write.worker import Worker
from memgraph.write.writer import Writer

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings
    from langchain_core.language_models import BaseChatModel

logger = logging.getLogger("memgraph")


class Memory(Writing, Editing, Prompting, Reading, Maintenance, Operating):
    """Long-term memory in one store. It is safe to share between threads, and across a fork.

    Each call has an async twin with an `a` in front: `aadd`, `arecall` and so on. Any call raises
    `InputError` for an argument that it refuses, and `StoreError` if the store fails, so a call's
    own docstring lists only what is particular to it.

    A time is a `datetime`, a `date`, ISO text or epoch seconds. One that names no zone is read in
    the user's own zone, or else in the `timezone` setting.

    Args:
        store: The path of a SQLite file, which is created if need be; a `postgresql://` URL; or
            ":memory:" for a temporary file.
        model: The chat model that draws memories from talk: a LangChain model, or a name such as
            "openai:gpt-4.1-mini". Without one, messages are stored and found all the same, and
            extraction waits in the queue.
        embeddings: "local", "multilingual", a name such as "openai:text-embedding-3-small", or a
            LangChain `Embeddings`. By default "local", until talk in another language moves the
            store to "multilingual".
        reranker: "local", "huggingface:NAME", "model" for the chat model, or an object with
            `score(pairs)`. By default nothing is reranked.
        tenant: The customer of your application whose users these are. Tenants share a store and
            see nothing of each other.
        **settings: Any of the settings in docs/configuration.md. The usual ones are `timezone`;
            `background=False`, which leaves queued work to `flush`; `instructions`, `schemas` and
            `trusted_tools`, which say what your application wants remembered; and `guards`.

    Raises:
        InputError: A setting is unknown, or its value is wrong.
        StoreError: The store cannot be opened, or a newer release has written it.
        EmbedderMismatchError: The store was built with another embedder. `reindex` changes that.

    Example:
        >>> with Memory("memory.db") as memory:
        ...     memory.add("I moved to Chengdu.", user_id="ana")
        ...     print(memory.recall("Where do I live?", user_id="ana").context)
    """

    # In a view from `for_tenant`, the `Memory` that was opened. It owns the store and the worker.
    _opener: "Memory | None" = None

    def __init__(
        self,
        store: str | os.PathLike[str],
        *,
        model: "BaseChatModel | str | None" = None,
        embeddings: "Embeddings | str | None" = None,
        reranker: CrossEncoder | str | None = None,
        tenant: str = "default",
        **settings: Any,
    ) -> None:
        with intake.validating(f"setting (there are {', '.join(Settings.model_fields)})"):
            checked = Settings(**settings)
        # Every argument is checked before the store is opened, which may create it.
        tenant = intake.identifier(tenant, "tenant")
        prompts = load_prompts(checked.prompts)
        weights_with(checked.weights)
        self._chat = None if model is None else Chat(model, prompts, checked.timeout)
        self._reranker = _reranker(reranker, self._chat)
        embedder = None if embeddings is None else Embedder(embeddings, checked.timeout)
        self._use(TenantStore.open(store, tenant, embedder, checked))
        self._progress = Progress()
        self._handlers = Handlers(self._writer)
        self._worker = Worker(self._store, self._handlers)
        # Its threads would keep the store and the caches of a dropped Memory alive.
        weakref.finalize(self, self._worker.stop_soon)
        if self._chat and (lack := self._store.catalogue.lack()):
            logger.warning("Extraction is paused. %s", lack)
        self._worker.notify()  # an earlier process may have left work in the queue

    def _use(self, store: TenantStore) -> None:
        self._store = store
        self._writer = Writer(store, self._chat, store.settings.guards)
        self._recaller = Recaller(Retriever(Searcher(store), self._chat, self._reranker))
        self._graphs = Graphs(self._writer, self._recaller)

    @property
    def graphs(self) -> Graphs:
        """The compiled LangGraph graphs, bound to this store and tenant. See docs/agents.md."""
        return self._graphs

    @classmethod
    def from_config(cls, path: str | os.PathLike[str] | None = None, **overrides: Any) -> Self:
        """Open memory as a TOML file and the `MEMGRAPH_` variables describe it.

        Args:
            path: The file. By default the one that `MEMGRAPH_CONFIG` names, if it names any.
            **overrides: Any argument of `Memory`. They outrank the variables and the file.

        Returns:
            The open `Memory`. If nothing names a store, that is "memory.db".

        Raises:
            InputError: The file cannot be read, or a key or a value is wrong. It says where.

        Example:
            >>> memory = Memory.from_config("memgraph.toml", background=False)
        """
        return cls(**config.options(path, overrides))

    @classmethod
    async def afrom_config(
        cls, path: str | os.PathLike[str] | None = None, **overrides: Any
    ) -> Self:
        """Open memory as `from_config` does, without holding up the event loop.

        Args:
            path: The file. By default the one that `MEMGRAPH_CONFIG` names, if it names any.
            **overrides: Any argument of `Memory`. They outrank the variables and the file.

        Returns:
            The open `Memory`.

        Raises:
            InputError: The file cannot be read, or a key or a value is wrong. It says where.
        """
        return await asyncio.to_thread(cls.from_config, path, **overrides)

    def for_tenant(self, name: str) -> Self:
        """Use the same store, models, settings and worker for another tenant.

        It starts no thread and opens no connection, so it can be called for each request. From now
        on the worker runs that tenant's jobs too.

        Args:
            name: The tenant. It need not exist yet.

        Returns:
            A `Memory` for that tenant. Closing it does nothing: close the one that was opened.

        Example:
            >>> memory.for_tenant("acme").recall("Which plan?", user_id="ana")
        """
        view = copy.copy(self)
        view._use(self._store.for_tenant(intake.identifier(name, "tenant")))
        view._opener = self._opener or self  # the worker stops once that is dropped
        self._worker.serve(name)
        return view

    def close(self) -> None:
        """Stop, after any call to a model that is under way. What is queued stays in the store."""
        if self._opener is None:
            self._worker.close()
            self._store.storage.close()

    afor_tenant = in_thread(for_tenant)
    aclose = in_thread(close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: Any) -> None:
        await self.aclose()


def _reranker(
    given: CrossEncoder | str | None, chat: Chat | None
) -> Reranker | Literal["model"] | None:
    if given == "model":
        require(chat, "reranker='model'")
        return "model"
    return None if given is None else Reranker(given)
