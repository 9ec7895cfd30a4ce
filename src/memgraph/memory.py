"""The facade: checks each call's input, and hands it to the layer that does the work."""

import asyncio
import builtins
import os
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from functools import wraps
from typing import Any, ParamSpec, Self, TypeVar, get_args

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel

from memgraph import briefing, erasure, intake, review
from memgraph.errors import InputError
from memgraph.graphs import answering, learning, pipeline, retrieval
from memgraph.graphs.learning import cases
from memgraph.graphs.services import Services
from memgraph.intake import Time
from memgraph.kinds import Category, Mode, OnConflict
from memgraph.models.embedder import Embedder
from memgraph.models.reranker import CrossEncoder
from memgraph.records import (
    Answer,
    Path,
    Profile,
    Recall,
    Receipt,
    Record,
    Report,
    Round,
    Status,
    now,
)
from memgraph.search.vectorizer import Vectorizer
from memgraph.settings import Settings
from memgraph.shelf import Shelf
from memgraph.storage import open_storage
from memgraph.storage.protocol import Changes, Owner
from memgraph.worker import Worker

P = ParamSpec("P")
T = TypeVar("T")


def _in_thread(method: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    @wraps(method)
    async def twin(*args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(method, *args, **kwargs)

    return twin


class Memory:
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
        with intake.validating("setting"):
            self._settings = Settings(**settings)
        tenant = intake.identifier(tenant, "tenant")
        self._services = services = Services(
            store, model, embeddings, reranker, tenant, self._settings
        )
        self._storage = services.storage
        self._worker = Worker(
            self._storage.jobs, tenant, pipeline.handlers(services), self._settings
        )
        if services.chat:  # work may have been waiting for a model
            self._worker.notify()

    def add(
        self,
        messages: Any,
        *,
        user_id: str,
        session_id: str | None = None,
        agent_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> builtins.list[Record]:
        """Store a string, LangChain messages or OpenAI-style dicts, without waiting for a model."""
        owner = self._owner(user_id)
        records = intake.messages(
            messages,
            self._settings.timezone,
            user_id=owner.user_id,
            session_id=session_id,
            agent_id=agent_id,
            metadata=metadata,
        )
        stored = self._storage.records.commit(owner, Changes(added=records)) if records else []
        self._worker.notify()
        return stored

    def remember(
        self,
        text: str,
        *,
        user_id: str,
        kind: str = "fact",
        category: Category | None = None,
        subject: str | None = None,
        predicate: str | None = None,
        object: str | None = None,
        timestamp: Time | None = None,
        ttl: timedelta | float | None = None,
        on_conflict: OnConflict | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Record:
        """Store one memory now, and return the record that stands for it.

        A repeat adds evidence to the record that it repeats. `ttl` counts from `timestamp`.
        """
        if on_conflict not in (None, *get_args(OnConflict)):
            raise InputError(f"on_conflict must be one of: {', '.join(get_args(OnConflict))}.")
        owner = self._owner(user_id)
        record = intake.explicit(
            text,
            self._settings.timezone,
            triple=(subject, predicate, object),
            timestamp=timestamp,
            ttl=ttl,
            user_id=owner.user_id,
            kind=kind,
            category=category,
            metadata=intake.metadata(metadata),
        )
        policy = on_conflict or self._settings.on_conflict
        (stored,) = pipeline.consolidate(self._services, owner, [record], policy, Changes())
        self._worker.notify()
        return stored

    def add_case(
        self,
        messages: Iterable[Any],
        *,
        user_id: str,
        agent_id: str | None = None,
        session_id: str | None = None,
        outcome: str | bool | None = None,
        feedback: str | None = None,
    ) -> Record:
        """Record a finished task. `outcome` is "success", "partial", "failure" or free text."""
        owner = self._owner(user_id)
        case = cases.build(
            messages,
            self._settings.timezone,
            outcome,
            feedback,
            user_id=owner.user_id,
            agent_id=intake.optional_identifier(agent_id, "agent_id"),
            session_id=intake.optional_identifier(session_id, "session_id"),
        )
        self._storage.records.commit(owner, Changes([case], follow_up="learn"))
        self._worker.notify()
        return case

    def revise_case(
        self,
        id: str,
        *,
        user_id: str,
        outcome: str | bool | None = None,
        feedback: str | None = None,
    ) -> Record:
        """Add later feedback to a case. Its skill follows."""
        case = learning.revise(self._services, self._owner(user_id), id, outcome, feedback)
        self._worker.notify()
        return case

    def recall(
        self,
        query: str,
        *,
        user_id: str,
        mode: Mode = "hybrid",
        k: int | None = None,
        max_tokens: int = 1000,
        kinds: Iterable[str] | None = None,
        as_of: Time | None = None,
        filter: Mapping[str, Any] | None = None,
        also: Iterable[str] = (),
        exclude: Iterable[str] = (),
        min_relevance: float | None = None,
    ) -> Recall:
        """What memory holds about a question or a statement, ready for a prompt."""
        options = {
            "k": k,
            "max_tokens": max_tokens,
            "kinds": kinds,
            "as_of": as_of,
            "filter": filter,
            "also": also,
            "exclude": exclude,
            "min_relevance": min_relevance,
        }
        given = {"query": query, "user_id": user_id, "mode": mode, "options": options}
        result: Recall = self._services.run(retrieval.graph, given)["result"]
        return result

    def stream(
        self, query: str, *, user_id: str, mode: Mode = "hybrid", **options: Any
    ) -> Iterator[Round | Recall]:
        """`recall` as it goes: each round when it ends, and then the result."""
        given = {"query": query, "user_id": user_id, "mode": mode, "options": options}
        for kind, event in self._services.stream(retrieval.graph, given):
            if kind == "custom":
                yield event.model_copy(deep=True)
            elif "pack" in event:
                yield event["pack"]["result"]

    def ask(self, question: str, *, user_id: str, **options: Any) -> Answer:
        """Answer from memory, with verified citations. It takes the options of `recall`."""
        self._services.require_chat("ask")
        found = self.recall(question, user_id=user_id, **options)
        today = self._as_of(options.get("as_of")) or now().astimezone(self._settings.timezone)
        return answering.answer(
            self._services, intake.text(question, "question"), found, today.date()
        )

    def get(self, id: str, *, user_id: str) -> Record | None:
        """One of this user's records, current or not."""
        found = self._storage.records.get(self._owner(user_id), [intake.identifier(id, "id")])
        return found[0] if found else None

    def list(
        self,
        *,
        user_id: str,
        kinds: Iterable[str] | None = None,
        as_of: Time | None = None,
        filter: Mapping[str, Any] | None = None,
    ) -> Iterator[Record]:
        """Every current record, in order of arrival."""
        owner, wanted, moment = self._owner(user_id), intake.kinds(kinds), self._as_of(as_of)
        where = intake.record_filter(filter, self._settings.timezone)
        return (
            r
            for r in self._services.records(owner, wanted)
            if r.is_current(moment) and where.accepts(r)
        )

    def history(self, id: str, *, user_id: str) -> builtins.list[Record]:
        """A memory with all that it replaced, was replaced by or disputes, oldest first."""
        return review.history(self._services, self._owner(user_id), intake.identifier(id, "id"))

    def correct(self, id: str, text: str, *, user_id: str) -> Record:
        """Replace a memory's wording. The old one stays in its history."""
        id, text = intake.identifier(id, "id"), intake.statement(text)
        corrected = review.correct(self._services, self._owner(user_id), id, text)
        self._worker.notify()
        return corrected

    def undo(self, id: str, *, user_id: str) -> Record:
        """Undo the decision that closed or disputed this memory, and make it current again."""
        return review.undo(self._services, self._owner(user_id), intake.identifier(id, "id"))

    def profile(self, *, user_id: str) -> Profile:
        return review.profile(self._services, self._owner(user_id))

    def upcoming(self, *, user_id: str) -> builtins.list[Record]:
        """Plans and expectations that are still live, soonest first."""
        return review.upcoming(self._services, self._owner(user_id))

    def briefing(
        self,
        *,
        user_id: str,
        task: str | None = None,
        max_tokens: int = 500,
        also: Iterable[str] = (),
        exclude: Iterable[str] = (),
    ) -> str:
        """The profile, what is due, recent episodes, and skills for `task` from `also` too."""
        owners = [self._owner(user) for user in dict.fromkeys([user_id, *intake.several(also)])]
        return briefing.briefing(
            self._services,
            owners,
            task and intake.text(task, "task"),
            max_tokens,
            intake.several(exclude),
        )

    def forget(
        self,
        *,
        user_id: str,
        ids: Iterable[str] | None = None,
        session_id: str | None = None,
        matching: str | None = None,
        everything: bool = False,
        dry_run: bool = False,
    ) -> Receipt:
        """Erase whatever any selector picks, with the words behind it and all made from it."""
        chosen = {intake.identifier(id, "id") for id in intake.several(() if ids is None else ids)}
        session_id = intake.optional_identifier(session_id, "session_id")
        matching = intake.optional_identifier(matching, "matching")
        if not (chosen or session_id or matching or everything is True):
            raise InputError("Say what to forget: ids, session_id, matching or everything=True.")
        owner = self._owner(user_id)
        receipt = erasure.forget(
            self._services, owner, chosen, session_id, matching, everything is True, dry_run
        )
        self._worker.notify()
        return receipt

    def shelf(self, *, user_id: str) -> Shelf:
        """For adapters: the user's notes, by exact key."""
        return Shelf(self._services, self._owner(user_id))

    def count_tokens(self, text: str) -> int:
        return self._settings.token_counter(text)

    def related(
        self, entity: str, *, user_id: str, depth: int = 2, as_of: Time | None = None
    ) -> builtins.list[Path]:
        """Paths from an entity through the knowledge graph, shortest first, in both directions."""
        if not isinstance(depth, int) or depth < 1:
            raise InputError(f"depth must be a whole number from 1 up, not {depth!r:.60}.")
        name = intake.identifier(entity, "entity")
        return self._services.searcher.related(
            self._owner(user_id), name, depth, self._as_of(as_of)
        )

    def flush(self, *, user_id: str | None = None, progress: Report | None = None) -> Status:
        """Run what is queued, failed jobs included, and report what remains."""
        self._services.vectorizer.embedder.retry_now()
        self._worker.flush(None if user_id is None else self._owner(user_id).user_id, progress)
        return self.status(user_id=user_id)

    def status(self, *, user_id: str | None = None) -> Status:
        return self._worker.status(None if user_id is None else self._owner(user_id).user_id)

    def check(self) -> dict[str, str | None]:
        """Try the store and each model. For each: `None` if it works, or else what is wrong."""
        return self._services.check()

    @staticmethod
    def reindex(
        store: str | os.PathLike[str],
        embeddings: Embeddings | str | None = None,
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

    aadd = _in_thread(add)
    aremember = _in_thread(remember)
    aadd_case = _in_thread(add_case)
    arevise_case = _in_thread(revise_case)
    abriefing = _in_thread(briefing)
    aforget = _in_thread(forget)
    arecall = _in_thread(recall)
    aask = _in_thread(ask)
    aget = _in_thread(get)
    ahistory = _in_thread(history)
    acorrect = _in_thread(correct)
    aundo = _in_thread(undo)
    aprofile = _in_thread(profile)
    aupcoming = _in_thread(upcoming)
    arelated = _in_thread(related)
    aflush = _in_thread(flush)
    astatus = _in_thread(status)
    acheck = _in_thread(check)
    aclose = _in_thread(close)

    async def alist(self, **options: Any) -> builtins.list[Record]:
        return await asyncio.to_thread(builtins.list, self.list(**options))

    async def astream(self, query: str, **options: Any) -> AsyncIterator[Round | Recall]:
        events = self.stream(query, **options)
        while event := await asyncio.to_thread(lambda: next(events, None)):
            yield event

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: Any) -> None:
        await self.aclose()

    def _owner(self, user_id: str) -> Owner:
        return Owner(self._services.tenant, intake.identifier(user_id, "user_id"))

    def _as_of(self, value: Time | None) -> datetime | None:
        return intake.optional_moment(value, self._settings.timezone, "as_of")
