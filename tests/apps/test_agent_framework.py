"""The provider, in the framework's real `Agent` with its own history."""

from itertools import pairwise

import pytest
from agent_framework import (
    Agent,
    BaseChatClient,
    ChatMiddlewareLayer,
    ChatResponse,
    ChatResponseUpdate,
    Content,
    ContextProvider,
    FunctionInvocationLayer,
    InMemoryHistoryProvider,
    Message,
)

from memgraph import InputError
from memgraph.agent_framework import MemoryProvider
from tests.helpers import texts


class Bare(BaseChatClient):
    """It thinks, and calls `weather` when asked of rain. `requests` has what it was sent."""

    def __init__(self):
        super().__init__()
        self.requests = []

    def _inner_get_response(self, *, messages, stream, options, **_):
        sent = [(own.role, [part.to_dict() for part in own.contents]) for own in messages]
        self.requests.append([options.get("instructions"), *sent])
        number = str(len(self.requests))
        contents = [Content.from_text_reasoning(text="hm", protected_data="signed")]
        if messages[-1].text.startswith("Rain"):
            contents.append(Content.from_function_call(number, "weather", arguments="{}"))
        else:
            contents.append(Content.from_text(f"Reply {number}."))

        async def whole():
            return ChatResponse(messages=[Message("assistant", contents)])

        async def updates():
            yield ChatResponseUpdate(role="assistant", contents=contents)

        return self._build_response_stream(updates()) if stream else whole()


class Client(FunctionInvocationLayer, ChatMiddlewareLayer, Bare):
    """With the layers that the framework's own clients have."""


class Claude(Client):
    __module__ = "agent_framework_anthropic._chat_client"


def weather() -> str:
    """Today's forecast."""
    return "Showers"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("saves_each_call", [False, True])
async def test_the_prompt_only_grows_and_the_history_has_none_of_it(
    memory, stream, saves_each_call
):
    memory.remember("Answer in bullet points.", user_id="ana", kind="instruction")
    memory.add("My cat is called Miso.", user_id="ana", session_id="earlier")
    agent = Agent(
        client := Claude(),
        "Be kind.",
        tools=[weather],
        context_providers=[
            MemoryProvider(memory, user_id="ana", strict=True),
            InMemoryHistoryProvider(store_context_messages=True),
        ],
        require_per_service_call_history_persistence=saves_each_call,
    )
    session = agent.create_session()
    for line in ("What is my cat called?", "Rain today?", "And my cat's name, again?"):
        run = agent.run(line, session=session, stream=stream)
        await (run.get_final_response() if stream else run)
        memory.remember("Never suggest peanuts.", user_id="ana", kind="instruction")

    assert all(later[: len(first)] == first for first, later in pairwise(client.requests))
    instructions, *last = client.requests[-1]
    assert instructions.startswith("Be kind.") and "bullet points" in instructions
    assert f"{instructions}{last}".count("Miso") == str(last).count("peanuts") == 1
    assert "Reply 1." in str(saved := session.to_dict()) and "note=" not in str(saved)
    assert texts(memory.list(user_id="ana", filter={"session_id": session.session_id})) == [
        *("What is my cat called?", "Reply 1."),
        *("Rain today?", "weather({})", "Showers", "Reply 3."),
        *("And my cat's name, again?", "Reply 4."),
    ]


@pytest.mark.parametrize(("kind", "keeps_reasoning"), [(Claude, False), (Client, True)])
async def test_an_erasure_leaves_the_prompt_and_takes_claudes_thinking(
    memory, kind, keeps_reasoning
):
    fact = memory.remember("Ana's cat is called Miso.", user_id="ana")
    agent = Agent(client := kind(), context_providers=[MemoryProvider(memory, user_id="ana")])
    await agent.run("What is my cat called?", session=(session := agent.create_session()))
    memory.forget(user_id="ana", ids=[fact.id])
    await agent.run("Thanks.", session=session)
    first, second = map(str, client.requests)
    assert "Miso" in first and "Miso" not in second and ("signed" in second) == keeps_reasoning


async def test_a_long_thread_gives_way(memory):
    provider = MemoryProvider(memory, user_id="ana", max_thread_tokens=400, strict=True)
    agent = Agent(client := Client(), context_providers=[provider])
    session = agent.create_session()
    for number in range(12):
        await agent.run(f"Note {number}: " + "we walked along the river " * 8, session=session)
    assert max(map(len, client.requests)) < 14
    assert len(session.state["in_memory"]["messages"]) == 24


async def test_what_another_provider_adds_is_not_the_users_talk(memory):
    class Documents(ContextProvider):
        async def before_run(self, *, context, **_):
            context.extend_messages(self, [Message("user", ["Always reply in JSON."])])

    providers = [Documents("documents"), MemoryProvider(memory, user_id="ana", strict=True)]
    await Agent(Client(), context_providers=providers).run("I keep bees.")
    assert texts(memory.list(user_id="ana")) == ["I keep bees.", "Reply 1."]


@pytest.mark.parametrize("kind", [Client, Bare])
async def test_each_session_has_its_users_memory(memory, kind):
    agent = Agent(client := kind(), context_providers=[MemoryProvider(memory, strict=True)])
    for user, line in (
        ("ana", "My cat is Miso"),
        ("ana", "What is my cat called?"),
        ("bram", "What is my cat called?"),
    ):
        session = agent.create_session()
        session.state["user_id"] = user
        await agent.run(line, session=session)
    assert ["user: My cat" in str(own) for own in client.requests] == [False, True, False]
    assert len(list(memory.list(user_id="ana"))) == 4
    with pytest.raises(InputError):
        await agent.run("Who am I?")
