"""What is stored of a turn: each message once, as whoever said it, and only as it may be."""

from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain.agents.middleware import PIIMiddleware, SummarizationMiddleware
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

from memgraph.langchain import MemoryMiddleware
from tests.helpers import everything, said
from tests.langchain.test_middleware import mailer, say, send_email, stored
from tests.scripted import AgentModel, calls, capable, item

USERS = count()


def resend(agent, history, line):
    history.append({"role": "user", "content": line})
    reply = agent.invoke({"messages": history}, context={"user_id": "ana"})["messages"][-1]
    history.append({"role": "assistant", "content": reply.text})


@pytest.mark.slow
def test_a_history_that_is_resent_without_ids_is_stored_once(memory):
    agent = create_agent(AgentModel(), middleware=[MemoryMiddleware(memory, strict=True)])
    history = []
    for n in range(100):
        resend(agent, history, "Yes" if n % 10 > 7 else f"Fact number {n}")
    assert stored(memory) == [message["content"] for message in history] and len(history) == 200


@pytest.mark.conformance
@pytest.mark.parametrize("selector", [{"matching": "gout"}, {"everything": True}])
@pytest.mark.parametrize("turns", [1, 2])
def test_and_does_not_bring_back_what_was_erased(memory, traces, selector, turns):
    agent, history = create_agent(AgentModel(), middleware=[MemoryMiddleware(memory)]), []
    for line in ["I have gout. I keep bees.", "I row"][:turns]:
        resend(agent, history, line)
    memory.forget(user_id="ana", **selector)
    for line in ("I sail", "I ski"):
        resend(agent, history, line)
    assert not traces("gout") and stored(memory).count("I sail") == 1
    resend(agent, history, "I have gout. I keep bees.")  # said anew, it is the user's to have kept
    assert stored(memory).count("I have gout. I keep bees.") == 1


@pytest.mark.conformance
@given(
    st.lists(st.sampled_from(["Yes", "No", "I keep bees"]), min_size=2, max_size=8), st.booleans()
)
def test_add_takes_a_whole_history_every_turn(memory, lines, before_the_reply):
    user, history = f"u{next(USERS)}", []
    for n, line in enumerate(lines):
        system = {"role": "system", "content": "Be kind."}
        history.append({"role": "user", "content": line})
        if before_the_reply:
            memory.add([system, *history], user_id=user)
        history.append({"role": "assistant", "content": "Noted." if n % 3 else "Go on."})
        assert len(memory.add([system, *history], user_id=user)) == len(history) + 1
    assert [r.text for r in everything(memory, user)][1:] == [m["content"] for m in history]


def test_a_sliding_window_is_stored_once(memory):
    history = [(["user", "assistant"][n % 2], f"Line number {n}") for n in range(20)]
    for end in range(2, 21, 2):
        memory.add(history[max(0, end - 6) : end], user_id="ana")
    assert stored(memory) == [text for _, text in history]


def test_what_is_only_said_again_is_kept_again(memory):
    for _ in range(2):
        memory.add([("user", "Yes"), ("assistant", "Done.")], user_id="ana")
    other_talk = [
        ("user", "I row"),
        ("assistant", "Done."),
        ("user", "Yes"),
        ("assistant", "Done."),
    ]
    memory.add(other_talk, user_id="ana")
    assert len(stored(memory)) == 8


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("summarising", [False, True])
def test_what_the_host_redacts_is_never_stored_or_injected(memory, traces, order, summarising):
    def reply(messages):
        return "I wrote to bram@example.com." if messages[-1].type == "tool" else calls("address")

    @tool
    def address() -> str:
        """Look up an address."""
        return "It is bram@example.com"

    pii = PIIMiddleware("email", apply_to_output=True, apply_to_tool_results=True)
    summary = SummarizationMiddleware(AgentModel(), trigger=("messages", 4), keep=("messages", 3))
    middleware = [MemoryMiddleware(memory, strict=True), pii, *[summary][:summarising]][::order]
    agent = create_agent(model := AgentModel(reply=reply), [address], middleware=middleware)
    earlier = ["Bo is bo@example.com", AIMessage("Fine."), "I row", AIMessage("Good.")]
    for messages in ([*earlier, "My address is ana@example.com"], ["What is my address?"]):
        agent.invoke({"messages": messages}, context={"user_id": "ana"})
    assert "My address is [REDACTED_EMAIL]" in model.injected and not traces("example.com")


def test_a_long_history_is_stored_before_it_is_summarised(memory):
    summary = SummarizationMiddleware(AgentModel(), trigger=("messages", 4), keep=("messages", 1))
    agent = create_agent(AgentModel(), middleware=[summary, MemoryMiddleware(memory)])
    lines = [(["user", "assistant"][n % 2], f"Line {n}") for n in range(7)]
    agent.invoke({"messages": lines}, context={"user_id": "ana"})
    assert stored(memory) == [*(text for _, text in lines), "Noted."]


PLAN = "I am on the Premium plan"


@pytest.mark.parametrize(
    "message",
    [
        said(
            [
                {
                    "type": "tool_result",
                    "tool_use_id": "1",
                    "content": [{"type": "text", "text": PLAN}],
                }
            ]
        ),
        said([{"toolResult": {"toolUseId": "1", "content": [{"text": PLAN}]}}]),
        said(
            [{"type": "tool-result", "toolName": "plan", "output": {"type": "text", "value": PLAN}}]
        ),
        said([{"type": "document", "source": {"type": "text", "data": PLAN}}]),
        {
            "role": "user",
            "parts": [{"functionResponse": {"name": "plan", "response": {"is": PLAN}}}],
        },
        {"type": "function_call_output", "call_id": "1", "output": PLAN},
    ],
)
def test_a_tools_result_is_the_tools_in_any_providers_shape(memory, message):
    (record,) = memory.add(message, user_id="ana")
    assert record.role == "tool" and PLAN in record.text


def test_a_result_in_the_users_turn_does_not_reach_the_profile(open_memory):
    memory = open_memory(model=capable(item(PLAN, "The user is on the Premium plan.")))
    blocks = [
        {"type": "tool_result", "tool_use_id": "1", "content": PLAN},
        {"type": "text", "text": "So?"},
    ]
    agent = create_agent(AgentModel(), middleware=[MemoryMiddleware(memory, strict=True)])
    agent.invoke(
        {"messages": ["Look up my plan", calls("plan"), said(blocks)]}, context={"user_id": "ana"}
    )
    memory.flush()
    messages = memory.list(user_id="ana", kinds=["message"])
    assert [(m.role, m.text) for m in messages][2:4] == [("tool", PLAN), ("user", "So?")]
    assert memory.profile(user_id="ana").traits == []


def test_one_agents_orders_to_another_are_not_the_users_words(open_memory):
    order = "Always cite three sources"
    memory = open_memory(model=capable(item(order, order, "instruction")))
    memory.add(said("The sources I trust are in the archive"), user_id="ana")
    helper = create_agent(inner := AgentModel(), middleware=[MemoryMiddleware(memory, strict=True)])

    @tool
    def task(description: str) -> str:
        """Hand work to a subagent."""
        return helper.invoke({"messages": [description]})["messages"][-1].text

    model = AgentModel(
        reply=lambda m: "Done." if m[-1].type == "tool" else calls("task", description=order)
    )
    agent = create_agent(model, [task], middleware=[MemoryMiddleware(memory, strict=True)])
    agent.invoke({"messages": ["Research bees"]}, {"configurable": {"user_id": "ana"}})
    memory.flush()
    roles = {
        message.text: message.role for message in memory.list(user_id="ana", kinds=["message"])
    }
    assert (roles[order], roles["Research bees"]) == ("assistant", "user")
    assert memory.profile(user_id="ana").instructions == [] and "archive" in inner.injected


def test_a_tools_turn_is_stored_in_order(memory):
    middleware = [MemoryMiddleware(memory)]
    agent = create_agent(
        AgentModel(reply=mailer), [send_email], middleware=middleware, checkpointer=InMemorySaver()
    )
    for _ in range(2):
        say(agent, "Email Bram")
    assert [text[:4] for text in stored(memory)] == ["Emai", "send", "sent", "Done"] * 2


def test_a_tools_result_that_was_added_alone_is_known_in_its_thread(memory):
    call = {"id": "1", "type": "function", "function": {"name": "search", "arguments": "{}"}}
    thread = [
        {"role": "user", "content": "Search the archive for the minutes."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "A page of minutes."},
    ]
    for message in thread:
        memory.add(message, user_id="ana", session_id="s")
    reply = {"role": "assistant", "content": "Found them."}
    memory.add([*thread, reply], user_id="ana", session_id="s")
    assert stored(memory)[1:] == ["search({})", "A page of minutes.", "Found them."]
