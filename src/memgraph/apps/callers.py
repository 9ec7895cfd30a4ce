"""Whose memory a request to any server may reach."""

from dataclasses import dataclass, replace

from memgraph.core.errors import ForbiddenError, InputError
from memgraph.memory import Memory


@dataclass(frozen=True)
class Caller:
    """One request's sender. Every route asks it for the user, so that none can skip the check."""

    memory: Memory  # opened for the caller's tenant
    bound_to: str | None = None  # the only user whom it may reach
    scope: str | None = None  # of any call that names none

    def user(self, named: str | None) -> str:
        """The user for a call that needs one."""
        if (user := self.user_or_all(named)) is None:
            raise InputError("user_id is missing. Say whose memory to use.", "user_id")
        return user

    def user_or_all(self, named: str | None) -> str | None:
        """The user for a call in which `None` stands for every user."""
        if self.bound_to is not None and named not in (None, self.bound_to):
            raise ForbiddenError(f"This caller may reach only the user {self.bound_to!r}.")
        return self.bound_to or named

    def users(self) -> list[str]:
        """All whom it may reach."""
        return self.memory.users() if self.bound_to is None else [self.bound_to]

    def pinned(self, named: str | None) -> "Caller":
        """Narrowed to that user, if one is named. It can never reach further than before."""
        return replace(self, bound_to=self.user_or_all(named))
