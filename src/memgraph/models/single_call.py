"""A graph of one node, for work that needs one call to the chat model and no more.

Being a graph, it runs apart from a host agent's callbacks and streams, as all the others do.
"""

from collections.abc import Callable, Mapping
from typing import Any

from langgraph.graph import START, StateGraph
from typing_extensions import TypedDict

from memgraph.core.results import Usage
from memgraph.memory.services import Services
from memgraph.models import runtime
from memgraph.models.replies import T


class State(TypedDict, total=False):
    request: Callable[[Services], Any]
    reply: Any


def call(state: State, runtime: runtime.Runtime) -> State:
    return {"reply": state["request"](runtime.context["services"])}


graph = (
    StateGraph(State, runtime.Context)
    .add_node(call)
    .add_edge(START, "call")
    .compile(checkpointer=False, name="single_call")
)


def run(services: Services, request: Callable[[Services], Any]) -> Any:
    """The result of `request`, which makes the call with the services that it is given."""
    return runtime.run(graph, {"request": request}, services)["reply"]


def ask(
    services: Services, prompt: str, data: Mapping[str, Any], schema: type[T], usage: Usage
) -> T:
    """`Chat.ask`, from inside the graph."""

    def request(own: Services) -> T:
        return own.require_chat(prompt).ask(prompt, data, schema, usage)

    reply: T = run(services, request)
    return reply
