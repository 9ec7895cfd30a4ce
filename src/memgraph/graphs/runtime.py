"""How a graph is run, and how its nodes reach the services."""

import os
from collections.abc import Iterator
from contextvars import Context as FreshVariables
from functools import cache
from typing import Any

from langgraph import runtime
from langgraph.pregel import Pregel
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypedDict

from memgraph.services import Services
from memgraph.settings import Settings

Graph = Pregel[Any, Any, Any, Any]


class Context(TypedDict, total=False):
    services: SkipJsonSchema[Any]


Runtime = runtime.Runtime[Context]


def run(graph: Graph, given: Any, tools: Services) -> Any:
    """Run a graph apart from any host graph, whose checkpoints and streams it would join."""
    return FreshVariables().run(graph.invoke, given, context=Context(services=tools))


def stream(graph: Graph, given: Any, tools: Services) -> Iterator[Any]:
    apart = FreshVariables()
    events = graph.stream(given, context=Context(services=tools), stream_mode=["custom", "updates"])
    return iter(lambda: apart.run(next, events, None), None)


def services(of: Runtime) -> Services:
    """The caller's services. Studio passes none, and is configured like the command line."""
    given = of.context.get("services") if of.context else None
    return given if isinstance(given, Services) else _from_environment()


@cache
def _from_environment() -> Services:
    def read(name: str) -> str | None:
        return os.environ.get(f"MEMGRAPH_{name}") or None

    redact = set((read("REDACT") or "secrets").replace(",", " ").split()) - {"none"}
    settings = Settings.model_validate({"timezone": read("TIMEZONE") or "UTC", "redact": redact})
    models = read("MODEL"), read("EMBEDDINGS"), read("RERANKER")
    return Services(read("STORE") or "memory.db", *models, read("TENANT") or "default", settings)
