import pytest

from tests.helpers import said
from tests.scripted import Scripted


@pytest.fixture
def ask(open_memory):
    open_memory().add(
        [
            said("I bought an oboe in Graz.", name="Ines", id="m1"),
            said("Nice! I had toast.", name="Bram"),
        ],
        user_id="band",
    )

    def ask_(question, quote, answer="In Graz."):
        reply = {"evidence": [{"n": 2, "quote": quote}] if quote else [], "answer": answer}
        return open_memory(model=Scripted(answer=reply)).ask(question, user_id="band")

    return ask_


@pytest.mark.parametrize("quote", ["i bought an oboe in Graz", "Ines: I bought an oboe in Graz."])
def test_an_answer_comes_with_verified_citations(ask, quote):
    answer = ask("Where did Ines buy her oboe?", quote)
    assert (answer.known, answer.text, answer.usage.calls) == (True, "In Graz.", 1)
    assert [(c.id, c.quote.rstrip(".")) for c in answer.citations] == [
        ("m1", "I bought an oboe in Graz")
    ]


@pytest.mark.parametrize(
    ("quote", "answer"),
    [("I bought it in Vienna", "Vienna"), (None, "Vienna"), ("in", "Vienna"), (None, "")],
)
def test_an_answer_without_real_support_is_not_given(ask, quote, answer):
    reply = ask("Where did Ines buy her oboe?", quote, answer)
    assert not reply.known and reply.text.startswith("I don't know") and reply.citations == []


def test_it_says_when_memory_holds_that_for_someone_else(ask):
    answer = ask("Where did Bram buy his oboe?", "an oboe in Graz")
    assert (answer.known, answer.text) == (False, "I don't know. Memory holds that only for Ines.")


def test_with_nothing_recalled_it_says_so_without_a_call_in_the_questions_language(ask):
    answer = ask("Qual é a capital da Austrália?", "oboe")
    assert answer.text.startswith("Não sei") and answer.usage.calls == 0
