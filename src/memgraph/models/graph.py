"""What the wiring of every graph shares. Only a `graph.py` imports LangGraph, which is slow."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Protocol, Self, TypeVar, get_args, get_type_hints

from langgraph.graph import StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from pydantic import TypeAdapter

from memgraph.core.kinds import Guards

S = TypeVar("S")


@dataclass(frozen=True)
class Context:
    """What one run may vary: other `guards`, and other texts for `prompts`, by their names."""

    guards: Guards | None = None
    prompts: dict[str, str] = field(default_factory=dict)


class Variable(Protocol):
    def varied(self, guards: Guards | None, prompts: dict[str, str]) -> Self: ...


V = TypeVar("V", bound=Variable)
Builder = StateGraph[Any, Context, Any, Any]
Graph = CompiledStateGraph[Any, Context, Any, Any]


def add_nodes(builder: Builder, works_with: V, *nodes: Callable[[Any, V], Any]) -> None:
    """Add functions of a state and of what the graph is bound to, each under its own name."""
    for node in nodes:
        schema, destinations = _signature(node)
        builder.add_node(
            node.__name__,
            _bound(node, schema, works_with),
            input_schema=schema,
            destinations=destinations,
        )


def revived(schema: type[S], state: S) -> S:
    """The state with models in place of any dicts, which is how Studio edits it."""
    checked: S = _adapter(schema).validate_python(state)  # type: ignore[arg-type]
    return checked


def _bound(node: Callable[[Any, V], Any], schema: type, works_with: V) -> Callable[..., Any]:
    def run(state: Any, runtime: Runtime[Context]) -> Any:
        context = runtime.context
        if isinstance(context, Context):  # in a subgraph, it is the parent's own
            return node(revived(schema, state), works_with.varied(context.guards, context.prompts))
        return node(revived(schema, state), works_with)

    return run


@cache
def _signature(node: Callable[..., Any]) -> tuple[type, tuple[str, ...] | None]:
    """A node's state, and where it may go if it returns a `Command[Literal[...]]`."""
    hints = get_type_hints(node)
    places = get_args(hints["return"])
    return hints["state"], get_args(places[0]) if places else None


@cache
def _adapter(schema: type) -> TypeAdapter[Any]:
    return TypeAdapter(schema)
