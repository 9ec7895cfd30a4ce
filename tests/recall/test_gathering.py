"""Questions whose answers are spread over many conversations."""

import pytest

from tests.helpers import said, texts
from tests.scripted import Scripted

PLAYED = ["I finished Myst last night.", "Tetris kept me up again.", "I beat my uncle at mahjong."]
OTHERS = [f"My friend told me about game number {n}, which I never played." for n in range(40)]
QUESTION = "Which games have I played?"
PLAN = {"gathers": True, "searches": [{"query": "Myst Tetris mahjong"}]}


def picks(*words, **verdict):
    def pick(data):
        lines = [own["n"] for word in words for own in data["memories"] if word in own["text"]]
        return {"lines": [*lines, 0, 9999], "enough": True} | verdict

    return pick


@pytest.fixture
def agent(open_memory):
    messages = [said(text, session_id=str(n)) for n, text in enumerate(OTHERS + PLAYED)]
    open_memory().add(messages, user_id="ana")
    return lambda model, **settings: open_memory(model=model, **settings)


@pytest.mark.parametrize(
    ("mode", "calls"), [("agentic", ["plan", "pick"]), ("auto", ["check", "plan", "pick"])]
)
def test_only_the_lines_that_the_model_picks_are_packed(agent, mode, calls):
    check = {"gathers": True, "enough": True}
    memory = agent(model := Scripted(plan=PLAN, check=check, pick=picks("Myst", "Tetris", "mahj")))
    assert set(texts(memory.recall(QUESTION, user_id="ana", max_tokens=80))) != set(PLAYED)
    found = memory.recall(QUESTION, user_id="ana", mode=mode, max_tokens=80)
    assert set(texts(found)) == set(PLAYED) and not found.trace.degraded
    assert [name for name, _ in model.calls] == calls and found.trace.stopped == "enough"
    assert len(model.asked("pick")[0]["memories"]) == len(OTHERS + PLAYED)


def test_a_second_round_is_told_what_is_missing_and_sees_only_new_lines(agent):
    rounds = iter([picks("Myst", enough=False, missing="a third game"), picks("mahjong")])
    routes = iter([{"query": "Myst", "layer": "keyword"}, {"query": "mahjong", "layer": "keyword"}])
    model = Scripted(
        plan=lambda _: {"gathers": True, "searches": [next(routes)]},
        pick=lambda data: next(rounds)(data),
    )
    found = agent(model).recall("How many?", user_id="ana", mode="agentic", min_relevance=1)
    first, second = model.asked("pick")
    assert second["missing"] == "a third game" and "Myst" not in str(second["memories"])
    assert "mahjong" not in str(first) and set(texts(found)) == {PLAYED[0], PLAYED[2]}


def test_picks_that_do_not_fit_are_reported(agent):
    memory = agent(Scripted(plan=PLAN, pick=picks("Tetris", "game number")))
    found = memory.recall(QUESTION, user_id="ana", mode="agentic", max_tokens=80)
    assert PLAYED[1] in found.context and "did not fit" in found.trace.warnings[0]


@pytest.mark.parametrize("pick", ["no idea", {"lines": []}])
def test_without_picks_the_searches_still_count(agent, pick):
    found = agent(Scripted(plan=PLAN, pick=pick)).recall(QUESTION, user_id="ana", mode="agentic")
    assert "Tetris" in found.context and found.trace.degraded == (pick == "no idea")


def test_an_answer_says_when_it_is_inferred_or_partial(agent):
    reply = {
        "evidence": [{"n": 1, "quote": "I finished Myst"}],
        "items": ["Myst"],
        "answer": "Probably Myst, at least.",
        "inferred": True,
        "partial": True,
    }
    pick = picks("Myst", enough=False, missing="any others")
    memory = agent(model := Scripted(plan=PLAN, pick=pick, answer=reply), max_rounds=1)
    answer = memory.ask(QUESTION, user_id="ana", mode="agentic")
    assert answer.known and answer.inferred and answer.partial
    assert model.asked("answer")[0]["missing"] == "any others"
