"""One user's records and indexes. Every write to them goes through here."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, tzinfo

from memgraph.core.errors import StaleWriteError
from memgraph.core.forgetting.veil import Veil
from memgraph.core.intake import Screen
from memgraph.core.records import Record, now
from memgraph.core.settings import Settings
from memgraph.core.text.excerpts import excerpts
from memgraph.models.closeness import Vectors
from memgraph.store.catalogue import Catalogue
from memgraph.store.index.cache import IndexCache
from memgraph.store.index.entities import entity_key
from memgraph.store.index.user_index import UserIndex, digests
from memgraph.store.index.vectorizer import Vectorizer
from memgraph.store.protocol import Changes, Erasure, Owner, Storage, Stretch

PAGE = 500  # records in one read, so that a long scan holds no transaction open


@dataclass(frozen=True)
class UserStore:
    owner: Owner
    storage: Storage
    vectorizer: Vectorizer
    settings: Settings
    screen: Screen
    _cache: IndexCache
    _written: Callable[[], None]

    @property
    def id(self) -> str:
        return self.owner.user_id

    @property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.storage.properties, self.owner.tenant, self.settings.schemas)

    def fellow(self, user_id: str) -> "UserStore":
        """Another user of the same tenant."""
        return replace(self, owner=Owner(self.owner.tenant, user_id))

    # ---- Their own day

    def zone(self) -> tzinfo:
        """The one that they have set, or else the offset on their messages, or else the setting."""
        return self.storage.zones.get(self.owner).in_force(self.settings.timezone)

    def now(self) -> datetime:
        return now().astimezone(self.zone())

    def today(self) -> date:
        return self.now().date()

    # ---- From the tables

    def get(self, ids: Collection[str]) -> list[Record]:
        return self.storage.records.get(self.owner, ids)

    def records(self) -> Iterator[Record]:
        """All of them, current or not, in order of arrival."""
        return (record for _, record in self.scan())

    def scan(
        self, kinds: Collection[str] | None = None, after: int | None = None, step: int = PAGE
    ) -> Iterator[tuple[int, Record]]:
        """Records with their places in the order of arrival. A negative `step` reads backwards."""
        while page := self.storage.records.scan(self.owner, kinds, after, step):
            after, _ = page[-1]
            yield from page

    def unread(self) -> list[Stretch]:
        """The talk that waits for extraction."""
        return self.storage.jobs.unread(*self.owner)

    def has_open_requests(self) -> bool:
        """Whether anything is hidden. Asking loads no index."""
        return bool(self.storage.records.open_requests(*self.owner))

    def vectors(self, numbers: Collection[int]) -> dict[int, Vectors]:
        """Those passages' sentences, once what was waiting has been embedded."""
        self.catch_up_vectors()
        return self.storage.index.vectors(self.owner, self.vectorizer.model(), numbers)

    def catch_up_vectors(self) -> None:
        self.vectorizer.catch_up(self.owner)

    # ---- From the cache

    @contextmanager
    def index(self, catch_up: bool = True) -> Iterator[UserIndex]:
        with self._cache.using(indexes := self._cache.fetch([self.owner]), catch_up):
            yield indexes[0]

    def memories(self) -> list[Record]:
        """Everything but messages, current or not. Callers must copy what they change."""
        with self.index() as index:
            return list(index.memories.values())

    def shown(self, scope: str | None = None) -> list[Record]:
        """The same, less other scopes' and what the user has asked to be forgotten."""
        with self.index() as index:
            return [record for record in index.shown().values() if record.applies_in(scope)]

    def veil(self) -> Veil:
        with self.index() as index:
            return index.veil

    def evict(self) -> None:
        """Let go of the user's words, wherever the indexes hold them."""
        self._cache.drop(self.owner)
        self.vectorizer.embedder.forget_queries()
        for cached in (entity_key, digests, excerpts):
            cached.cache_clear()

    # ---- Writes

    def commit(self, changes: Changes) -> list[Record]:
        """Write it whole or not at all, and return what was added as it is stored."""
        stored = self.storage.records.commit(self.owner, changes)
        if changes.touches_records:
            self._written()
        return stored

    def change(self, plan: Callable[[], Changes]) -> tuple[Changes, list[Record]]:
        """Commit a plan, made again if another write gets in first. Also return what was added."""
        while True:
            version = self.storage.records.version(self.owner).memories
            changes = plan()
            changes.based_on = version
            if not changes.touches_records:  # an empty commit would bring back an erased user
                return changes, []
            with suppress(StaleWriteError):
                return changes, self.commit(changes)

    def erase(self, plan: Callable[[list[Record]], Erasure]) -> list[str]:
        """See `Storage.erase`."""
        try:
            return self.storage.erase(self.owner, plan)
        finally:
            self._written()
