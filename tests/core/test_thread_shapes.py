"""`Turn.messages` has the shapes that were passed, and can be passed back."""

import copy
import json
import subprocess

import pytest
from anthropic.types import MessageParam, TextBlock, ThinkingBlock
from botocore.session import get_session
from botocore.validate import validate_parameters
from openai.types.chat import ChatCompletionMessage, ChatCompletionMessageParam
from openai.types.responses import ResponseInputItemParam
from pydantic import BaseModel, TypeAdapter
from pydantic_ai import messages as ai

from memgraph.core.threads.editing import extended, without_thinking
from tests.helpers import texts
from tests.hosts import NODE_EXAMPLE, needs_the_ai_sdk

ASKED, REPLY, THEN = "What is my cat called?", "Let me see.", "Which bike do I ride?"


class Part(BaseModel, extra="forbid"):
    """As in Gemini's SDK, whose pins conflict with the tests'."""

    text: str | None = None


class Content(BaseModel, extra="forbid"):
    role: str
    parts: list[Part]


def chat(content, key="content", assistant="assistant"):
    turns = [("user", ASKED), (assistant, REPLY), ("user", THEN)]
    return [{"role": role, key: content(text)} for role, text in turns]


def blocks(kind):
    return lambda text: [{"type": kind, "text": text}]


def fits(kind):
    """The SDKs' lists are `Iterable`s, which are checked only as they are read."""
    adapter = TypeAdapter(kind)

    def check(messages):
        for message in messages:
            if isinstance(message, dict):
                list(adapter.validate_python(message).get("content", ()))

    return check


def fits_bedrock(messages):
    shape = get_session().get_service_model("bedrock-runtime").operation_model("Converse")
    validate_parameters({"modelId": "m", "messages": messages}, shape.input_shape)


def fits_pydantic_ai(messages):
    adapter = ai.ModelMessagesTypeAdapter
    adapter.dump_json(adapter.validate_python(messages), warnings="error")


PICTURE = ai.ImageUrl("https://example.com/cat.png")
PYDANTIC_AI = [
    ai.ModelRequest([ai.SystemPromptPart("Be kind.")]),
    ai.ModelRequest([ai.UserPromptPart(ASKED)]),
    ai.ModelResponse([ai.TextPart(REPLY)]),
    ai.ModelRequest([ai.UserPromptPart([ai.TextContent(THEN), PICTURE])]),
]
RESPONSES = chat(blocks("input_text"))
RESPONSES[1:2] = [{"type": "reasoning", "id": "r", "summary": []}, chat(str)[1]]
VERCEL_UI = [own | {"id": f"m{n}"} for n, own in enumerate(chat(blocks("text"), "parts"))]
SHAPES = {
    "strings": ([ASKED, ("assistant", REPLY), THEN], None),
    "tuples": ([("system", "Be kind."), ("user", ASKED), ("ai", REPLY), ("user", THEN)], None),
    "chat": (
        [{"role": "developer", "content": "Be kind."}, *chat(blocks("text"))],
        fits(ChatCompletionMessageParam),
    ),
    "chat objects": (
        [chat(str)[0], ChatCompletionMessage(role="assistant", content=REPLY), chat(str)[2]],
        fits(ChatCompletionMessageParam),
    ),
    "responses": (RESPONSES, fits(ResponseInputItemParam)),
    "anthropic": (chat(blocks("text")), fits(MessageParam)),
    "anthropic objects": (
        chat(lambda text: [TextBlock(type="text", text=text)]),
        fits(MessageParam),
    ),
    "bedrock": (chat(lambda text: [{"text": text}]), fits_bedrock),
    "gemini": (
        chat(lambda text: [{"text": text}], "parts", "model"),
        TypeAdapter(list[Content]).validate_python,
    ),
    "gemini strings": (chat(lambda text: [text], "parts", "model"), None),
    "gemini objects": (
        [Content(**own) for own in chat(lambda text: [{"text": text}], "parts", "model")],
        lambda messages: [own.model_dump(warnings="error") for own in messages],
    ),
    "pydantic ai": (PYDANTIC_AI, fits_pydantic_ai),
    "pydantic ai json": (
        json.loads(ai.ModelMessagesTypeAdapter.dump_json(PYDANTIC_AI)),
        fits_pydantic_ai,
    ),
    "vercel ui": (VERCEL_UI, None),
}


@pytest.fixture
def told(memory):
    memory.remember("Answer in bullet points.", user_id="ana", kind="instruction")
    memory.add("My cat is called Miso.", user_id="ana", session_id="earlier")
    memory.add("The bike that I ride is a Brompton.", user_id="ana", session_id="before that")
    return lambda thread: memory.for_turn(thread, user_id="ana", session_id="s").messages


@pytest.mark.parametrize("name", SHAPES)
def test_a_thread_comes_back_in_its_own_shape_and_can_be_passed_again(memory, told, name):
    thread, check = SHAPES[name]
    before = copy.deepcopy(thread)
    first = told(thread[: 1 + next(n for n, own in enumerate(thread) if ASKED in str(own))])
    second = told(thread)
    assert thread == before and list(map(type, second)) == list(map(type, thread))
    assert second[: len(first)] == first
    assert [str(second).count(word) for word in ("bullet", "Miso", "Brompton")] == [1, 1, 1]
    if check:
        check(second)

    assert told([*first, *thread[len(first) :]]) == second == told(second)
    for history in (second, thread):
        memory.add(history, user_id="ana", session_id="s")
    stored = memory.list(user_id="ana", filter={"session_id": "s"})
    assert texts(own for own in stored if own.role != "system") == [ASKED, REPLY, THEN]


VERCEL = """
import { modelMessageSchema, validateUIMessages } from "ai";

const [model, messages] = JSON.parse(process.argv[1]);
model.forEach((message) => modelMessageSchema.parse(message));
await validateUIMessages({ messages });
"""


@needs_the_ai_sdk
def test_the_ai_sdk_takes_what_the_server_returns(served):
    import httpx

    served.memory.remember("Answer in bullet points.", user_id=served.user, kind="instruction")
    url = f"{served.url}/v1/for_turn?user_id={served.user}"
    both = [
        httpx.post(url, json={"messages": thread}, headers=served.headers, timeout=60).json()[
            "messages"
        ]
        for thread in (chat(blocks("text")), VERCEL_UI)
    ]
    assert all("bullet points" in str(messages[0]) for messages in both)
    command = ["node", "--input-type=module", "--eval", VERCEL, json.dumps(both)]
    subprocess.run(command, cwd=NODE_EXAMPLE, check=True)


def test_text_follows_a_tools_result_or_a_lone_block():
    result = {"type": "tool_result", "tool_use_id": "1", "content": "ok"}
    for content in ([result], result):
        message = extended({"role": "user", "content": content}, "More")
        assert message["content"] == [result, {"type": "text", "text": "More"}]


def reply(thought):
    if isinstance(thought, ai.ThinkingPart):
        return ai.ModelResponse([thought, ai.TextPart(REPLY)])
    return {"role": "assistant", "content": [thought, {"type": "text", "text": REPLY}]}


CLAUDES = [
    {"type": "thinking", "thinking": "hmm", "signature": "s"},
    {"type": "redacted_thinking", "data": "hmm"},
    ThinkingBlock(type="thinking", thinking="hmm", signature="s"),
    {"reasoningContent": {"reasoningText": {"text": "hmm", "signature": "s"}}},
    {"type": "reasoning", "text": "hmm", "providerOptions": {"anthropic": {"signature": "s"}}},
    {"type": "reasoning", "text": "hmm", "providerMetadata": {"bedrock": {"signature": "s"}}},
    ai.ThinkingPart("hmm", signature="s", provider_name="anthropic"),
]
OTHERS = [
    {"type": "thinking", "thinking": [{"type": "text", "text": "hmm"}]},  # Mistral's
    {"reasoningContent": {"reasoningText": {"text": "hmm"}}},
    {"text": "hmm", "thought": True, "thoughtSignature": "s"},
    {"type": "reasoning", "text": "hmm", "providerOptions": {"openai": {"itemId": "r"}}},
    ai.ThinkingPart("hmm", signature="s", provider_name="openai"),
    ai.ThinkingPart("hmm"),
]


@pytest.mark.parametrize("thought", CLAUDES + OTHERS)
def test_only_claudes_thinking_is_dropped_and_only_after_a_fresh_start(memory, thought):
    fact = memory.remember("Ana's cat is called Miso.", user_id="ana")
    memory.for_turn([ASKED], user_id="ana")
    thread = [ASKED, reply(thought), THEN]
    assert memory.for_turn(thread, user_id="ana").messages[1] == thread[1]
    memory.forget(user_id="ana", ids=[fact.id])
    afresh = str(memory.for_turn(thread, user_id="ana").messages)
    assert REPLY in afresh and "Miso" not in afresh
    assert ("hmm" in afresh) == (thought in OTHERS)


def test_a_reply_that_was_only_thinking_is_not_left_empty():
    fits(MessageParam)(
        [anthropics := without_thinking({"role": "assistant", "content": CLAUDES[:1]})]
    )
    fits_bedrock([bedrocks := without_thinking({"role": "assistant", "content": CLAUDES[3:4]})])
    assert anthropics["content"] and bedrocks["content"]
