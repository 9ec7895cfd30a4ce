"""A reply is found by its segment, and stays right when other memories are shown beside it."""

import json

import pytest
from langchain_core.language_models import FakeListChatModel

from evals.support.recording import NotRecordedError, Recorded

JOB, DEBT, CAT = "The user works at Brindle.", "The user owes Davi.", "The user has a cat."


def extract(model, text, known=(), prompt="Extract."):
    data = {
        name: [{"text": own} for own in texts]
        for name, texts in {"known": known, "messages": [text]}.items()
    }
    turns = [("system", prompt), ("user", json.dumps(data))]
    return json.loads(model.invoke(turns, {"metadata": {"memgraph_prompt": "extract"}}).text)


def reply(job, debt):
    return {
        "memories": [{"evidence": [{"n": 1}], "changes": [{"id": job, "how": "replaces"}]}],
        "forget": [{"ids": [debt]}],
    }


def record(folder, ask, answer):
    """As a contributor does: the run writes the request out, and the reply is saved beside it."""
    model = Recorded(folder=folder)
    with pytest.raises(NotRecordedError, match="The recording has no"):
        ask(model)
    model.write_unanswered(folder)
    (name,) = model.unanswered
    (folder / f"{name}.txt").write_text(answer, encoding="utf-8")


@pytest.fixture
def folder(tmp_path):
    first = json.dumps(reply(1, 2))
    record(tmp_path, lambda model: extract(model, "News", [JOB, DEBT]), first)
    record(tmp_path, lambda model: extract(model, "Hello"), '{"memories": []}')
    return tmp_path


def test_replies_are_found_in_any_order_and_under_any_wording(folder):
    model = Recorded(folder=folder)
    assert extract(model, "Hello", prompt="Other words.") == {"memories": []}
    assert (model.used, model.unused, model.inexact) == ({"extract-02"}, {"extract-01"}, set())


@pytest.mark.parametrize(
    ("known", "numbers"),
    [
        pytest.param([CAT, DEBT, JOB], (3, 2), id="in another order"),
        pytest.param([CAT, JOB], (2, 0), id="no longer shown"),
    ],
)
def test_a_reply_names_the_same_memories_as_when_it_was_recorded(folder, known, numbers):
    model = Recorded(folder=folder, same_prompts=True)
    assert extract(model, "News", known) == reply(*numbers)
    assert model.inexact == {"extract-01"}


def test_a_stale_reply_is_recorded_again_under_its_name(folder):
    model = Recorded(folder=folder, same_prompts=True)
    with pytest.raises(NotRecordedError, match="stale"):
        extract(model, "Hello", prompt="Other words.")
    assert list(model.unanswered) == ["extract-02"]


def test_a_fallback_records_only_what_is_missing_or_stale(folder):
    fallback = FakeListChatModel(responses=['{"new": 1}', '{"new": 2}'])
    recording = Recorded(folder=folder, same_prompts=True, fallback=fallback)
    for model in (lambda: recording, lambda: Recorded(folder=folder, same_prompts=True)):
        assert extract(model(), "News", [JOB, DEBT]) == reply(1, 2)
        assert extract(model(), "Unheard") == {"new": 1}
        assert extract(model(), "Hello", prompt="Other words.") == {"new": 2}


def test_an_agent_s_reply_does_not_depend_on_what_was_recalled(tmp_path):
    record(tmp_path, lambda model: model.invoke("Hi\n\n<memory>\nA cat.\n</memory>"), "Hello")
    assert Recorded(folder=tmp_path).invoke([("system", "Be brief."), "Hi"]).text == "Hello"
