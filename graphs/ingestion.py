"""The ingestion graph that the library runs, for LangGraph Studio."""

from memgraph.write.ingestion.graph import graph

__all__ = ["graph"]
