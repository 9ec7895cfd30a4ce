"""What every request passes first: Host and Origin, the key, the rate, its size and its lane."""

import ipaddress
import logging
import math
import time
import traceback
from contextlib import nullcontext
from urllib.parse import urlsplit

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memgraph.apps.web import faults, load
from memgraph.apps.web.access import Access
from memgraph.apps.web.metrics import Metrics
from memgraph.core.errors import InputError, MemgraphError

logger = logging.getLogger("memgraph.web")

_OPEN = ("/", "/health", "/openapi.json", "/sign-in")  # these, and the hub's files, need no key
_OPEN_BODY = 1000  # bytes, from a caller who has shown none
_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; base-uri 'none'; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


class Guard:
    def __init__(self, app: ASGIApp, access: Access, metrics: Metrics) -> None:
        self._app = app
        self._access = access
        self._metrics = metrics
        self._hosts = {"localhost", *map(str.lower, access.options.hosts)}
        self._rate = RateLimitItemPerMinute(access.options.rate)
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        self._lanes = load.Lanes()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = time.perf_counter()
        status = 0  # until the response has begun

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        try:
            headers = Headers(scope=scope)
            self._check_source(headers)
            path, tenant, limit = scope["path"], None, _OPEN_BODY
            if path not in _OPEN and not path.startswith("/hub/"):
                tenant, limit = await self._admit(scope, headers), self._access.options.max_body
            body = await _read(headers, receive, limit)
            is_a_stream = (scope["method"], path) == ("GET", "/mcp")  # it never ends
            async with nullcontext() if is_a_stream else self._lanes.of(tenant, path, body):
                await self._app(scope, _replay(body, receive), sending)
        except Exception as error:  # noqa: BLE001 - logged without its message, which may quote text
            if not isinstance(error, HTTPException | MemgraphError):
                where = "".join(traceback.format_tb(error.__traceback__))
                logger.error("%s in a request:\n%s", type(error).__name__, where)
            if not status:
                await faults.response(error)(scope, receive, sending)
        return self._metrics.observe(scope, status, time.perf_counter() - started)

    def _check_source(self, headers: Headers) -> None:
        """A web page elsewhere shows in Origin. One that points its own name here shows in Host."""
        host = headers.get("host", "").lower()
        if not self._is_own(host):
            raise HTTPException(403, "Unknown Host. Name it with --allow-host.")
        origin = headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "Requests from another Origin are refused.")

    def _is_own(self, host: str) -> bool:
        """It is one of the server's names, or a bare address, which nobody can point elsewhere."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name not in self._hosts:
                ipaddress.ip_address(name)
        except ValueError:
            return False
        return True

    async def _admit(self, scope: Scope, headers: Headers) -> str:
        """Returns the caller's tenant."""
        secret = headers.get("authorization", "").partition(" ")[2].strip()
        async with self._lanes.of(None, "keys"):
            identity = await run_in_threadpool(self._access.identify, secret)
        # The rate comes first, so that it also limits whoever is trying wrong keys.
        if identity and identity.key_id:
            self._count_request(identity.key_id)
        else:
            client = scope.get("client")
            self._count_request(client[0] if client else "local")
        if identity is None:
            advice = "Send a live key as `Authorization: Bearer KEY`. `memgraph key show` has one."
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})
        state = scope.setdefault("state", {})
        state.update(caller=identity.caller, is_owner=identity.is_owner, secret=secret)
        return identity.tenant

    def _count_request(self, who: str) -> None:
        if self._limiter.hit(self._rate, who):
            return
        reset_time = self._limiter.get_window_stats(self._rate, who).reset_time
        wait = max(1, math.ceil(reset_time - time.time()))
        limit = f"Over the limit of {self._rate.amount:,} requests a minute."
        raise HTTPException(429, limit, {"Retry-After": str(wait)})


async def _read(headers: Headers, receive: Receive, limit: int) -> bytes:
    """The body. It is measured as it comes, since a chunked one declares no length."""
    _check_size(int(headers.get("content-length", 0)), limit)
    parts: list[bytes] = []
    size, more = 0, True
    while more:
        part = await receive()
        parts.append(part.get("body", b""))
        _check_size(size := size + len(parts[-1]), limit)
        more = part.get("more_body", False)
    body = b"".join(parts)
    if b"\0" in body:  # as in UTF-16, which Python would parse and the count would misread
        raise InputError("body: Send JSON in UTF-8.", "body")
    most = load.MOST_VALUES
    if size > most and await run_in_threadpool(load.has_more_values, body, most):
        raise HTTPException(413, f"The body has over {most:,} names and values. Send it in parts.")
    return body


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise HTTPException(413, f"The body is larger than the limit of {limit:,} bytes.")


def _replay(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
