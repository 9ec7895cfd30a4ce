"""Requests keep within each provider's limits, and use its cache."""

import json
from datetime import date
from decimal import Decimal
from typing import Any, Literal

import pytest
from jsonschema_rs import validate
from langchain import chat_models
from pydantic import BaseModel, create_model

from memgraph.models.windows import most_tokens
from tests.helpers import held, said
from tests.models.test_providers import MESSAGES, check_schema, every_provider, label, nodes, server
from tests.protocols import Anthropic, Bedrock, Gemini, Ollama, OpenRouter
from tests.write.test_condensing import put

__all__ = ["server"]

CHINESE = "我上个星期和家人一起去了杭州，参观了灵隐寺，还在西湖边吃了醋鱼和龙井虾仁。"


class Tree(BaseModel):
    children: list["Tree"] = []


def order(**fields):
    optional = {name: (kind | None, None) for name, kind in fields.items()}
    return create_model("Order", item=str, **optional)


SCHEMAS = {
    "small": [order(paid=bool, tags=list[str], due=date, total=Decimal)],
    "wide": [order(**{f"field_{n}": str for n in range(120)})],
    "many": [order(), *(create_model(f"Kind{n}", name=str) for n in range(30))],
    "open": [order(extra=dict[str, Any], place=tuple[float, float])],
    "recursive": [order(parts=Tree)],
    "choices": [order(code=Literal[tuple(f"c{n}" for n in range(1200))])],
}


def conforming(value, schema):
    """The value as a model that is held to that schema would write it."""
    options = schema.get("anyOf", [schema])
    if value is None:
        return None if "anyOf" in schema else {"array": [], "boolean": False}[schema["type"]]
    shape = options[0]
    if shape["type"] == "string" and not isinstance(value, str):
        return json.dumps(value)
    if shape["type"] == "array":
        return [conforming(own, shape["items"]) for own in value]
    if shape["type"] == "object":
        names = {*value, *shape["required"]}
        return {name: conforming(value.get(name), shape["properties"][name]) for name in names}
    return value


@every_provider
@pytest.mark.parametrize("schemas", SCHEMAS)
def test_any_schemas_keep_within_the_limits(open_memory, provider, server, schemas):
    entry = {"evidence": [{"n": 1, "quote": "a samovar"}], "fields": {"item": "samovar"}}

    def held_to_the_schema(request):
        reply, schema = {"memories": [], "records": {"order": [entry]}}, provider.schema(request)
        if not isinstance(provider, Ollama):
            validate(schema, reply := conforming(reply, schema))
        return provider.reply(json.dumps(reply))

    server.fault = held_to_the_schema
    memory = open_memory(model=provider.name, guards="structural", schemas=SCHEMAS[schemas])
    memory.add("I bought a samovar", user_id="ana", scope="shop")
    assert memory.flush().reasons == memory.status().warnings == []
    (request,) = server.requests
    check_schema(provider, provider.schema(request))
    (record,) = memory.list(user_id="ana", kinds=["order"], scope="shop")
    assert record.details["fields"] == {"item": "samovar"}


@pytest.mark.parametrize("provider", [Anthropic(), Bedrock(), Gemini()], ids=label)
def test_a_reply_may_leave_empty_fields_out(open_memory, provider, server):
    memory = open_memory(model=provider.name, guards="structural")
    memory.add(MESSAGES, user_id="ana")
    memory.flush()
    schema = provider.schema(server.requests[0])
    required = schema["properties"]["memories"]["items"]["required"]
    assert sorted(required) == ["changes", "evidence", "kind", "text"]
    assert not any("anyOf" in node for node in nodes(schema))


class OldClaudeOnBedrock(Bedrock):
    name = "bedrock:anthropic.claude-3-haiku-20240307-v1:0"


@pytest.mark.parametrize(
    ("provider", "marks"),
    [
        (Anthropic(), 1),
        (Bedrock(), 1),
        (OldClaudeOnBedrock(), 0),
        (OpenRouter(), 0),
    ],
    ids=label,
)
def test_claude_gets_a_breakpoint_after_the_fixed_start(open_memory, provider, server, marks):
    memory = open_memory(model=provider.name, guards="structural")
    for user, message in zip("ab", MESSAGES, strict=False):
        memory.add(message, user_id=user)
    memory.flush()
    first, second = (own | {"messages": own["messages"][:-1]} for own in server.requests)
    assert first == second
    for part in (server.requests[0], first["messages"][-1]):
        assert json.dumps(part).count('"cache_control"') + str(part).count("cachePoint") == marks


@pytest.mark.parametrize("provider", [Bedrock()], ids=label)
@pytest.mark.parametrize(("own", "sent"), [(None, 16384), (900, 900)])
def test_bedrocks_default_does_not_cut_claude_short(open_memory, provider, server, own, sent):
    name = provider.name.replace("bedrock", "bedrock_converse")
    model = chat_models.init_chat_model(name, max_tokens=own) if own else provider.name
    memory = open_memory(model=model, guards="structural")
    memory.add(MESSAGES, user_id="ana")
    assert memory.flush().reasons == []
    assert server.requests[0]["inferenceConfig"]["maxTokens"] == sent


def check_window(request):
    size = sum(most_tokens(message["content"]) for message in request["messages"])
    assert size + 2000 <= request["options"]["num_ctx"]


@pytest.mark.parametrize("provider", [Ollama()], ids=label)
@pytest.mark.parametrize("guards", ["structural", "strict"])
@pytest.mark.parametrize("options", [None, {}, {"num_ctx": 8192}], ids=str)
@pytest.mark.slow
def test_no_segment_overflows_ollamas_window(open_memory, provider, server, guards, options):
    model = provider.name
    if options is not None:
        model = chat_models.init_chat_model(model, **options)
    memory = open_memory(model=model, guards=guards)
    texts = [f"{n}：{CHINESE * 14}" for n in range(30)]
    memory.add([said(text) for text in texts], user_id="ana")
    assert memory.flush().reasons == []
    for request in server.requests:
        check_window(request)
    read = [own["text"] for request in server.requests for own in server.data(request)["messages"]]
    assert read == texts


@pytest.mark.parametrize("provider", [Ollama()], ids=label)
@pytest.mark.slow
def test_no_part_of_the_digest_overflows_ollamas_window(open_memory, provider, server):
    def condenses(request):
        items = server.data(request)["items"]
        lines = [{"text": own["text"][:30], "of": [own["n"]]} for own in items]
        return provider.reply(json.dumps({"lines": lines}))

    server.fault = condenses
    model = chat_models.init_chat_model(provider.name, num_ctx=8192)
    memory = open_memory(model=model, guards="structural")
    put(memory, {n: f"{n}：{CHINESE * 4}" for n in range(90)})
    assert memory.flush().reasons == [] and server.requests
    for request in server.requests:
        check_window(request)


@pytest.mark.parametrize("provider", [Ollama()], ids=label)
def test_a_window_that_cannot_hold_the_prompt_is_an_error(open_memory, provider, server):
    model = chat_models.init_chat_model(provider.name, num_ctx=2048)
    memory = open_memory(model=model, guards="structural")
    memory.add(MESSAGES[0], user_id="ana")
    assert "num_ctx" in memory.flush().reasons[0] and server.requests == held(memory) == []
