import pytest
import yaml

from memgraph import InputError
from tests.scripted import Scripted

WORDING = {
    "title": "Send an e-mail",
    "use_when": "Asked to: mail someone.",
    "steps": ["Use find_contact.", "Use send_email."],
}


def task(request, tools=("find_contact", "send_email"), result="ok"):
    messages = [{"role": "user", "content": request}]
    for n, name in enumerate(tools):
        call = {
            "id": f"c{n}",
            "type": "function",
            "function": {"name": name, "arguments": '{"who": "x"}'},
        }
        messages += [
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"c{n}", "content": result},
        ]
    return messages


def learn(memory, count, **options):
    options.setdefault("outcome", "success")
    cases = [
        memory.add_case(task(f"Email colleague {n} the report"), user_id="ana", **options)
        for n in range(count)
    ]
    memory.flush()
    return cases


def skills(memory):
    return list(memory.list(user_id="ana", kinds=["skill"]))


@pytest.mark.conformance
def test_a_trajectory_becomes_a_condensed_case(memory):
    case = memory.add_case(
        task("Email Bram", ["send_email"], "Error: " + "x " * 500_000 + "quota exceeded"),
        user_id="ana",
    )
    (step,) = case.details["steps"]
    assert (case.details["intent"], case.details["outcome"], step["tool"]) == (
        "Email Bram",
        "failure",
        "send_email",
    )
    assert len(step["result"]) < 210 and step["result"].endswith("quota exceeded")
    with pytest.raises(InputError, match="user message"):
        memory.add_case([], user_id="ana")


def test_one_case_makes_no_skill_and_unlike_cases_make_two(memory):
    learn(memory, 1)
    assert skills(memory) == []
    learn(memory, 2)
    for city in ("Oslo", "Lima", "Graz"):
        booking = task(f"Book a flight to {city}", ["search_flights", "book"])
        memory.add_case(booking, user_id="ana", outcome="success")
    memory.flush()
    assert [skill.details["steps"][-1] for skill in skills(memory)] == [
        "Call send_email(who).",
        "Call book(who).",
    ]


@pytest.mark.conformance
def test_a_skill_matures_learns_from_failure_and_retires(memory):
    levels = []
    for count, outcome in ((3, "success"), (2, True), (1, "failure")):
        learn(
            memory,
            count,
            outcome=outcome,
            feedback=None if outcome != "failure" else "Wrong attachment",
        )
        (skill,) = skills(memory)
        levels.append(skill.details["maturity"])
    assert levels[0] < levels[1] > levels[2] and skill.details["pitfalls"] == ["Wrong attachment"]
    assert [old.details["version"] for old in memory.history(skill.id, user_id="ana")] == list(
        range(1, skill.details["version"] + 1)
    )
    learn(memory, 2, outcome="failure")
    briefing = memory.briefing(user_id="ana", task="Email Bram the report")
    assert skills(memory) == [] and "# Skills" not in briefing and "Wrong attachment" in briefing
    learn(memory, 1, outcome="success")
    assert len(skills(memory)) == 1


@pytest.mark.conformance
def test_later_feedback_is_reviewed_and_revises_case_and_skill(open_memory):
    memory = open_memory(
        model=(model := Scripted(skill=WORDING, case={"outcome": "failure", "quality": 0.2}))
    )
    cases = learn(memory, 5, outcome="success")
    (before,) = skills(memory)
    assert before.text.startswith("Send an e-mail:") and len(model.asked("skill")) == 1
    memory.revise_case(cases[-1].id, user_id="ana", feedback="It went to the wrong Bram")
    assert memory.flush().reasons == []
    (after,) = skills(memory)
    assert (
        len(after.sources) == 5
        and memory.get(after.sources[-1], user_id="ana").details["quality"] == 0.2
    )
    assert after.details["maturity"] < before.details["maturity"] and "wrong Bram" in after.text


@pytest.mark.parametrize(
    ("reply", "failed"), [("no idea", 1), (WORDING | {"steps": ["Use wipe_disk."]}, 0)]
)
def test_a_model_that_fails_or_invents_leaves_the_plain_skill(open_memory, reply, failed):
    learn(memory := open_memory(model=Scripted(skill=reply)), 3)
    assert "Call send_email(who)." in skills(memory)[0].text and memory.status().failed == failed


def test_skills_export_as_skill_files(open_memory, cli, tmp_path):
    learn(open_memory(model=Scripted(skill=WORDING)), 3)
    assert cli("skills", "--export", tmp_path / "out").returncode == 0
    _, front, body = (tmp_path / "out/send-an-e-mail/SKILL.md").read_text().split("---\n")
    assert (
        yaml.safe_load(front).items()
        >= {"name": "send-an-e-mail", "description": WORDING["use_when"]}.items()
    )
    assert "2. Use send_email." in body
