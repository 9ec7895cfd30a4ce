import json
import os
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from memgraph.apps.callers import Caller
from memgraph.apps.mcp import build
from tests.apps.hub.stores import serving


def stdio(store, *options):
    arguments = ["-m", "memgraph", "mcp", "--store", str(store), *options]
    return Client(
        StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    )


@asynccontextmanager
async def http(url, key, query=""):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60) as session,
        Client(streamable_http_client(f"{url}/mcp{query}", http_client=session)) as client,
    ):
        yield client


async def round_trip(client, profile, **user):
    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments | user)
        assert not result.is_error, result.content
        return result.structured_content

    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert len(tools) == 14 and all(tool.output_schema for tool in tools.values())
    assert tools["memory_search"].annotations.read_only_hint
    assert [name for name, t in tools.items() if t.annotations.destructive_hint] == [
        "memory_forget"
    ]
    assert ("user_id" in tools["memory_get"].input_schema["properties"]) == bool(user)

    old = await call(
        "memory_add_fact",
        subject="Bia",
        predicate="lives_in",
        object="Porto",
        timestamp="2020-01-01",
    )
    new = await call(
        "memory_add_fact",
        text="Bia lives in Olinda.",
        subject="Bia",
        predicate="lives_in",
        object="Olinda",
    )
    await call(
        "memory_add_episode", content="The kiln cracked.", action="Patched it", outcome="Held"
    )
    (hit,) = (await call("memory_search", query="Where does Bia live?", k=1))["hits"]
    assert (hit["id"], hit["text"]) == (new["id"], "Bia lives in Olinda.")
    assert "Outcome: Held" in (await call("memory_search", query="kiln"))["hits"][0]["text"]
    assert (await call("memory_get", id=old["id"]))["superseded_by"] == new["id"]
    traits = json.loads((await client.read_resource(profile)).contents[0].text)["traits"]
    assert [trait["id"] for trait in traits] == [new["id"]]
    mistyped = await client.call_tool("memory_forget", {"ids": [new["id"]], "dry": True} | user)
    assert mistyped.is_error and "dry_run" in mistyped.content[0].text
    then = await call("memory_search", query="Where does Bia live?", as_of="2021-01-01")
    assert [hit["id"] for hit in then["hits"]] == [old["id"]]
    right = await call("memory_correct", id=new["id"], text="Bia lives in Recife.")
    assert right["object"] == "Recife"
    assert (await call("memory_forget", ids=[right["id"]]))["erased"] == {"fact": 2}
    gone = await client.call_tool("memory_get", {"id": new["id"]} | user)
    assert gone.is_error and "no memory with that id" in gone.content[0].text


@pytest.mark.slow
async def test_stdio_pinned_to_a_user_beside_another_agent(store, memory):
    secret = memory.remember("Bram keeps a plover", user_id="bram")
    async with stdio(store, "--user", "ana") as pinned, stdio(store) as free:
        await round_trip(pinned, "memory://profile")
        assert (await pinned.call_tool("memory_get", {"id": secret.id, "user_id": "bram"})).is_error
        shared = await free.call_tool("memory_search", {"query": "kiln", "user_id": "ana"})
        assert shared.structured_content["hits"]
        assert "user_id is missing" in str(await free.call_tool("memory_search", {"query": "kiln"}))


async def test_streamable_http_and_no_tool_reaches_past_its_key(memory, open_memory):
    secret = memory.remember("Bram keeps a plover", user_id="bram")
    keys = memory.keys.create(user_id="ana"), open_memory(tenant="other").keys.create()
    calls = {
        "memory_search": {"query": "What does Bram keep?"},
        "memory_get": {"id": secret.id},
        "memory_add_fact": {"text": "x"},
        "memory_add_episode": {"content": "x"},
        "memory_correct": {"id": secret.id, "text": "Changed"},
        "memory_forget": {"ids": [secret.id]},
    }
    with serving(open_memory()) as url:
        async with http(url, memory.keys.create()[1]) as client:
            await round_trip(client, "memory://profile/ines", user_id="ines")
        async with http(url, memory.keys.create()[1], "?user_id=noor") as client:
            added = await client.call_tool("memory_add_fact", {"text": "Noor rows"})
            assert added.structured_content["user_id"] == "noor"
        for key, token in keys:
            async with http(url, token) as client:
                for tool, arguments in calls.items():
                    for user in ({}, {"user_id": "bram"}):
                        assert "plover" not in str(await client.call_tool(tool, arguments | user))
                if key.user_id:
                    with pytest.raises(MCPError, match="only the user 'ana'"):
                        await client.read_resource("memory://profile/bram")
                else:
                    assert "plover" not in str(await client.read_resource("memory://profile/bram"))
    assert list(memory.list(user_id="bram")) == [secret]


@pytest.mark.parametrize("words", ["I fired pot {}. ", "我烧了第{}个陶罐。", '"{}"\t\\\n'])
@pytest.mark.slow
async def test_a_long_message_comes_in_pages(memory, words):
    text = "Kiln log. " + "".join(map(words.format, range(12_000)))[:190_000]
    (long,) = memory.add(text, user_id="ana", metadata={"page": "word " * 12_000})

    async with Client(build(Caller(memory, "ana"))) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error and len(result.model_dump_json().encode()) < 50_000
            return result.content[0].text, result.structured_content

        read, offset = "", 0
        while offset is not None:
            told, page = await call("memory_get", id=long.id, offset=offset)
            read, offset = read + page["text"], page["next_offset"]
            assert offset is None or f"offset={offset}" in told
        assert json.loads(read.removeprefix(long.text))["metadata"] == long.metadata
        for told, data in (
            await call("memory_explain", id=long.id),
            await call("memory_forget", ids=[long.id], dry_run=True),
        ):
            assert "page by page" in told and "page by page" in str(data)
        await call("memory_search", query="kiln", k=50)
