"""Gives stored passages their vectors, and keeps two models' vectors from ever mixing."""

import logging
import time
from contextlib import suppress
from weakref import WeakValueDictionary

import numpy as np

from memgraph.core import forks
from memgraph.core.errors import EmbedderMismatchError, ModelError, StoreError
from memgraph.core.records import file_subject
from memgraph.core.results import Report
from memgraph.core.text.passages import sentences
from memgraph.models.closeness import Vectors
from memgraph.models.embedder import Embedder, unit
from memgraph.models.local import DEFAULT, MULTILINGUAL
from memgraph.store.protocol import Owner, Passage, Storage

BATCH = 256
INLINE_BATCHES = 8  # of a larger backlog, a reader leaves the rest to the worker
INLINE_REPLIES = 512  # the same, in passages, for those that were put off
SAME_MODEL = 0.98  # the cosine of two probes; servers round differently from run to run
REPLY_BATCH = 64  # they are long, and a reader may be waiting for the owner's lock
MOVE_SECONDS = 2.0  # of one step of a move, between which the process may close
_CHOSEN = "english_embedder_named"  # a property of the store


class Vectorizer:
    def __init__(self, storage: Storage, named: Embedder | None) -> None:
        """With no embedder named, it follows the store from one built-in model to the other."""
        self._built_in = (
            {} if named else {m: Embedder(f"local:{m}") for m in (DEFAULT, MULTILINGUAL)}
        )
        self._embedder = named or self._built_in[DEFAULT]
        self._storage = storage
        self._identity: tuple[str, Vectors | None] | None = None
        self._locks: WeakValueDictionary[Owner, forks.Lock] = WeakValueDictionary()
        self._matched: str | None = None
        self._guard = forks.Lock()

    @property
    def embedder(self) -> Embedder:
        """The one for the store's vectors as they are now: another process may have moved it."""
        if self._built_in:
            with suppress(StoreError):
                self._matches()
        return self._embedder

    def embedder_for(self, model: str) -> Embedder:
        """The one that gave those vectors, even if the store has just moved on."""
        return self._built_in.get(model, self._embedder)

    def attach(self) -> None:
        """Adopt this model for an empty store, and refuse a store that another built."""
        try:
            if not self._matches():
                self._storage.index.use_embedder(*self._identify())
            self.model()
            self._note_choice()
        except ModelError:
            pass  # a nameless model that is down; it is checked when it first answers

    def _note_choice(self) -> None:
        """Whoever names the English model would be locked out if another process moved on."""
        named = not self._built_in and self._embedder.name == DEFAULT
        if named and not self._storage.properties.get(_CHOSEN):
            with suppress(StoreError):  # it may be open only for reading
                self._storage.properties.set(_CHOSEN, True)

    def may_move(self) -> bool:
        """Whether the store has the English model, and only for want of a choice."""
        by_default = bool(self._built_in) and self._matches() == DEFAULT
        return by_default and not self._storage.properties.get(_CHOSEN)

    def move_on(self) -> bool:
        """Take a step towards the multilingual model, and say whether there is none left."""
        if not self.may_move():
            return True
        target = self._built_in[MULTILINGUAL]
        target.retry_now()
        target.query("ready?")  # it is downloaded here, while nothing is locked
        # It has locks of its own, so that no recall waits for one of its batches.
        builder, deadline = Vectorizer(self._storage, target), time.monotonic() + MOVE_SECONDS
        for owner in self._storage.records.owners():
            count = BATCH
            while count == BATCH:  # what is written after that is queued when the models swap
                count = builder.embed_pending(owner, MULTILINGUAL, in_order=True)
                if count and time.monotonic() > deadline:
                    return False
        if self.may_move():
            self._storage.index.use_embedder(MULTILINGUAL, None, force=True)
            logging.getLogger("memgraph").info("The store has moved to the multilingual embedder.")
        return True

    def model(self) -> str:
        """The id of the store's vectors. Checked each time: another process may have reindexed."""
        if model := self._matches():
            return model
        stored = self._storage.index.embedder()
        if stored is None:
            self._storage.index.use_embedder(*self._identify(), force=True)
            return self._identify()[0]
        raise EmbedderMismatchError(
            f"This store was built with the embedding model {stored[0]}, not "
            f"{self._identify()[0]}. Name that model in `embeddings`, or change model with "
            "`memgraph reindex --embeddings NAME` (in Python, `Memory.reindex`)."
        )

    def require(self, stored: str) -> None:
        """Check the store's model again only if it is not the one that last matched."""
        if stored != self._matched:
            self._matched = self.model()

    def catch_up(self, owner: Owner) -> bool:
        """Embed what a reader is about to need, and say whether that was everything."""
        model = self.model()
        if not any(self.embed_pending(owner, model) < BATCH for _ in range(INLINE_BATCHES)):
            return False
        waiting = len(self._storage.index.put_off(owner, model, INLINE_REPLIES + 1))
        if 0 < waiting <= INLINE_REPLIES:
            self.embed_replies(owner, model, waiting)
        return waiting <= INLINE_REPLIES

    def embed_pending(self, owner: Owner, model: str, *, in_order: bool = False) -> int:
        """Deal with a batch of the owner's waiting passages, and say how many there were.

        Replies are nine tenths of an import and seldom hold what is looked for, so unless
        `in_order`, an import's are put off until the user's own words are done.
        """
        with self._lock_for(owner):
            passages = self._storage.index.unembedded(owner, model, BATCH)
            later = [] if in_order else self._to_put_off(owner, model, passages)
            if now := [own for own in passages if own.number not in later]:
                self._storage.index.save_vectors(owner, model, self._embedded(now, model), later)
            return len(passages)

    def embed_replies(self, owner: Owner, model: str, limit: int = REPLY_BATCH) -> list[int]:
        """Embed the next passages that were put off, and return their numbers."""
        with self._lock_for(owner):
            numbers = self._storage.index.put_off(owner, model, limit)
            if passages := numbers and self._storage.records.passages(owner, numbers):
                self._storage.index.save_late_vectors(owner, model, self._embedded(passages, model))
            return numbers

    def _to_put_off(self, owner: Owner, model: str, batch: list[Passage]) -> list[int]:
        """The batch's replies, if it is part of an import: it is full, or earlier replies wait."""
        # The last is always embedded, since it marks how far the work has come.
        replies = [own.number for own in batch[:-1] if _is_reply(own)]
        if replies and (len(batch) == BATCH or self._storage.index.put_off(owner, model, 1)):
            return replies
        return []

    def _lock_for(self, owner: Owner) -> forks.Lock:
        """So that a recall and the worker do not both pay for the same batch."""
        with self._guard:
            return self._locks.setdefault(owner, forks.Lock())

    def _embedded(self, passages: list[Passage], model: str) -> list[tuple[Passage, Vectors]]:
        split = [_as_embedded(passage) for passage in passages]
        distinct = list(dict.fromkeys(text for texts in split for text in texts))
        vectors = dict(zip(distinct, self.embedder_for(model).documents(distinct), strict=True))
        matrices = [np.array([vectors[text] for text in texts]) for texts in split]
        return list(zip(passages, matrices, strict=True))

    def reindex(self, progress: Report | None) -> int:
        """Build the new vectors beside the old, which serve until one transaction swaps them."""
        model, probe = self._identify()
        self._embedder.query("ready?")  # an empty store must not switch to a model that fails
        owners = self._storage.records.owners()
        done, total = 0, sum(self._storage.index.waiting(owner, model) for owner in owners)
        for owner in owners:
            while count := self.embed_pending(owner, model, in_order=True):
                done += count
                if progress:
                    progress(done, max(done, total))
        self._storage.index.use_embedder(model, probe, force=True)
        self._note_choice()
        return done

    def _identify(self) -> tuple[str, Vectors | None]:
        # A probe costs a request, so it is kept. A name changes with the prefixes.
        if self._embedder.name or not self._identity:
            self._identity = self._embedder.identify()
        return self._identity

    def _matches(self) -> str | None:
        stored, known = self._storage.index.embedder() or (None, None)
        self._embedder = self.embedder_for(stored or DEFAULT)
        self._embedder.follow(stored)
        model, probe = self._identify()
        if probe is not None and known is not None and probe.shape == known.shape:
            return stored if np.vdot(probe, unit(known)) > SAME_MODEL else None
        return stored if stored == model else None


def _is_reply(passage: Passage) -> bool:
    return passage.record.kind == "message" and passage.record.role in ("assistant", "tool")


def _as_embedded(passage: Passage) -> list[str]:
    about = file_subject(passage.record)
    return [f"{about}: {own}" if about else own for own in sentences(passage.text)]
