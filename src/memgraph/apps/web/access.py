"""Who is calling: a key, and the tenant and user that it is bound to."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

from fastapi import Depends, Query, Request
from fastapi.security import HTTPBearer

from memgraph.apps import local_key
from memgraph.apps.callers import Caller
from memgraph.core.errors import InputError, MemgraphError
from memgraph.memory import Memory


@dataclass(frozen=True)
class Options:
    tenant: str  # of a caller without a key
    user_id: str | None  # pins every caller
    hosts: Sequence[str]  # names that the server goes by, beside localhost and addresses
    max_body: int  # bytes
    rate: int  # requests a minute, for each key
    keyless: bool = False  # lets in callers without a key, until someone makes one


class Identity(NamedTuple):
    key_id: str | None  # `None` on a server that runs without keys
    tenant: str
    caller: Caller
    is_owner: bool  # of the server's process, so it may be told where the store is


class Access:
    def __init__(self, memory: Memory, options: Options) -> None:
        self.options = options
        self._memory = memory
        self.keys = memory.keys.ring

    def identify(self, secret: str) -> Identity | None:
        """`None` if it may not come in. Looked up each time, so a revoked key stops at once."""
        if not secret:
            if not self.options.keyless or self.keys.required():
                return None
            memory = self._memory.for_tenant(self.options.tenant)
            return Identity(None, self.options.tenant, Caller(memory, self.options.user_id), True)
        key = self.keys.verify(secret)
        if key is None:
            return None
        caller = Caller(self._memory.for_tenant(key.tenant), key.user_id)
        is_owner = key.name == self.keys.OWNERS and key.user_id is None
        return Identity(key.id, key.tenant, caller.pinned(self.options.user_id), is_owner)

    def owners_secret(self) -> str | None:
        """`None` if it runs without keys, or has no folder for one and others have been made."""
        if self.options.keyless:
            return None
        try:
            return local_key.of_store(self._memory.for_tenant(self.options.tenant))
        except InputError:
            if self.keys.required():
                return None
            raise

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
