"""The retrieval graph that the library runs, for LangGraph Studio."""

from memgraph.recall.retrieval.graph import graph

__all__ = ["graph"]
