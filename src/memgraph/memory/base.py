"""What all parts of the facade share."""

import asyncio
from collections.abc import Callable, Coroutine
from datetime import datetime
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from memgraph.core import intake
from memgraph.core.intake import Time
from memgraph.core.settings import Settings
from memgraph.memory.services import Services
from memgraph.store.protocol import Owner, Storage
from memgraph.write.worker import Worker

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

    _settings: Settings
    _services: Services
    _storage: Storage
    _worker: Worker

    def _owner(self, user_id: str) -> Owner:
        return Owner(self._services.tenant, intake.identifier(user_id, "user_id"))

    def _user(self, user_id: str | None) -> str | None:
        """For a call in which `None` stands for every user."""
        return None if user_id is None else self._owner(user_id).user_id

    def _as_of(self, value: Time | None) -> datetime | None:
        return intake.up_to(value, self._settings.timezone, "as_of")

    def _scope(self, scope: str | None) -> str | None:
        return intake.optional_identifier(scope, "scope")

    def _screened(self, value: T, owner: Owner) -> T | str:
        """A text, redacted and filtered. Any other value, such as `None`, is left as it is."""
        if not isinstance(value, str):
            return value
        return self._services.screen.text(intake.text(value, "text"), owner.user_id)
