"""The consolidation graph that the library runs, for LangGraph Studio."""

from memgraph.graphs.consolidation import graph

__all__ = ["graph"]
