"""Who is calling: a key, and the tenant and user that it is bound to."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

from fastapi import Depends, Query, Request
from fastapi.security import HTTPBearer

from memgraph.apps.callers import Caller
from memgraph.core.errors import MemgraphError
from memgraph.memory import Memory


@dataclass(frozen=True)
class Options:
    tenant: str  # of a caller without a key
    user_id: str | None  # pins every caller
    hosts: Sequence[str]  # names that the server goes by, beside localhost and addresses
    max_body: int  # bytes
    rate: int  # requests a minute, for each key


class Identity(NamedTuple):
    key_id: str | None  # `None` on a server that has no keys
    caller: Caller


class Access:
    def __init__(self, memory: Memory, options: Options) -> None:
        self.options = options
        self._memory = memory
        self.keys = memory.keys.ring

    def identify(self, secret: str) -> Identity | None:
        """`None` if it may not come in. Looked up each time, so a revoked key stops at once."""
        if not secret:
            if self.keys.required():
                return None
            memory = self._memory.for_tenant(self.options.tenant)
            return Identity(None, Caller(memory, self.options.user_id))
        key = self.keys.verify(secret)
        if key is None:
            return None
        caller = Caller(self._memory.for_tenant(key.tenant), key.user_id)
        return Identity(key.id, caller.pinned(self.options.user_id))

    def warm_up(self) -> None:
        """Start each tenant's queued jobs, and load the embedder. A fault shows again later."""
        with suppress(MemgraphError):
            for tenant in self.keys.tenants():
                self._memory.for_tenant(tenant)
            memory = self._memory.for_tenant(self.options.tenant)
            if users := memory.users():
                memory.recall("ready?", user_id=users[0])

    def close(self) -> None:
        self._memory.close()


def pinned(request: Any) -> Caller:
    """An MCP client pins itself to a user with `/mcp?user_id=`, and may name its `scope` there."""
    caller: Caller = request.state.caller
    query = request.query_params
    return replace(caller.pinned(query.get("user_id")), scope=query.get("scope"))


_bearer = HTTPBearer(auto_error=False)  # for OpenAPI; the guard has checked it


async def _caller(request: Request, _: Annotated[object, Depends(_bearer)]) -> Caller:
    caller: Caller = request.state.caller
    return caller


Who = Annotated[Caller, Depends(_caller)]
Named = Annotated[str | None, Query(description="Whose memory. A key bound to a user implies it.")]


async def _user(caller: Who, user_id: Named = None) -> str:
    return caller.user(user_id)


async def _user_or_all(caller: Who, user_id: Named = None) -> str | None:
    return caller.user_or_all(user_id)


User = Annotated[str, Depends(_user)]
UserOrAll = Annotated[str | None, Depends(_user_or_all)]
