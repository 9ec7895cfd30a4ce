"""The set of tool tasks with hidden rules, and its harness."""

import json

import pytest

from evals.quality import lessons
from evals.quality.lessons.__main__ import main
from evals.support.recording import NotRecordedError, Recorded
from tests.scripted import AgentModel


def heeding(scenario):
    """An agent that makes the right call only if its prompt has the complaint."""

    def reply(messages):
        args = scenario.like.must if scenario.complaint in messages[-1].text else {}
        return json.dumps({"tool": scenario.like.tool, "args": args})

    return AgentModel(reply=reply)


def test_every_task_can_be_scored():
    scenarios = lessons.load()
    assert len({scenario.name for scenario in scenarios}) >= 20
    for scenario in scenarios:
        for task in map(scenario.task, lessons.WHICH):
            assert scenario.is_right(task, task.must) and not scenario.is_right(task, None)


def test_a_reply_is_replayed_only_for_the_whole_prompt_that_it_answered(tmp_path):
    scenario = lessons.load()[0]
    for fallback in (heeding(scenario), None):
        with lessons.fixed_day(), lessons.taught(scenario, None) as memory:
            agent = Recorded(folder=tmp_path, fallback=fallback)
            assert lessons.attempt(scenario, "like", agent, memory)
    with pytest.raises(NotRecordedError):
        lessons.attempt(scenario, "like", Recorded(folder=tmp_path), None)
    assert not lessons.attempt(scenario, "like", heeding(scenario), None)


@pytest.mark.slow
@pytest.mark.skipif(not (lessons.FOLDER / "replies").exists(), reason="no replies are recorded")
def test_a_complaint_mends_the_next_attempt_and_spoils_no_other():
    shares = {key: sum(own.values()) / len(own) for key, own in main([]).items()}
    assert shares["with", "like"] >= 0.85
    assert shares["with", "unlike"] >= shares["without", "unlike"]
