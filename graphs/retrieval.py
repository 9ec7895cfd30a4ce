"""The retrieval graph that the library runs, for LangGraph Studio."""

from memgraph.graphs.retrieval import graph

__all__ = ["graph"]
