import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, SummarizationMiddleware
from langchain_core.messages import SystemMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from memgraph import InputError, StoreError
from memgraph.langchain import MemoryMiddleware
from tests.helpers import said, texts
from tests.scripted import AgentModel, Scripted, calls, item, knows


@tool
def send_email(to: str) -> str:
    """Send an e-mail."""
    return f"sent to {to}"


def mailer(messages):
    return "Done." if messages[-1].type == "tool" else calls("send_email", to="bram@example.com")


def say(agent, text, thread="t1", user="ana"):
    return agent.invoke(
        {"messages": [text]}, {"configurable": {"thread_id": thread}}, context={"user_id": user}
    )


def stored(memory):
    return texts(memory.list(user_id="ana", kinds=["message"]))


@pytest.fixture(params=["memory first", "summarisation first"])
def build(request):
    def build_(memory, model, *more, saver=None, **options):
        summariser = SummarizationMiddleware(
            AgentModel(reply=lambda _: "A summary."), trigger=("messages", 4), keep=("messages", 2)
        )
        both = [MemoryMiddleware(memory, **options), summariser][
            :: 1 if request.param == "memory first" else -1
        ]
        return create_agent(
            model, [send_email], middleware=[*both, *more], checkpointer=saver or InMemorySaver()
        )

    return build_


def test_a_fact_reaches_another_thread_after_a_restart_and_no_other_user(build, open_memory):
    with open_memory() as first:
        say(build(first, AgentModel()), "My cat is called Miso.")
    agent = build(open_memory(), model := AgentModel(), saver=(saver := InMemorySaver()))
    config, question = (
        {"configurable": {"thread_id": "t2"}},
        {"messages": ["What is my cat called?"]},
    )
    events = list(
        agent.stream(
            question,
            config,
            context={"user_id": "ana"},
            stream_mode=["messages", "values", "updates", "custom"],
            subgraphs=True,
        )
    )
    assert "Miso" in model.injected
    assert "Miso" not in repr((events, saver.storage, saver.writes, saver.blobs))
    say(agent, "What is my cat called?", "t3", user="bram")
    assert "Miso" not in repr(model.prompts[-1])


def test_each_turn_is_stored_once_and_no_summary_is(build, memory):
    lines, saver = [f"Fact number {n}" for n in range(6)], InMemorySaver()
    for line in lines:  # a new middleware each time, as after a restart
        result = say(build(memory, AgentModel(), saver=saver), line)
    assert "A summary." in result["messages"][0].text
    assert stored(memory) == [text for line in lines for text in (line, "Noted.")]


def test_injected_memory_does_not_feed_itself(build, open_memory):
    memory = open_memory(model=Scripted(extract=knows(item("Suvi plays oboe", "Suvi plays oboe."))))
    fact = memory.remember("Suvi plays oboe", user_id="ana")
    agent = build(
        memory,
        AgentModel(reply=lambda m: "Suvi plays oboe" if "oboe" in m[0].text + m[-1].text else "?"),
    )
    for n in range(20):
        say(agent, f"Tell me about Suvi, part {n}")
    assert memory.flush().failed == 0 and stored(memory).count("Suvi plays oboe") == 20
    assert list(memory.list(user_id="ana", kinds=["fact"])) == [fact]
    assert "<memory" not in "".join(stored(memory))


def test_a_turn_survives_a_model_error_and_its_retry(build, memory):
    replies = [RuntimeError("down"), "Back."]

    def flaky(_):
        if isinstance(reply := replies.pop(0), Exception):
            raise reply
        return reply

    agent = build(memory, AgentModel(reply=flaky))
    with pytest.raises(RuntimeError):
        say(agent, "I keep bees")
    assert stored(memory) == ["I keep bees"]
    agent.invoke(None, {"configurable": {"thread_id": "t1"}})
    assert stored(memory) == ["I keep bees", "Back."]


def test_an_interrupt_resumes_in_a_new_process_without_its_context(build, memory):
    saver, approval = InMemorySaver(), HumanInTheLoopMiddleware({"send_email": True})
    assert "__interrupt__" in say(
        build(memory, AgentModel(reply=mailer), approval, saver=saver), "Email Bram"
    )
    resumed = build(memory, AgentModel(reply=mailer), approval, saver=saver)
    resumed.invoke(
        Command(resume={"decisions": [{"type": "approve"}]}), {"configurable": {"thread_id": "t1"}}
    )
    assert stored(memory) == [
        "Email Bram",
        'send_email({"to": "bram@example.com"})',
        "sent to bram@example.com",
        "Done.",
    ]
    assert len(list(memory.list(user_id="ana", kinds=["case"]))) == 1


def test_five_email_tasks_make_one_skill_that_the_sixth_is_told(build, open_memory):
    memory = open_memory(model=Scripted(skill={"title": "", "use_when": "", "steps": []}))
    agent = build(memory, model := AgentModel(reply=mailer))
    tasks = [
        "Email Bram the report",
        "Send Ines an email about Friday",
        "E-mail the invoice to Noor",
        "Write an email to Priya with the agenda",
        "Please email Tomasz the slides",
    ]
    for n, task in enumerate(tasks):
        say(agent, task, f"t{n}")
        memory.flush()
        memory.add("Thanks!", user_id="ana", session_id=f"t{n}")
    memory.flush()
    (skill,) = memory.list(user_id="ana", kinds=["skill"])
    assert len(skill.sources) == 5
    say(agent, "Email Lia the photos", "t6")
    assert model.injected.count(skill.text) == 1
    say(agent, "What is the boiling point of ethanol?", "t7")
    assert "# Skills" not in model.injected


def test_it_recalls_once_a_turn_and_works_async(open_memory):
    memory = open_memory(model=(checker := Scripted(check={"enough": True})))
    memory.add("Bram's address is bram@example.com", user_id="ana")
    agent = create_agent(
        model := AgentModel(reply=mailer),
        [send_email],
        middleware=[MemoryMiddleware(memory, mode="auto")],
    )
    asyncio.run(agent.ainvoke({"messages": ["Email Bram"]}, {"configurable": {"user_id": "ana"}}))
    assert len(model.prompts) == 2 and model.prompts[0][0].text == model.prompts[1][0].text != ""
    assert len(checker.asked("check")) == 1 and len(stored(memory)) == 5


def test_a_follow_up_is_understood_and_the_thread_is_not_repeated(memory):
    others = [
        f"{name}'s sister is a {job}."
        for name, job in (("Noor", "vet"), ("Bram", "judge"), ("Lia", "cook"))
    ]
    memory.add(
        [said(text, session_id=text) for text in ["Ines's sister is a pilot.", *others]],
        user_id="ana",
    )
    agent = create_agent(
        model := AgentModel(),
        middleware=[MemoryMiddleware(memory, max_tokens=80)],
        checkpointer=InMemorySaver(),
    )
    say(agent, "I had lunch with Ines")
    say(agent, "and her sister?")
    assert "pilot" in model.injected and "lunch" not in model.injected


def test_the_briefing_comes_first_stays_put_and_shares_the_budget(memory):
    for n in range(40):
        memory.remember(f"Ana owns stamp {n}", user_id="ana")
    memory.remember("Ana sees the dentist", user_id="ana", kind="foresight", ttl=3600)
    memory.remember("Bees swarmed", user_id="ana", kind="episode")
    memory.remember(
        "Taxes filed",
        user_id="ana",
        kind="episode",
        timestamp=datetime.now(UTC) - timedelta(days=3),
    )
    own = SystemMessage(
        [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}]
    )
    agent = create_agent(
        model := AgentModel(),
        system_prompt=own,
        middleware=[MemoryMiddleware(memory, max_tokens=200)],
    )
    briefings = set()
    for question in ("Which stamps do I own?", "thanks"):
        say(agent, question)
        kept, injected = model.prompts[-1][0].content
        assert kept == own.content[0] and len(model.injected.encode()) <= 4 * 200
        assert model.injected.count("stamp 39") == 1
        briefings.add(injected["text"])
    (briefing,) = briefings
    assert "stamp" in briefing and "dentist" in briefing and "may be partial" in briefing
    opening = memory.briefing(user_id="ana")
    assert opening.index("Taxes") < opening.index("dentist") < opening.index("Bees")


def test_agents_share_through_a_common_owner_and_write_only_to_their_user(memory):
    memory.remember("Deploys happen on Tuesdays", user_id="team")
    agent = create_agent(
        model := AgentModel(), middleware=[MemoryMiddleware(memory, also=["team"])]
    )
    say(agent, "My deploy password is plover")
    say(agent, "When are deploys?", user="bram")
    assert "Tuesdays" in model.injected and "plover" not in model.injected
    assert len(list(memory.list(user_id="team"))) == 1


def test_the_user_comes_from_an_object_or_a_callable_and_never_a_default(memory):
    @dataclass
    class Context:
        user_id: str

    for given in (None, lambda runtime: runtime.context.user_id):
        agent = create_agent(
            AgentModel(),
            middleware=[MemoryMiddleware(memory, user_id=given)],
            context_schema=Context,
        )
        agent.invoke({"messages": ["hello"]}, context=Context("ana"))
    assert stored(memory).count("hello") == 2
    agent = create_agent(
        AgentModel(), middleware=[MemoryMiddleware(memory)], checkpointer=InMemorySaver()
    )
    say(agent, "mine")
    with pytest.raises(InputError, match="whose memory"):
        agent.invoke({"messages": ["whose?"]}, {"configurable": {"thread_id": "t1"}})


def test_the_agent_outlives_its_memory_unless_strict(memory, caplog):
    memory.close()
    assert (
        say(create_agent(AgentModel(), middleware=[MemoryMiddleware(memory)]), "hi")["messages"][
            -1
        ].text
        == "Noted."
    )
    assert "the agent goes on" in caplog.text
    with pytest.raises(StoreError):
        say(create_agent(AgentModel(), middleware=[MemoryMiddleware(memory, strict=True)]), "hi")
