"""What every request passes first: Host and Origin, the key, the rate, and the body's size."""

import ipaddress
import logging
import math
import time
import traceback
from urllib.parse import urlsplit

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memgraph.apps.web import faults
from memgraph.apps.web.access import Access
from memgraph.apps.web.metrics import Metrics
from memgraph.core.errors import MemgraphError

logger = logging.getLogger("memgraph.web")

_OPEN = ("/", "/health", "/openapi.json")  # these, and the hub's files, need no key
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
            if scope["path"] not in _OPEN and not scope["path"].startswith("/hub/"):
                await self._admit(scope, headers)
            await self._app(scope, await self._limited(headers, receive), sending)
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

    async def _admit(self, scope: Scope, headers: Headers) -> None:
        secret = headers.get("authorization", "").partition(" ")[2].strip()
        identity = await run_in_threadpool(self._access.identify, secret)
        # The rate comes first, so that it also limits whoever is trying wrong keys.
        if identity and identity.key_id:
            self._count_request(identity.key_id)
        else:
            client = scope.get("client")
            self._count_request(client[0] if client else "local")
        if identity is None:
            advice = "Send a live key as `Authorization: Bearer KEY`."
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})
        scope.setdefault("state", {})["caller"] = identity.caller

    def _count_request(self, who: str) -> None:
        if self._limiter.hit(self._rate, who):
            return
        reset_time = self._limiter.get_window_stats(self._rate, who).reset_time
        wait = max(1, math.ceil(reset_time - time.time()))
        limit = f"Over the limit of {self._rate.amount:,} requests a minute."
        raise HTTPException(429, limit, {"Retry-After": str(wait)})

    async def _limited(self, headers: Headers, receive: Receive) -> Receive:
        """Read the body here, since a chunked one declares no length, and hand it on."""
        self._check_size(int(headers.get("content-length", 0)))
        parts: list[Message] = []
        size, more = 0, True
        while more:
            part = await receive()
            parts.append(part)
            size += len(part.get("body", b""))
            self._check_size(size)
            more = part.get("more_body", False)

        async def replay() -> Message:
            return parts.pop(0) if parts else await receive()

        return replay

    def _check_size(self, size: int) -> None:
        limit = self._access.options.max_body
        if size > limit:
            raise HTTPException(413, f"The body is larger than the limit of {limit:,} bytes.")
