"""The server: the public interface over HTTP, MCP over HTTP, and the memory hub."""

import gc
import ipaddress
import logging
import socket
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from mcp.server.transport_security import TransportSecuritySettings

from memgraph import __version__
from memgraph.apps import mcp
from memgraph.apps.web import calls, faults, views
from memgraph.apps.web.access import Access, Options, pinned
from memgraph.apps.web.guard import Guard
from memgraph.apps.web.metrics import Metrics
from memgraph.core.errors import InputError
from memgraph.memory import Memory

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
    app.router.routes += transport.routes

    @app.get("/health")
    def health() -> dict[str, str]:
        """Needs no key. It is 503 if the store cannot be read."""
        access.keys.required()  # a cheap read, which raises if the store is down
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
            only_this_machine = ipaddress.ip_address(address[0]).is_loopback
            if not only_this_machine and not access.keys.required():
                raise InputError(
                    f"Refusing to serve on {host} without keys. Make one "
                    "with `memgraph key create`."
                )
            # Opened here and not by uvicorn, so that the log can name the port that 0 has picked.
            with socket.create_server(address, family=family) as listener:
                _run(access, listener, host)
    except OSError as error:
        raise InputError(f"Cannot serve on {host}:{port}: {error.strerror}.") from None


def _run(access: Access, listener: socket.socket, host: str) -> None:
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = f"[{host}]" if ":" in host else host  # a URL has an IPv6 address in brackets
    port = listener.getsockname()[1]
    logging.getLogger("memgraph.web").info("Serving on http://%s:%s", name, port)
    config = uvicorn.Config(
        create_app(access),
        access_log=False,  # it would log queries
        log_level="warning",
        ws="none",
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    _collect_less()
    uvicorn.Server(config).run([listener])


def _collect_less() -> None:
    """Hits in flight would set off full collections, each of which walks every loaded library."""
    gc.freeze()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
