"""An example agent with memory, for LangGraph Studio. MEMGRAPH_MODEL names its chat model."""

import os
from dataclasses import dataclass

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel

from memgraph.apps.studio import memory
from memgraph.langchain import MemoryMiddleware, memory_tools
from memgraph.models.providers import connect


@dataclass
class Context:
    user_id: str


name = os.environ.get("MEMGRAPH_MODEL")
if name:
    model, tools = connect(name, timeout=120), memory_tools(memory)
else:  # Studio must start without a model too, for the sake of the other graphs
    model, tools = FakeListChatModel(responses=["Set MEMGRAPH_MODEL to chat."]), []
graph = create_agent(model, tools, middleware=[MemoryMiddleware(memory)], context_schema=Context)
