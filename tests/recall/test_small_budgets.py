"""A budget may be too small even for the note that something did not fit."""

import pytest

from memgraph.core.settings import estimate_tokens


@pytest.mark.parametrize("budget", [1, 20, 40])
def test_a_pin_that_cannot_fit_is_left_out_with_a_warning(memory, budget):
    memory.remember("The user is allergic to " + "peanuts, " * 30, user_id="ana", pinned=True)
    assert estimate_tokens(memory.briefing(user_id="ana", max_tokens=budget)) <= budget
    turn = memory.for_turn("Any snack?", user_id="ana", max_tokens=budget)
    assert estimate_tokens(turn.briefing + turn.context) <= budget
    assert "1 did not fit" in str(turn.trace)
