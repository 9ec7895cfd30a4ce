"""Calls one of memory's tools as an agent would, for "ana", and gives the text that it gets."""

from langchain.agents import create_agent
from mcp import Client

from memgraph.apps import mcp
from memgraph.apps.callers import Caller
from memgraph.langchain import memory_tools
from tests.scripted import AgentModel, calls


def through_langchain(memory, tool, scope=None, **arguments):
    model = AgentModel(
        reply=lambda seen: "ok" if seen[-1].type == "tool" else calls(tool, **arguments)
    )
    agent = create_agent(model, memory_tools(memory, user_id="ana", scope=scope))
    return agent.invoke({"messages": ["Go on"]})["messages"][-2].text


async def through_mcp(memory, tool, scope=None, **arguments):
    async with Client(mcp.build(Caller(memory, "ana", scope))) as client:
        return (await client.call_tool(tool, arguments)).content[0].text
