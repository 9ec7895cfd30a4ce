"""How a graph is run, and how its nodes reach the services."""

from collections.abc import Callable, Iterator
from contextvars import Context as FreshVariables
from functools import cache, wraps
from typing import Annotated, Any, TypeVar

from langgraph import runtime
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from pydantic import Field, TypeAdapter
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypedDict

from memgraph.core.kinds import Guards
from memgraph.core.settings import Settings
from memgraph.memory import config
from memgraph.memory.services import Services

S = TypeVar("S")

Graph = Pregel[Any, Any, Any, Any]


class Context(TypedDict, total=False):
    # The library passes `services`. The other two are for trying things out in Studio.
    services: SkipJsonSchema[Any]
    guards: Annotated[Guards, Field(description="In place of those that the model has earned.")]
    prompts: Annotated[dict[str, str], Field(description="Other texts, by the prompt's name.")]


Runtime = runtime.Runtime[Context]


def run(graph: Graph, given: Any, services: Services) -> Any:
    """Run a graph apart from any host graph, whose checkpoints and streams it would join."""
    return FreshVariables().run(graph.invoke, given, context=Context(services=services))


def stream(graph: Graph, given: Any, services: Services) -> Iterator[Any]:
    """The same, as events. Each step runs apart, since the host's code runs between them."""
    apart, context = FreshVariables(), Context(services=services)
    events = graph.stream(given, context=context, stream_mode=["custom", "updates"])
    return iter(lambda: apart.run(next, events, None), None)


def services_of(run: Runtime) -> Services:
    """The caller's services. Studio passes none, and is configured like the command line."""
    context = run.context or Context()
    if isinstance(given := context.get("services"), Services):
        return given
    return _from_environment().varied(context.get("guards"), context.get("prompts"))


def add_nodes(builder: StateGraph[Any, Any, Any, Any], *nodes: Callable[..., Any]) -> None:
    """Add nodes that also take their state as JSON, which is how Studio edits it."""

    def reviving(node: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(node)
        def revive_and_run(state: Any, **given: Any) -> Any:
            return node(revived(node.__annotations__["state"], state), **given)

        return revive_and_run

    for node in nodes:
        builder.add_node(reviving(node))


def revived(schema: type[S], state: S) -> S:
    """The state with models in place of any dicts. What is a model already is left as it is."""
    checked: S = _adapter(schema).validate_python(state)  # type: ignore[arg-type]
    return checked


@cache
def _adapter(schema: type) -> TypeAdapter[Any]:
    return TypeAdapter(schema)


@cache
def _from_environment() -> Services:
    options = config.options(None, {})
    store = options.pop("store")
    tenant = options.pop("tenant", "default")
    model = options.pop("model", None)
    embeddings = options.pop("embeddings", None)
    reranker = options.pop("reranker", None)
    return Services(store, model, embeddings, reranker, tenant, Settings(**options))
