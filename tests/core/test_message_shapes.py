"""`add` reads each framework's messages. The real libraries make them, from a loopback model."""

import json
import subprocess
from itertools import count

import anthropic
import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessage

from memgraph import InputError
from tests.helpers import loopback, texts
from tests.hosts import NODE_EXAMPLE, needs_the_ai_sdk
from tests.protocols import Anthropic, OpenAI, Responses

ASKED, FORECAST, REPLY = "Rain in Porto?", "Showers until noon", "Take an umbrella."
USERS = count()


def weather(city: str) -> str:
    """Today's forecast."""
    return FORECAST


def forecaster(api):
    def reply(request):
        if FORECAST in str(request):
            return api.reply(REPLY)
        return api.tool_call("weather", {"city": "Porto"})

    return loopback(reply)


def check(memory, history):
    """The exchange is stored once, as whoever said it, and serves `for_turn` and `add_case` too."""
    user = f"u{next(USERS)}"
    memory.add(history, user_id=user, session_id="s")
    memory.add([*history, ("user", "Thanks.")], user_id=user, session_id="s")
    asked, call, result, reply, thanks = memory.list(user_id=user, kinds=["message"])
    assert [(own.role, own.text) for own in (asked, reply, thanks)] == [
        ("user", ASKED),
        ("assistant", REPLY),
        ("user", "Thanks."),
    ]
    assert (call.role, call.text.replace(" ", "")) == ("assistant", 'weather({"city":"Porto"})')
    assert (result.role, result.name) == ("tool", "weather") and FORECAST in result.text
    assert ASKED not in memory.for_turn(history, user_id=user, session_id="s").context
    (step,) = memory.add_case(history, user_id=user).details["steps"]
    assert (step["tool"], step["parameters"]) == ("weather", ["city"]) and FORECAST in step[
        "result"
    ]


def test_openais_chat_completions(memory):
    history = [{"role": "user", "content": ASKED}]
    with forecaster(OpenAI()) as url, openai.OpenAI(base_url=url, api_key="x") as client:
        history.append(
            client.chat.completions.create(model="m", messages=history).choices[0].message
        )
        history.append({"role": "tool", "tool_call_id": "weather", "content": FORECAST})
        history.append(
            client.chat.completions.create(model="m", messages=history).choices[0].message
        )
    check(memory, history)


def test_openais_responses(memory):
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "content": [{"text": "hm"}]}
    history = [{"role": "user", "content": [{"type": "input_text", "text": ASKED}]}]
    with forecaster(Responses()) as url, openai.OpenAI(base_url=url, api_key="x") as client:
        history += client.responses.create(model="m", input=history).output
        history.append({"type": "function_call_output", "call_id": "weather", "output": FORECAST})
        history += client.responses.create(model="m", input=history).output
    history.insert(1, openai.types.responses.ResponseReasoningItem.model_construct(**thought))
    check(memory, history)
    check(
        memory,
        [own if isinstance(own, dict) else own.model_dump(warnings=False) for own in history],
    )


@pytest.mark.parametrize("api", [OpenAI(), Responses()], ids=["chat", "responses"])
async def test_the_openai_agents_sdk(memory, api):
    import agents

    kind = agents.OpenAIChatCompletionsModel if type(api) is OpenAI else agents.OpenAIResponsesModel
    with forecaster(api) as url:
        async with openai.AsyncOpenAI(base_url=url, api_key="x") as client:
            agent = agents.Agent(
                "a", model=kind("m", client), tools=[agents.function_tool(weather)]
            )
            result = await agents.Runner.run(agent, ASKED)
    check(memory, result.to_input_list())
    check(memory, [ASKED, *result.new_items])


def test_a_placeholder_id_does_not_make_two_replies_one(memory):
    for line in ("Mail Bo.", "Mail Cy."):
        reply = {"id": "__fake_id__", "role": "assistant", "content": "Done."}
        memory.add([line, reply], user_id="ana")
    assert texts(memory.list(user_id="ana")) == ["Mail Bo.", "Done.", "Mail Cy.", "Done."]


def test_anthropic(memory):
    history = [{"role": "user", "content": ASKED}]
    with forecaster(Anthropic()) as url, anthropic.Anthropic(base_url=url, api_key="x") as client:
        reply = client.messages.create(model="m", max_tokens=9, messages=history)
        result = {"type": "tool_result", "tool_use_id": "weather", "content": FORECAST}
        history += [{"role": "assistant", "content": reply.content}]
        history += [{"role": "user", "content": [result]}]
        history += [client.messages.create(model="m", max_tokens=9, messages=history)]
    check(memory, history)


async def test_pydantic_ai(memory, open_memory):
    from pydantic_ai import Agent, BinaryContent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    with forecaster(OpenAI()) as url:
        async with openai.AsyncOpenAI(base_url=url, api_key="x") as client:
            model = OpenAIChatModel("m", provider=OpenAIProvider(openai_client=client))
            agent = Agent(model, instructions="Be brief.", tools=[weather])
            result = await agent.run([ASKED, BinaryContent(b"\x89PNG", media_type="image/png")])
    check(memory, result.all_messages())
    check(memory, json.loads(result.all_messages_json()))
    (asked,) = open_memory(timezone="Asia/Tokyo").add(result.all_messages()[0], user_id="ana")
    assert asked.timestamp.strftime("%z") == "+0900"


@pytest.mark.parametrize(
    ("call", "result", "image"),
    [
        ("functionCall", "functionResponse", "inlineData"),
        ("function_call", "function_response", "inline_data"),
    ],
)
def test_gemini(memory, call, result, image):
    calling = {call: {"name": "weather", "args": {"city": "Porto"}}, "thought_signature": b"\xff"}
    history = [
        {"parts": [{"text": ASKED}, {image: {"data": "AAAA"}}]},
        {"role": "model", "parts": [{"text": "hm", "thought": True}, calling]},
        {"role": "user", "parts": [{result: {"name": "weather", "response": {"is": FORECAST}}}]},
        {"role": "model", "parts": [{"text": REPLY, call: None, result: None, image: None}]},
    ]
    check(memory, history)


def test_geminis_interactions(memory):
    steps = [
        {"type": "user_input", "content": [{"type": "text", "text": ASKED}]},
        {"type": "thought", "signature": "x"},
        {"type": "function_call", "id": "1", "name": "weather", "arguments": {"city": "Porto"}},
        {"type": "function_result", "call_id": "1", "result": [{"type": "text", "text": FORECAST}]},
        {"type": "model_output", "content": [{"type": "text", "text": REPLY}]},
    ]
    check(memory, steps)


VERCEL = """
import { createOpenAI } from "@ai-sdk/openai";
import { readUIMessageStream, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const [baseURL, prompt, forecast] = process.argv.slice(1);
const weather = tool({ inputSchema: z.object({ city: z.string() }), execute: () => forecast });
const model = createOpenAI({ baseURL, apiKey: "x" }).chat("m");
const result = streamText({ model, prompt, tools: { weather }, stopWhen: stepCountIs(2) });
const stream = result.toUIMessageStream({ generateMessageId: () => "2" });
let shown;
for await (shown of readUIMessageStream({ stream }));
console.log(JSON.stringify([await result.responseMessages, shown]));
"""


@needs_the_ai_sdk
def test_the_vercel_ai_sdk(memory):
    with forecaster(OpenAI()) as url:
        command = ["node", "--input-type=module", "--eval", VERCEL, url, ASKED, FORECAST]
        for_the_model, for_the_page = json.loads(subprocess.check_output(command, cwd=NODE_EXAMPLE))
    check(memory, [ASKED, *for_the_model])
    asked = {"id": "1", "role": "user", "parts": [{"type": "text", "text": ASKED}]}
    check(memory, [asked, for_the_page])


def assistant(*blocks):
    return {"role": "assistant", "content": list(blocks)}


def request(**part):
    return {"kind": "request", "parts": [part]}


PAGE = {"type": "web_search_result", "title": "Rain", "encrypted_content": "AAAA"}
PICTURE = {"type": "input_image", "image_url": "data:image/png;base64,AAAA"}


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            assistant(
                {"type": "server_tool_use", "id": "1", "name": "web_search", "input": {}},
                {"type": "web_search_tool_result", "tool_use_id": "1", "content": [PAGE]},
                {"type": "text", "text": "Rain."},
            ),
            [
                "assistant: web_search({})",
                'tool: {"type": "web_search_result", "title": "Rain"}',
                "assistant: Rain.",
            ],
        ),
        (
            {"type": "mcp_call", "id": "1", "name": "ls", "arguments": "{}", "output": "a.txt"},
            ["assistant: ls({})", "tool: a.txt"],
        ),
        (
            {"type": "web_search_call", "id": "1", "action": {"query": "rain"}},
            ['assistant: web_search({"query": "rain"})'],
        ),
        ({"type": "image_generation_call", "result": "AAAA"}, ["assistant: image_generation()"]),
        ({"type": "function_call_output", "call_id": "1", "output": [PICTURE]}, []),
        (assistant({"type": "reasoning", "text": "hm"}), []),
        (
            assistant({"toolUse": {"toolUseId": "1", "name": "ls", "input": {}}}),
            ["assistant: ls({})"],
        ),
        (
            {"role": "model", "parts": [{"executableCode": {"code": "1"}}]},
            ['assistant: code_execution({"code": "1"})'],
        ),
        (
            AIMessage(
                [{"type": "tool_use", "id": "1", "name": "ls", "input": {}}],
                tool_calls=[{"id": "1", "name": "ls", "args": {}}],
            ),
            ["assistant: ls({})"],
        ),
        (request(part_kind="retry-prompt", content="Answer in JSON."), []),
        (request(part_kind="retry-prompt", content="No city.", tool_name="w"), ["tool: No city."]),
        (request(part_kind="system-prompt", content="Be brief."), ["system: Be brief."]),
    ],
)
def test_less_usual_parts(memory, message, expected):
    assert [f"{own.role}: {own.text}" for own in memory.add(message, user_id="ana")] == expected


@pytest.mark.parametrize(
    "failure",
    [
        assistant(
            {"type": "tool-w", "toolCallId": "1", "state": "output-error", "errorText": "No"}
        ),
        assistant({"type": "tool-result", "output": {"type": "error-text", "value": "No"}}),
        request(part_kind="tool-return", tool_name="w", content="No", outcome="failed"),
        {"type": "mcp_call", "id": "1", "name": "w", "error": "No"},
    ],
)
def test_a_tool_that_failed_is_a_failed_step(memory, failure):
    (step,) = memory.add_case([ASKED, failure], user_id="ana").details["steps"]
    assert (step["failed"], step["result"]) == (True, "No")


KEYS = "role type content parts kind part_kind id name output text state toolCallId function_call "
KEYS += "functionResponse tool_calls tool_name timestamp speaker executableCode input"
WORDS = "user assistant request response function_call function_result tool_use tool-result text "
WORDS += "user-prompt tool-return tool-call speech output-available user_input reasoning"
SHAPES = st.recursive(
    st.sampled_from([*WORDS.split(), None, 7, True]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=20,
)


@given(st.lists(SHAPES, max_size=4))
def test_any_mix_of_their_fields_is_stored_or_refused_clearly(memory, parts):
    wrapped = [assistant(*parts), {"parts": parts}, {"kind": "request", "parts": parts}]
    for message in (*parts, *wrapped):
        try:
            assert all(record.text.strip() for record in memory.add([message], user_id="ana"))
        except InputError as error:
            assert str(error).startswith("Message 1: ")
