"""The server: the public interface over HTTP, MCP over HTTP, and the memory hub."""

import gc
import ipaddress
import logging
import math
import socket
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

import uvicorn
from anyio import to_thread
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from mcp.server.transport_security import TransportSecuritySettings

from memgraph import __version__
from memgraph.apps import local_key, mcp
from memgraph.apps.web import calls, faults, links, views
from memgraph.apps.web.access import Access, Options, pinned
from memgraph.apps.web.guard import Guard
from memgraph.apps.web.metrics import Metrics
from memgraph.core.errors import InputError
from memgraph.memory import Memory

logger = logging.getLogger("memgraph.web")

GRACE_SECONDS = 30  # for requests in flight, at shutdown
OBJECTS_BETWEEN_COLLECTIONS = 20_000


def create_app(access: Access) -> FastAPI:
    tools = mcp.build(lambda context: pinned(context.request_context.request))
    # Without sessions, each request stands on its own key. The guard checks Host and Origin.
    transport = tools.streamable_http_app(
        stateless_http=True,
        json_response=True,
        max_request_body_size=access.options.max_body,
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        # One pool for all would fill with calls that wait for a model. The lanes limit threads.
        to_thread.current_default_thread_limiter().total_tokens = math.inf
        threading.Thread(target=access.warm_up, daemon=True).start()
        with closing(access):
            async with tools.session_manager.run():
                yield

    app = FastAPI(
        title="memgraph",
        version=__version__,
        lifespan=lifespan,
        docs_url=None,  # those pages load from a CDN
        redoc_url=None,
    )
    faults.install(app)
    app.include_router(calls.routes)
    app.include_router(views.routes)
    app.include_router(links.routes)
    app.state.links = links.Links()
    app.router.routes += transport.routes

    @app.get("/health")
    def health() -> dict[str, str]:
        """Needs no key. It is 503 if the store cannot be read."""
        access.keys.verify("")  # a cheap read, which raises if the store is down
        return {"status": "ok"}

    metrics = Metrics()
    app.add_api_route("/metrics", metrics.render, include_in_schema=False)
    hub = StaticFiles(directory=Path(__file__).parent / "hub", html=True)
    app.add_route("/", hub, include_in_schema=False)  # type: ignore[arg-type]
    app.mount("/hub", hub)
    app.add_middleware(Guard, access=access, metrics=metrics)
    return app


def serve(open_memory: Callable[[], Memory], host: str, port: int, options: Options) -> None:
    """Run until interrupted. `open_memory` opens the store, which all tenants share."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        with closing(Access(open_memory(), options)) as access:
            if options.keyless and not ipaddress.ip_address(address[0]).is_loopback:
                raise InputError(f"Refusing to serve on {host} without keys. Leave out --no-key.")
            if options.keyless and access.keys.required():
                raise InputError("Keys have been made for this store. Leave out --no-key.")
            # Opened here and not by uvicorn, so that the log can name the port that 0 has picked.
            with socket.create_server(address, family=family) as listener:
                _run(access, listener, host)
    except OSError as error:
        raise InputError(f"Cannot serve on {host}:{port}: {error.strerror}.") from None


def _run(access: Access, listener: socket.socket, host: str) -> None:
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    app, secret = create_app(access), access.owners_secret()
    bound, port, *_ = listener.getsockname()
    everywhere = ipaddress.ip_address(bound).is_unspecified
    is_local = everywhere or bound in local_key.THIS_MACHINE

    def withdraw_key() -> None:
        if is_local:
            local_key.withdraw(port)

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            withdraw_key()  # while the port is still ours
            await super().shutdown(sockets)

    withdraw_key()  # of a server that was killed
    if secret and is_local:
        with suppress(InputError):  # a read-only home; callers are told where to get the key
            local_key.offer(port, secret)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    if secret:
        here = f"http://localhost:{port}" if everywhere else url
        logger.info("This link opens the hub, once: %s%s", here, app.state.links.new(secret))
    logger.info("Serving on %s", url)
    config = uvicorn.Config(
        app,
        access_log=False,  # it would log queries
        log_level="warning",
        ws="none",
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    _collect_less()
    Server(config).run([listener])


def _collect_less() -> None:
    """Hits in flight would set off full collections, each of which walks every loaded library."""
    gc.freeze()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
