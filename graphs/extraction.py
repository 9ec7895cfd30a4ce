"""The extraction graph that the library runs, for LangGraph Studio."""

from memgraph.graphs.extraction import graph

__all__ = ["graph"]
