"""A chat model with memory, wherever a chat model can stand."""

import asyncio

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from memgraph import InputError
from memgraph.langchain import store_node, with_memory
from tests.langchain.test_forks import THREAD
from tests.langchain.test_middleware import mailer, send_email, stored
from tests.langchain.test_speakers import ASKED, by, in_a_row
from tests.scripted import AgentModel, calls

ALLERGY = "The user is allergic to shrimp."


@pytest.fixture
def model(memory):
    memory.remember(ALLERGY, user_id="ana", pinned=True)
    return AgentModel()


def looping(model, tools, saver):
    model = model.bind_tools(tools)
    builder = StateGraph(MessagesState).add_node("tools", ToolNode(tools))
    builder.add_node("reply", lambda state: {"messages": model.invoke(state["messages"])})
    builder.add_edge(START, "reply").add_edge("tools", "reply")
    return builder.add_conditional_edges("reply", tools_condition).compile(saver)


async def _streamed(model):
    return [chunk async for chunk in model.astream(ASKED, THREAD)]


@pytest.mark.parametrize(
    "call",
    [
        lambda model: model.invoke(ASKED, THREAD),
        lambda model: asyncio.run(model.ainvoke(ASKED, THREAD)),
        lambda model: list(model.stream(ASKED, THREAD)),
        lambda model: asyncio.run(_streamed(model)),
        lambda model: model.batch([ASKED], THREAD),
        lambda model: model.bind(stop=["."]).with_config(THREAD).with_retry().invoke(ASKED),
    ],
)
def test_every_way_of_calling_recalls_and_stores(memory, model, call):
    call(with_memory(model, memory, strict=True))
    assert ALLERGY in model.injected
    assert (by(memory, "user"), by(memory, "assistant")) == ([ASKED], ["Noted."])


def test_a_batch_keeps_its_users_apart(memory, model):
    configs = [{"configurable": {"user_id": user}} for user in ("ana", "bram")]
    with_memory(model, memory).batch([ASKED, "I row"], configs)
    assert {"I row" in str(own): ALLERGY in str(own) for own in model.prompts} == {
        False: True,
        True: False,
    }
    assert stored(memory) == [ASKED, "Noted."]


@pytest.mark.parametrize("way", ["invoke", "stream"])
@pytest.mark.parametrize("in_a_graph", [False, True])
def test_in_a_chain_with_a_template(memory, model, in_a_graph, way):
    prompt = ChatPromptTemplate([("system", "Be kind."), ("user", "Be brief: {question}")])
    chain = prompt | with_memory(model, memory, strict=True) | StrOutputParser()
    host = in_a_row(ask=lambda state: chain.invoke(state) and {}) if in_a_graph else chain
    list(getattr(host, way)({"question": ASKED}, THREAD))
    assert ALLERGY in model.system and model.system.startswith("Be kind.")
    assert by(memory, "user") == [ASKED if in_a_graph else f"Be brief: {ASKED}"]


@pytest.mark.parametrize("way", ["invoke", "stream"])
def test_each_token_reaches_a_graphs_stream_once(memory, way):
    model = with_memory(GenericFakeChatModel(messages=iter(["Try a curry."] * 2)), memory)

    def reply(state):
        if way == "invoke":
            return {"messages": model.invoke(state["messages"])}
        first, *rest = model.stream(state["messages"])
        return {"messages": first + rest}

    graph = in_a_row(reply=reply)
    for line in (ASKED, "And Sunday?"):
        events = graph.stream({"messages": [line]}, THREAD, stream_mode="messages")
        assert "".join(chunk.text for chunk, _ in events) == "Try a curry."
    assert stored(memory) == [ASKED, "Try a curry.", "And Sunday?", "Try a curry."]


def test_a_structured_reply_is_returned_and_is_no_talk(memory, model):
    class Dish(BaseModel):
        title: str

    model.reply = lambda _: calls("Dish", title="Curry")
    structured = with_memory(model, memory, strict=True).with_structured_output(Dish)
    assert structured.invoke(ASKED, THREAD) == Dish(title="Curry")
    unaided = list(model.with_structured_output(Dish).stream("And Sunday?"))
    assert list(structured.stream("And Sunday?", THREAD)) == unaided
    assert ALLERGY in model.injected and stored(memory) == [ASKED, "And Sunday?"]


@pytest.mark.parametrize(
    "build", [looping, lambda model, tools, saver: create_agent(model, tools, checkpointer=saver)]
)
def test_a_turn_with_tools_is_stored_in_order_and_is_one_case(memory, model, build):
    model.reply = mailer
    graph = build(with_memory(model, memory, strict=True), [send_email], InMemorySaver())
    for _ in range(2):
        graph.invoke({"messages": ["Email Bram"]}, THREAD)
    assert [text[:4] for text in stored(memory)] == ["Emai", "send", "sent", "Done"] * 2
    assert len(list(memory.list(user_id="ana", kinds="case"))) == 2 and ALLERGY in model.injected


def test_two_nodes_that_reply_in_one_turn_record_one_case(memory, model):
    model.reply = mailer
    editor = with_memory(AgentModel(), memory, strict=True)
    graph = in_a_row(
        work=looping(with_memory(model, memory, strict=True), [send_email], None),
        polish=lambda state: {"messages": editor.invoke(state["messages"])},
    )
    graph.invoke({"messages": ["Email Bram"]}, THREAD)
    assert len(list(memory.list(user_id="ana", kinds="case"))) == 1


@pytest.mark.conformance
@pytest.mark.parametrize("user_id", [None, lambda runtime: runtime.context["user_id"]])
def test_memory_is_there_after_a_resume_elsewhere_and_in_no_checkpoint(
    memory, model, open_memory, user_id
):
    @tool
    def book() -> str:
        """Book a table."""
        return interrupt("Shall I?")

    model.reply = lambda messages: "Done." if messages[-1].type == "tool" else calls("book")
    saver, config = InMemorySaver(), {"configurable": {"thread_id": "t1"}}
    for given, context in (
        ({"messages": [ASKED]}, {"user_id": "ana"}),
        (Command(resume="y"), None),
    ):
        graph = looping(with_memory(model, open_memory(), user_id=user_id), [book], saver)
        graph.invoke(given, config, context=context)
    first, second = model.prompts
    assert second[: len(first)] == first and ALLERGY in model.injected
    assert "shrimp" not in str(list(saver.list(None))) and stored(memory)[-1] == "Done."


def test_a_call_with_no_user_is_refused(memory, model):
    with pytest.raises(InputError, match="whose memory"):
        RunnableLambda(with_memory(model, memory).invoke).invoke(ASKED)


def test_an_unknown_option_is_refused_with_the_known_ones(memory, model):
    with pytest.raises(InputError, match=r"placement.*max_tokens"):
        with_memory(model, memory, placement="system")


def test_store_node_stores_each_message_once(memory):
    graph = in_a_row(reply=lambda state: {"messages": [("ai", "Noted.")]}, store=store_node(memory))
    for _ in range(3):
        graph.invoke({"messages": ["Yes"]}, THREAD)
    assert stored(memory) == ["Yes", "Noted."] * 3
    with pytest.raises(InputError, match="whose memory"):
        graph.invoke({"messages": ["Yes"]}, {"configurable": {"thread_id": "t2"}})
