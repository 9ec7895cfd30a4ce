"""An open store, as one tenant sees it."""

import os
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from memgraph.core import intake
from memgraph.core.errors import NotFoundError
from memgraph.core.intake import Screen
from memgraph.core.settings import Settings
from memgraph.models.embedder import Embedder
from memgraph.store import open_storage
from memgraph.store.catalogue import Catalogue
from memgraph.store.index.cache import IndexCache
from memgraph.store.index.vectorizer import Vectorizer
from memgraph.store.protocol import Owner, Storage
from memgraph.store.user import UserStore


@dataclass(frozen=True)
class TenantStore:
    """All tenants of one `Memory` share its connections, its embedder and its caches."""

    tenant: str
    settings: Settings
    path: Path | None  # of its file, if it is one
    storage: Storage
    vectorizer: Vectorizer
    cache: IndexCache
    inspected: bool = False  # as in Studio: an unknown user is a slip, and commits are opt-in
    _listeners: list[weakref.WeakMethod[Callable[[], None]]] = field(default_factory=list)

    @classmethod
    def open(
        cls,
        place: str | os.PathLike[str],
        tenant: str,
        embedder: Embedder | None,
        settings: Settings,
    ) -> Self:
        """With no embedder, it takes the built-in one that suits the store."""
        storage = open_storage(place)
        try:
            path = None if "://" in str(place) else Path(place).expanduser().absolute()
            vectorizer = Vectorizer(storage, embedder)
            vectorizer.attach()
            cache = IndexCache(storage, settings.cache_mb * 2**20)
            opened = cls(tenant, settings, path, storage, vectorizer, cache)
            opened.catalogue.declare()
        except BaseException:
            storage.close()
            raise
        return opened

    @property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.storage.properties, self.tenant, self.settings.schemas)

    @property
    def screen(self) -> Screen:
        marks = self.storage.records.secret_marks
        return Screen(self.settings, lambda user_id: marks(Owner(self.tenant, user_id)))

    def for_tenant(self, tenant: str) -> Self:
        return replace(self, tenant=tenant)

    def user(self, user_id: object) -> UserStore:
        owner = Owner(self.tenant, intake.identifier(user_id, "user_id"))
        if self.inspected and not self.storage.records.version(owner).seq:
            raise NotFoundError(f"This store has no user {owner.user_id!r}.", "user_id")
        return UserStore(
            owner,
            self.storage,
            self.vectorizer,
            self.settings,
            self.screen,
            self.cache,
            self._announce,
        )

    def readers(self, user_id: object, also: Iterable[str]) -> list[UserStore]:
        """The user first, and each of the others once."""
        users = map(self.user, (user_id, *intake.several(also)))
        return list({user.id: user for user in users}.values())

    def users(self) -> list[UserStore]:
        owners = self.storage.records.owners()
        return [self.user(owner.user_id) for owner in owners if owner.tenant == self.tenant]

    def on_write(self, method: Callable[[], None]) -> None:
        """Call it after each write that may have queued work, for as long as its object lives."""
        self._listeners.append(weakref.WeakMethod(method))

    def _announce(self) -> None:
        for listener in self._listeners:
            if method := listener():
                method()
