"""Memory for LangChain agents and LangGraph graphs."""

from memgraph.langchain.middleware import MemoryMiddleware
from memgraph.langchain.model import with_memory
from memgraph.langchain.nodes import store_node
from memgraph.langchain.retriever import MemoryRetriever
from memgraph.langchain.store import MemoryStore
from memgraph.langchain.tools import memory_tools

__all__ = [
    "MemoryMiddleware",
    "MemoryRetriever",
    "MemoryStore",
    "memory_tools",
    "store_node",
    "with_memory",
]
