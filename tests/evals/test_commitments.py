"""The scorer for commitments tells a memory that keeps them from one that does not."""

import pytest

from evals.quality import commitments
from evals.quality.commitments.__main__ import main
from tests.scripted import capable, change, item

HISTORY = commitments.History(
    name="en-made-up",
    timezone="America/Sao_Paulo",
    sessions=[
        {"at": at, "messages": [{"role": "user", "content": text}]}
        for at, text in [
            ("2026-06-01T22:15", "I must send the report by Wednesday"),
            ("2026-06-20T09:00", "The client liked the report"),
        ]
    ],
    checks=["2026-06-02", "2026-06-15", "2026-06-25"],
    commitments=[
        {
            "about": "The report",
            "words": [["report"], ["send", "sent"]],
            "sort": "task",
            "states": [
                {"state": "open", "due": "2026-06-03"},
                {"state": "overdue", "due": "2026-06-03"},
                {"state": "done"},
            ],
        }
    ],
)


@pytest.mark.parametrize(("kind", "wrong"), [("task", 0), ("foresight", 3)])
def test_each_check_is_scored_at_its_own_date(open_memory, kind, wrong):
    model = capable(
        item(
            "send the report", "The user must send the report.", kind, days={"first": "2026-06-03"}
        ),
        item(
            "liked the report", "The client liked it.", "event", changes=change("fulfils", "send")
        ),
    )
    outcomes = commitments.live(open_memory(model=model), HISTORY)
    assert len(outcomes) == 7
    assert sum(not outcome.right for outcome in outcomes) >= wrong
    assert all(outcome.right for outcome in outcomes) == (not wrong)


def test_the_set_is_large_enough_and_has_a_state_for_each_check():
    histories = commitments.load()
    assert sum(len(history.commitments) for history in histories) >= 60
    for history in histories:
        assert {len(own.states) for own in history.commitments} == {len(history.checks)} == {3}


@pytest.mark.slow
def test_a_capable_model_keeps_the_held_out_commitments():
    outcomes = main(["--half", "held-out"])["all"]
    for measure, least in (("state and day", 0.95), ("overdue in the prompt", 1)):
        right = [own.right for own in outcomes if own.measure == measure]
        assert sum(right) / len(right) >= least
