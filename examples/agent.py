"""An agent that remembers across conversations. Set MEMGRAPH_MODEL=openai:gpt-4.1-mini, say."""

import os

from langchain.agents import create_agent

from memgraph import Memory
from memgraph.langchain import MemoryMiddleware

model = os.environ["MEMGRAPH_MODEL"]

with Memory(":memory:", model=model) as memory:
    agent = create_agent(model, middleware=[MemoryMiddleware(memory)])
    for line in ("My cat is called Miso.", "What is my cat called?"):  # two separate conversations
        result = agent.invoke({"messages": [line]}, context={"user_id": "ana"})
        print(result["messages"][-1].text)
