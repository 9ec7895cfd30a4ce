"""The consolidation graph that the library runs, for LangGraph Studio."""

from memgraph.write.consolidation.graph import graph

__all__ = ["graph"]
