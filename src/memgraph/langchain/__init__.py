"""Memory for LangChain agents and LangGraph graphs."""

from memgraph.langchain.middleware import MemoryMiddleware
from memgraph.langchain.nodes import recall_node, store_node
from memgraph.langchain.retriever import MemoryRetriever
from memgraph.langchain.store import MemoryStore
from memgraph.langchain.tools import memory_tools

__all__ = [
    "MemoryMiddleware",
    "MemoryRetriever",
    "MemoryStore",
    "memory_tools",
    "recall_node",
    "store_node",
]
