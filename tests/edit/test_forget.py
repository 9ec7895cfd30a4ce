import pytest

from memgraph import InputError
from tests.helpers import held, said, texts
from tests.scripted import Scripted, item, knows

pytestmark = pytest.mark.conformance


@pytest.mark.parametrize(
    "selector", [{"everything": True}, {"session_id": "s"}, {"ids": ["m1"]}, {"matching": "PLOVER"}]
)
def test_erased_words_are_in_no_file_no_cache_and_no_later_prompt(open_memory, traces, selector):
    model = Scripted(extract=knows(item("plover", "The user's gate word is plover.")))
    memory, other = open_memory(model=model), open_memory()
    secret = said("My gate word is plover", id="m1", session_id="s")
    memory.add(secret, user_id="ana")
    memory.add("Bram keeps bees", user_id="bram")
    memory.flush()
    assert other.recall("gate word", user_id="ana").hits

    assert memory.forget(user_id="ana", dry_run=True, **selector).erased == {
        "message": 1,
        "fact": 1,
    }
    assert traces("plover")
    assert "plover" not in memory.forget(user_id="ana", **selector).model_dump_json()
    assert traces("plover") == []

    model.calls.clear()
    memory.add([secret, said("hello, I row", session_id="s")], user_id="ana")  # a replay
    assert memory.flush().reasons == [] and "plover" not in str(model.calls)
    assert texts(other.recall("gate word", user_id="ana", min_relevance=0)) == ["hello, I row"]
    assert traces("plover") == [] and other.recall("bees", user_id="bram").hits


def test_a_forgotten_fact_leaves_no_summary_edge_or_echo(talk, traces):
    model = Scripted(
        extract=knows(
            item("Noor has asthma", "Noor has asthma.", triple=["Noor", "has", "asthma"]),
            item(
                "Noor has asthma, and Noor teaches chess",
                "Noor teaches chess.",
                triple=["Noor", "teaches", "chess"],
            ),
            episode={"title": "Asthma and chess", "plot": "Noor has asthma and teaches chess."},
        )
    )
    memory = talk(
        [
            said("Noor has asthma, and Noor teaches chess."),
            said("Sorry about Noor's asthma.", role="assistant"),
        ],
        model,
    )
    asthma, _ = memory.list(user_id="ana", kinds=["fact"])
    memory.forget(user_id="ana", ids=[asthma.id])
    assert traces("asthma") == []
    assert {r.kind for r in memory.list(user_id="ana") if "chess" in r.text} == {
        "message",
        "fact",
        "episode",
    }
    assert list(map(str, memory.related("Noor", user_id="ana"))) == ["Noor → teaches → chess"]


def test_a_job_in_flight_cannot_bring_it_back(open_memory, traces):
    def extract(data):
        open_memory().forget(user_id="ana", matching="plover")
        return knows(item("plover", "The user's gate word is plover."))(data)

    memory = open_memory(model=Scripted(extract=extract))
    memory.add("My gate word is plover", user_id="ana")
    assert memory.flush().reasons == []
    assert held(memory) == [] == traces("plover")


@pytest.mark.parametrize("selector", [{}, {"ids": []}, {"matching": " "}, {"everything": "no"}])
def test_no_selector_is_an_error(memory, selector):
    with pytest.raises(InputError):
        memory.forget(user_id="ana", **selector)


def test_the_command_asks_first(memory, cli):
    memory.add("I keep bees", user_id="ana")
    assert "Would erase: 1 message" in cli("forget", "--everything", input="n\n").stderr
    assert len(list(memory.list(user_id="ana"))) == 1
    assert "Erased: 1 message" in cli("forget", "--everything", input="y\n").stdout


def test_a_match_is_found_however_it_was_typed_or_escaped(memory, traces):
    tool = said('{"r": "infec\\u00e7\\u00e3o plover"}', role="tool", session_id="plover")
    memory.add([tool, "At O’Malleys, the plover"], user_id="ana")
    for phrase in ("infecção", "O'Malleys"):
        assert memory.forget(user_id="ana", matching=phrase).erased == {"message": 1}
    assert traces("plover") == []


def test_what_remains_of_a_message_is_still_extracted(open_memory):
    memory = open_memory(
        model=Scripted(extract=knows(item("live in Lisbon", "The user lives in Lisbon.")))
    )
    memory.add("I have asthma. I live in Lisbon.", user_id="ana")
    memory.forget(user_id="ana", matching="asthma")
    assert memory.flush().reasons == [] and held(memory) == ["The user lives in Lisbon."]


@pytest.mark.parametrize("erased", ["plover", "heron"])
def test_a_fact_outlasts_one_of_its_sessions_and_keeps_nothing_of_it(talk, traces, erased):
    twice = [
        said("I keep bees", session_id=bird, metadata={bird: 1}) for bird in ("plover", "heron")
    ]
    memory = talk(twice, Scripted(extract=knows(item("I keep bees", "The user keeps bees."))))
    assert memory.forget(user_id="ana", session_id=erased).erased == {"message": 1}
    assert held(memory) == ["The user keeps bees."] and traces(erased) == []


def test_a_match_in_a_predicate_or_a_metadata_key(memory, traces):
    memory.remember(
        "Inhaler", user_id="ana", subject="user", predicate="treats_asthma_with", object="V"
    )
    memory.add("I row", user_id="ana", metadata={"asthma": True})
    memory.forget(user_id="ana", matching="asthma")
    assert texts(memory.list(user_id="ana")) == ["I row"] and traces("asthma") == []
