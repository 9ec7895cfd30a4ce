"""A message's whole way, from its segment to the changes that it makes: one graph over two."""

from langgraph.graph import END, START, StateGraph

from memgraph.core.records import Record
from memgraph.core.results import Usage
from memgraph.models.runtime import Context
from memgraph.write.consolidation import graph as consolidation
from memgraph.write.extraction import graph as extraction


class State(extraction.State, total=False):
    # What `pipeline` needs of consolidation's state.
    based_on: int
    model_error: str
    added: list[Record]
    updated: list[Record]
    cost: Usage


def after_extraction(state: State) -> str:
    return "consolidation" if state["segment"] else END


builder = StateGraph(State, Context, input_schema=extraction.Input)
# Compiled afresh, so that in Studio they share its checkpoints and can pause inside.
builder.add_node("extraction", extraction.builder.compile(name="extraction"))
builder.add_node("consolidation", consolidation.builder.compile(name="consolidation"))
builder.add_edge(START, "extraction")
builder.add_conditional_edges("extraction", after_extraction, ["consolidation", END])
builder.add_edge("consolidation", END)
graph = builder.compile(name="ingestion")
