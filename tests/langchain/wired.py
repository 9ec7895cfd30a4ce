"""An agent with a provider's real client, which talks to a strict mock of that provider."""

from contextlib import contextmanager

from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from langchain_core.messages import SystemMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from memgraph.langchain import MemoryMiddleware, memory_tools, with_memory
from tests.helpers import loopback

WEATHER = "weather", {"city": "Faro"}


@tool
def weather(city: str) -> str:
    """Look up the weather."""
    return "Sunny."


def agent(model, memory, saver, system, before=(), after=(), **options):
    middleware = [*before, MemoryMiddleware(memory, **options), *after]
    tools = [weather, *memory_tools(memory)]
    return create_agent(
        model, tools, system_prompt=system, middleware=middleware, checkpointer=saver
    )


def graph(model, memory, saver, system, **options):
    tools, head = [weather, *memory_tools(memory)], [SystemMessage(system)] if system else []
    model = with_memory(model, memory, **options).bind_tools(tools)
    builder = StateGraph(MessagesState)
    builder.add_node("reply", lambda state: {"messages": model.invoke(head + state["messages"])})
    builder.add_node("tools", ToolNode(tools))
    builder.add_edge(START, "reply").add_edge("tools", "reply")
    builder.add_conditional_edges("reply", tools_condition)
    return builder.compile(saver)


@contextmanager
def client_of(provider, monkeypatch):
    protocol = provider.protocol
    with loopback(provider) as url:
        for name, value in protocol.environment.items():
            monkeypatch.setenv(name, value.format(url=url))
        arguments = {name: value.format(url=url) for name, value in protocol.arguments.items()}
        yield init_chat_model(protocol.name, max_retries=0, **arguments)


class Thread:
    """One of Ana's. With no checkpointer it has no id, and its messages are passed on by hand."""

    def __init__(self, build, model, provider, memory, checkpoints=True, **options):
        self._build, self._model, self._provider = build, model, provider
        self._options = {"system": "Be kind.", "strict": True} | options
        self.saver, self.messages = InMemorySaver() if checkpoints else None, []
        self.restart(memory)

    def restart(self, memory):
        self._graph = self._build(self._model, memory, self.saver, **self._options)

    def say(self, text, *calls):
        """The model makes those calls, and then answers. Returns the last request."""
        self._provider.calls = list(calls)
        config = {"user_id": "ana"} | ({"thread_id": "t"} if self.saver else {})
        earlier = [] if self.saver else self.messages
        self.messages = self._graph.invoke({"messages": [*earlier, text]}, config)["messages"]
        return self._provider.sent
