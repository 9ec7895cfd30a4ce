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

from memgraph.errors import MemgraphError
from memgraph.web import faults
from memgraph.web.access import Access
from memgraph.web.metrics import Metrics

logger = logging.getLogger("memgraph.web")

_OPEN = ("/", "/health", "/openapi.json")
_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; base-uri 'none'; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


class Guard:
    def __init__(self, app: ASGIApp, access: Access, metrics: Metrics) -> None:
        self._app, self._access, self._metrics = app, access, metrics
        self._hosts = {"localhost", *map(str.lower, access.options.hosts)}
        self._rate = RateLimitItemPerMinute(access.options.rate)
        self._limiter = FixedWindowRateLimiter(MemoryStorage())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 0

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            await send(message)

        try:
            self._check_source(headers := Headers(scope=scope))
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
        try:
            if (name := urlsplit(f"//{host}").hostname or "") not in self._hosts:
                ipaddress.ip_address(name)
        except ValueError:
            raise HTTPException(403, "Unknown Host. Name it with --allow-host.") from None
        if headers.get("origin", f"http://{host}").lower() not in (
            f"http://{host}",
            f"https://{host}",
        ):
            raise HTTPException(403, "Requests from another Origin are refused.")

    async def _admit(self, scope: Scope, headers: Headers) -> None:
        secret = headers.get("authorization", "").partition(" ")[2].strip()
        known = await run_in_threadpool(self._access.identify, secret)
        who = (known and known[0]) or (scope.get("client") or ["local"])[0]
        if not self._limiter.hit(self._rate, who):
            wait = math.ceil(
                self._limiter.get_window_stats(self._rate, who).reset_time - time.time()
            )
            limit = f"Over the limit of {self._rate.amount:,} requests a minute."
            raise HTTPException(429, limit, {"Retry-After": str(max(1, wait))})
        if not known:
            advice = "Send a live key as `Authorization: Bearer KEY`."
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})
        scope.setdefault("state", {})["caller"] = known[1]

    async def _limited(self, headers: Headers, receive: Receive) -> Receive:
        """The body is read here, since a chunked one declares no length."""
        limit, size, parts = self._access.options.max_body, 0, list[Message]()
        while max(size, int(headers.get("content-length", 0))) <= limit:
            if parts and not parts[-1].get("more_body"):
                break
            parts.append(await receive())
            size += len(parts[-1].get("body", b""))
        else:
            raise HTTPException(413, f"The body is larger than the limit of {limit:,} bytes.")

        async def replay() -> Message:
            return parts.pop(0) if parts else await receive()

        return replay
