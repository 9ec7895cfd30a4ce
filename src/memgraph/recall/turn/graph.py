"""The turn graph: each node adds one layer of the prompt."""

from itertools import pairwise

from langgraph.graph import END, START, StateGraph

from memgraph.models.graph import Context, Graph, add_nodes
from memgraph.recall.recaller import Recaller
from memgraph.recall.turn.state import Input, Output, State
from memgraph.recall.turn.steps import LAYERS, read


def build(recaller: Recaller) -> Graph:
    builder = StateGraph(State, Context, input_schema=Input, output_schema=Output)
    add_nodes(builder, recaller, read, *LAYERS)
    for before, after in pairwise([START, *builder.nodes, END]):
        builder.add_edge(before, after)
    return builder.compile(checkpointer=False, name="turn")
