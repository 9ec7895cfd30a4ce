"""What all parts of the facade share."""

import asyncio
from collections.abc import Callable, Coroutine
from datetime import datetime
from functools import wraps
from typing import Any, Literal, ParamSpec, TypeVar

from memgraph.core import intake
from memgraph.core.intake import Time
from memgraph.core.settings import Settings
from memgraph.memory.conversation import Progress
from memgraph.models.chat import Chat
from memgraph.models.reranker import Reranker
from memgraph.recall.recaller import Recaller
from memgraph.store.tenant import TenantStore
from memgraph.store.user import UserStore
from memgraph.write.jobs import Handlers
from memgraph.write.worker import Worker
from memgraph.write.writer import Writer

P = ParamSpec("P")
T = TypeVar("T")


def in_thread(method: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """The async twin of a call. It has the same signature and docstring."""

    @wraps(method)
    async def twin(*args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(method, *args, **kwargs)

    return twin


class Base:
    """What `Memory.__init__` opens, and the checks on the arguments that most calls take."""

    _store: TenantStore
    _chat: Chat | None
    _reranker: Reranker | Literal["model"] | None
    _writer: Writer
    _recaller: Recaller
    _handlers: Handlers
    _worker: Worker
    _progress: Progress

    @property
    def settings(self) -> Settings:
        """The settings in force, with their defaults."""
        return self._store.settings

    def _user_id(self, user_id: str | None) -> str | None:
        """For a call in which `None` stands for every user."""
        return None if user_id is None else self._store.user(user_id).id

    def _users(self, user_id: str | None) -> list[UserStore]:
        return self._store.users() if user_id is None else [self._store.user(user_id)]

    def _as_of(self, value: Time | None, user_id: str) -> datetime | None:
        return intake.up_to(value, self._store.user(user_id).zone(), "as_of")

    def _scope(self, scope: str | None) -> str | None:
        return intake.optional_identifier(scope, "scope")

    def _screened(self, value: T, user: UserStore) -> T | str:
        """A text, redacted and filtered. Any other value, such as `None`, is left as it is."""
        if not isinstance(value, str):
            return value
        return user.screen.text(intake.text(value, "text"), user.id)
