"""Prometheus metrics and the log line. Both name the route, and never what was asked of it."""

import logging

from fastapi import Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.types import Scope

from memgraph.apps.web.access import Who
from memgraph.core.errors import ForbiddenError

logger = logging.getLogger("memgraph.web")


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "memgraph_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "memgraph_request_seconds", "Time to answer.", ["route"], registry=registry
        )

    def observe(self, scope: Scope, status: int, seconds: float) -> None:
        route = getattr(scope.get("route"), "path", "other")
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)
        logger.info("%s %d %.0f ms", route, status, 1000 * seconds)

    def render(self, caller: Who) -> Response:
        if caller.bound_to is not None:
            raise ForbiddenError(
                "Metrics cover all users, so they need a key that is bound to none."
            )
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)
