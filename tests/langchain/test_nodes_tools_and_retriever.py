import re

import pytest
from langchain.agents import create_agent
from langchain_core.runnables import RunnableLambda
from langchain_tests.integration_tests import RetrieversIntegrationTests

from memgraph import InputError
from memgraph.langchain import (
    MemoryMiddleware,
    MemoryRetriever,
    memory_tools,
)
from tests.helpers import held, texts
from tests.scripted import AgentModel, calls


def test_the_tools_serve_the_runs_user_whatever_the_model_says(memory):
    def use(name, user="ana", **arguments):
        model = AgentModel(
            reply=lambda m: "ok" if m[-1].type == "tool" else calls(name, **arguments)
        )
        agent = create_agent(model, memory_tools(memory), middleware=[MemoryMiddleware(memory)])
        return agent.invoke({"messages": ["go"]}, context={"user_id": user})["messages"][-2].text

    assert not any({"user_id", "scope"} & tool.args.keys() for tool in memory_tools(memory))
    assert "Unknown argument" in use("memory_remember", text="Ana rows", user_id="bram")
    use("memory_remember", text="Ana lives in Leds")
    (id,) = re.findall(r"Leds \[id (\w+)\]", use("memory_search", query="Where does Ana live?"))
    assert "Leds" not in use("memory_search", "bram", query="Where does Ana live?")
    assert "no memory" in use("memory_forget", "bram", ids=[id])
    (id,) = re.findall(r"id is (\w+)", use("memory_correct", id=id, text="Ana lives in Leeds"))
    assert held(memory) == ["Ana lives in Leeds"]
    assert use("memory_forget", ids=[id]) == "Erased: 2 fact."
    assert set(texts(memory.list(user_id="ana"))) == {"go", "ok"}


class TestRetriever(RetrieversIntegrationTests):
    retriever_constructor = MemoryRetriever
    retriever_query_example = "my cat"

    @pytest.fixture(autouse=True)
    def _memory(self, chat):
        self.memory = chat

    @property
    def retriever_constructor_params(self):
        return {"memory": self.memory, "user_id": "ana"}


def test_the_retriever_takes_its_user_from_the_chain(chat):
    chain = RunnableLambda(str) | MemoryRetriever(memory=chat, k=1)
    assert (
        "Brompton" in chain.invoke("Brompton", {"configurable": {"user_id": "ana"}})[0].page_content
    )
    with pytest.raises(InputError, match="whose memory"):
        chain.invoke("Brompton")
