"""The extraction graph that the library runs, for LangGraph Studio."""

from memgraph.write.extraction.graph import graph

__all__ = ["graph"]
