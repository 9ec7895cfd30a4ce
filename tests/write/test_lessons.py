"""What the user says after a task, judged by what the agent's model is sent the next time."""

import json

import pytest
from langchain.agents import create_agent
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

from memgraph.langchain import MemoryMiddleware, with_memory
from memgraph.write.extraction import guidance
from memgraph.write.proposals.replies import Extraction
from tests.scripted import AgentModel, Scripted, calls, weak

REQUEST = "Export the March report"
COMPLAINT = "No, it should be cash basis"
LESSON = "When exporting a report, use basis=cash, since the books follow payments."
LIKE, UNLIKE = "Export the report for June", "Book a flight to Oslo"
HEADING = "# Feedback on like tasks"
SHARED = {"export_report": {"basis": ["cash", "accrual"], "format": ["pdf", "csv"]}}


@tool
def export_report(basis: str) -> str:
    """Export a report."""
    return "Exported"


def exporting(messages):
    """It never learns: asked to export, it takes the wrong basis."""
    if messages[-1].type == "human" and messages[-1].text.startswith("Export"):
        return calls("export_report", basis="accrual")
    return "Done."


def judging(quote=COMPLAINT, **fields):
    """A reader that finds that quote in the user's next messages."""

    def extract(data):
        texts = {message["n"]: message["text"] for message in data["messages"]}
        verdict = {"quote": quote, "outcome": "failure", "lesson": LESSON}
        found = [
            {"attempt": attempt["attempt"], "n": n, **verdict, **fields}
            for attempt in data.get("attempts", ())
            for n in attempt["followed_by"]
            if quote in texts[n]
        ]
        return {"memories": [], "feedback": found}

    return Scripted(extract=extract, skill={"title": "", "use_when": "", "steps": []})


def chat(memory, thread, *said, user_id="ana"):
    """What memory added to the last prompt."""
    model = AgentModel(reply=exporting)
    middleware = MemoryMiddleware(memory, user_id=user_id, strict=True)
    agent = create_agent(
        model, [export_report], middleware=[middleware], checkpointer=InMemorySaver()
    )
    for text in said:
        agent.invoke({"messages": [("user", text)]}, {"configurable": {"thread_id": thread}})
    return model.injected


def by_hand(memory, *then, session_id="s", user_id="ana", **options):
    """As a host does that has no middleware, and gives no ids."""
    task = [
        {"role": "user", "content": REQUEST},
        {
            "role": "assistant",
            "tool_calls": [{"name": "export_report", "args": {"basis": "accrual"}}],
        },
        {"role": "tool", "content": "Exported"},
        {"role": "assistant", "content": "Here it is."},
    ]
    whose = {"user_id": user_id, "session_id": session_id}
    memory.add(task, **whose)
    memory.add_case(task, **whose, **options)
    return [memory.add([{"role": "user", "content": text}], **whose)[0] for text in then]


def told(memory, task=LIKE, user_id="ana"):
    return memory.for_turn([{"role": "user", "content": task}], user_id=user_id).context


def of_kind(memory, kind):
    return list(memory.list(user_id="ana", kinds=[kind]))


def outcomes(memory):
    return [case.details["outcome"] for case in of_kind(memory, "case")]


@pytest.mark.conformance
def test_three_rejected_exports_are_failures_and_the_next_attempt_is_told(open_memory):
    memory = open_memory(model=(model := judging()))
    for month in ("March", "April", "May"):
        chat(memory, month, f"Export the {month} report", COMPLAINT)
    assert memory.flush().reasons == []
    assert outcomes(memory) == ["failure"] * 3 and of_kind(memory, "skill") == []
    assert [name for name, _ in model.calls] == ["extract"] * 3
    prompt = chat(memory, "June", LIKE)
    assert prompt.count(f'That was wrong. Feedback: "{COMPLAINT}" Lesson: {LESSON}') == 1
    assert "cash" not in chat(memory, "trip", UNLIKE).partition(HEADING)[2]


@pytest.mark.parametrize("model", [None, judging, weak])
@pytest.mark.parametrize("complaint", [COMPLAINT, "不对，应该用收付实现制"])
def test_one_complaint_reaches_the_next_attempt_before_any_reading(open_memory, model, complaint):
    memory = open_memory(model=model and model())
    assert HEADING not in chat(memory, "first", REQUEST, complaint)  # that thread shows it itself
    assert f'"accrual"}}). The user then said: "{complaint}"' in chat(memory, "next", LIKE)
    assert HEADING not in chat(memory, "trip", UNLIKE)
    assert complaint not in chat(memory, "other", LIKE, user_id="bia")


def test_a_weak_model_is_not_asked_and_the_words_stay(open_memory):
    by_hand(memory := open_memory(model=(model := weak())), COMPLAINT)
    memory.flush()
    assert "attempts" not in model.asked("extract")[0]
    assert f'The user then said: "{COMPLAINT}"' in told(memory)


def test_with_memory_learns_too(open_memory):
    memory = open_memory(model=judging())
    model = with_memory(AgentModel(reply=exporting), memory, user_id="ana")
    thread = [("user", REQUEST)]
    thread.append(call := model.invoke(thread))
    thread.append(export_report.invoke(call.tool_calls[0]))
    model.invoke([*thread, model.invoke(thread), ("user", COMPLAINT)])
    memory.flush()
    assert outcomes(memory) == ["failure"] and LESSON in told(memory)


@pytest.mark.parametrize("session_id", ["s", None])
def test_a_host_that_adds_cases_itself_needs_no_further_call(open_memory, session_id):
    by_hand(memory := open_memory(model=judging()), "Hmm", COMPLAINT, session_id=session_id)
    assert f'The user then said: "{COMPLAINT}"' in told(memory)
    memory.flush()
    assert LESSON in told(memory) and LESSON in memory.briefing(user_id="ana", task=LIKE)


def test_only_talk_that_follows_a_task_is_asked_about_it(open_memory):
    memory = open_memory(model=(model := judging()))
    by_hand(memory)
    memory.add("I moved to Porto last week", user_id="ana", session_id="elsewhere")
    memory.flush()
    assert not any("attempts" in data for data in model.asked("extract"))
    plain, longer = (
        json.dumps(reply.model_json_schema())
        for reply in (Extraction, guidance.with_feedback(Extraction, True))
    )
    assert "eedback" not in plain and longer.count("anyOf") == plain.count("anyOf")


def test_what_was_judged_to_be_no_feedback_is_not_told(open_memory):
    by_hand(memory := open_memory(model=judging()), "What is the capital of Peru?")
    memory.flush()
    assert outcomes(memory) == ["unknown"] and HEADING not in told(memory)


@pytest.mark.parametrize(
    ("said", "fields"),
    [
        (f"What does this mean?\n> {COMPLAINT}", {}),
        (COMPLAINT, {"n": 1}),
        (COMPLAINT, {"attempt": 7}),
        (COMPLAINT, {"outcome": "awful"}),
    ],
)
def test_feedback_must_be_the_users_own_words_after_that_task(open_memory, said, fields):
    by_hand(memory := open_memory(model=judging(**fields)), said)
    assert memory.flush().reasons == []
    assert outcomes(memory) == ["unknown"] and LESSON not in told(memory)


def test_an_invented_quote_is_refused(open_memory):
    invented = {"attempt": 1, "n": 1, "quote": "use cash", "outcome": "failure", "lesson": LESSON}
    memory = open_memory(model=Scripted(extract={"memories": [], "feedback": [invented]}))
    by_hand(memory)
    memory.flush()
    memory.add("Where did you save it?", user_id="ana", session_id="s")
    memory.flush()
    assert outcomes(memory) == ["unknown"]


@pytest.mark.parametrize(
    ("said", "outcome"), [("Thanks!", "success"), ("Valeu", "success"), ("No thanks", "unknown")]
)
def test_a_bare_thanks_costs_no_call(open_memory, said, outcome):
    by_hand(memory := open_memory(model=(model := judging())))
    memory.flush()
    memory.add(said, user_id="ana", session_id="s")
    memory.flush()
    assert outcomes(memory) == [outcome] and len(model.calls) == 1


def test_thanks_after_a_complaint_do_not_make_the_first_try_right(open_memory):
    by_hand(memory := open_memory(model=judging()), COMPLAINT)
    memory.flush()
    memory.add("Thanks!", user_id="ana", session_id="s")
    memory.flush()
    assert outcomes(memory) == ["failure"]


def test_cases_of_unknown_outcome_prove_no_skill(memory):
    for n in range(4):
        by_hand(memory, session_id=str(n))
    memory.flush()
    assert of_kind(memory, "skill") == []


@pytest.fixture
def taught(open_memory):
    """A memory with a skill and a complaint, and that message."""
    memory = open_memory(model=judging())
    for n in range(3):
        by_hand(memory, session_id=str(n), outcome="success")
    (complaint,) = by_hand(memory, COMPLAINT)
    assert memory.flush().reasons == []
    return memory, complaint


def test_a_skill_says_what_to_avoid_and_why(taught):
    (skill,) = of_kind(taught[0], "skill")
    assert skill.details["pitfalls"] == [f'{LESSON} The user said: "{COMPLAINT}"']


@pytest.mark.conformance
def test_erasing_the_feedback_reaches_the_case_and_the_skill(taught, traces):
    memory, complaint = taught
    memory.forget(ids=[complaint.id], user_id="ana")
    memory.flush()
    assert "cash" not in told(memory) and of_kind(memory, "skill") and not traces("payments")


def test_a_word_that_only_the_lesson_has_can_be_erased(taught, traces):
    taught[0].forget(matching="payments", user_id="ana")
    assert not traces("payments")


def test_reading_the_talk_again_counts_no_feedback_twice(taught):
    memory, _ = taught
    before = of_kind(memory, "case")
    memory.reextract(user_id="ana")
    assert memory.flush().reasons == [] and of_kind(memory, "case") == before


def test_hiding_the_feedback_reaches_the_case_and_the_skill(taught):
    memory, _ = taught
    memory.add("Forget what I said about cash basis", user_id="ana", session_id="later")
    assert "cash" not in told(memory)


def test_erasing_the_request_reaches_a_case_that_cites_only_the_feedback(open_memory, traces):
    by_hand(memory := open_memory(model=judging()), COMPLAINT)
    memory.flush()
    (request,) = (own for own in of_kind(memory, "message") if own.text == REQUEST)
    memory.forget(ids=[request.id], user_id="ana")
    assert not traces("March")


@pytest.mark.parametrize("is_read", [False, True])
def test_withdrawing_the_feedback_takes_the_lesson_back(open_memory, is_read):
    memory = open_memory(model=judging())
    for n in range(3):
        by_hand(memory, session_id=str(n), outcome="success")
    memory.flush()
    middleware = MemoryMiddleware(memory, user_id="ana", strict=True)
    agent = create_agent(
        AgentModel(reply=exporting),
        [export_report],
        middleware=[middleware],
        checkpointer=InMemorySaver(),
    )
    config = {"configurable": {"thread_id": "t"}}
    agent.invoke({"messages": [("user", REQUEST)]}, config)
    before = agent.get_state(config).config
    agent.invoke({"messages": [("user", COMPLAINT)]}, config)
    if is_read:
        memory.flush()
    assert "cash" in told(memory)
    agent.invoke({"messages": [("user", "Where did you save it?")]}, before)
    assert "cash" not in told(memory)
    memory.flush()
    assert "failure" not in outcomes(memory) and "cash" not in of_kind(memory, "skill")[0].text


def test_a_thread_that_was_told_the_words_loses_them_when_they_are_erased(memory, traces):
    (complaint,) = by_hand(memory, COMPLAINT)
    assert COMPLAINT in chat(memory, "next", LIKE)
    memory.forget(ids=[complaint.id], user_id="ana")
    assert not traces("cash")


# ---- Between users


def sharing(open_memory, declared=SHARED, **fields):
    model = judging(**{"use": "export_report(basis=cash)"} | fields)
    by_hand(memory := open_memory(model=model, shared_lessons=declared), COMPLAINT)
    memory.flush()
    return memory


@pytest.mark.conformance
def test_a_lesson_serves_the_tenants_other_users_in_the_declared_words(open_memory):
    memory = sharing(open_memory, when="export_report(format=pdf)")
    assert chat(memory, "t", "Hello", LIKE, user_id="bia").splitlines()[-3:-1] == [
        "# Lessons from other users",
        "- With export_report(format=pdf), use export_report(basis=cash), "
        "unless this user wants otherwise.",
    ]
    assert told(memory, UNLIKE, "caio") == ""
    assert told(open_memory(tenant="other", shared_lessons=SHARED), user_id="bia") == ""
    assert told(open_memory(), user_id="caio") == ""


@pytest.mark.parametrize(
    "fields",
    [
        {"declared": {}},
        {"use": "export_report(basis=Ana's own)"},
        {"use": "export_report(to=ana@example.com)"},
        {"when": "export_report(client=Acme)"},
        {"use": ""},
    ],
)
def test_nothing_undeclared_is_shared(open_memory, fields):
    memory = sharing(open_memory, **fields)
    assert told(memory, user_id="bia") == "" and LESSON in told(memory)


@pytest.mark.parametrize("how", ["user", "message", "hidden"])
def test_forgetting_reaches_a_shared_lesson(open_memory, traces, how):
    memory = sharing(open_memory)
    assert "basis=cash" in told(memory, user_id="bia")
    if how == "hidden":
        memory.add("Forget what I said about cash basis", user_id="ana", session_id="later")
    elif how == "user":
        memory.forget(user_id="ana", everything=True)
    else:
        memory.forget(user_id="ana", matching="should be cash")
    assert how == "hidden" or not traces("basis=cash")
    assert told(memory, user_id="bia") == ""
