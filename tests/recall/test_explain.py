"""Nothing vanishes unexplained, and stored talk can be read again."""

import json

import pytest

from memgraph import ModelError, NotFoundError
from tests.helpers import everything, held, said, texts
from tests.scripted import Scripted, capable, change, item, knows

pytestmark = pytest.mark.conformance

BEES = item("I keep bees", "The user keeps bees.")
INVENTED = item("I own a castle", "The user keeps bees in a castle.")


def outcome(memory, id):
    return memory.explain(id, user_id="ana").outcome


def test_what_became_of_each_message(open_memory):
    lines = {"bees": "I keep bees", "hi": "Thanks!", "sum": "What is 17 times 3?"}
    open_memory().add(
        [said(text, id=id, session_id=id) for id, text in lines.items()], user_id="ana"
    )
    assert "once a chat model is named" in open_memory().explain("bees", user_id="ana").reason

    memory = open_memory(model=(model := capable(extract="???")))
    assert outcome(memory, "bees") == "waiting"
    memory.flush()
    assert outcome(memory, "bees") == "failed"

    model.script["extract"] = lambda data: {
        "memories": [BEES, INVENTED] if "bees" in str(data["messages"]) else []
    }
    memory.flush()
    assert [outcome(memory, id) for id in lines] == [
        "extracted",
        "small_talk",
        "nothing_worth_keeping",
    ]
    told = memory.explain("bees", user_id="ana")
    assert texts(told.memories) == ["The user keeps bees."]
    assert [tuple(dict(own).values()) for own in told.refused] == [
        (INVENTED["text"], "its quote is in no message")
    ]
    with pytest.raises(NotFoundError):
        memory.explain("bees", user_id="bram")


def test_why_a_memory_stands_as_it_does(talk):
    model = capable(
        BEES, item("sold them", "The user sold the bees.", changes=change("ends", "bees"))
    )
    memory = talk([said("I keep bees"), said("sold them", "2026-05-01")], model)
    old, new = memory.list(user_id="ana", kinds=["fact"], include_ended=True)
    told = memory.explain(old.id, user_id="ana")
    assert (told.outcome, texts(told.sources)) == ("contradicted", ["I keep bees"])
    assert "2026-05-01: The user sold the bees." in told.reason
    assert outcome(memory, new.id) == "current"


@pytest.mark.parametrize("selector", [{"matching": "castle"}, {"ids": ["2"]}, {"everything": True}])
def test_erasure_covers_the_notes(talk, traces, selector):
    model = capable(extract={"memories": [INVENTED]})
    memory = talk([said("I keep bees", id="1"), said("at my big house", id="2")], model)
    assert traces("castle")
    memory.forget(user_id="ana", **selector)
    assert not traces("castle")
    if "everything" not in selector:
        assert [own.text for own in memory.explain("1", user_id="ana").refused] == [None]


def test_a_new_reading_takes_the_place_of_the_old(talk, open_memory):
    episode = {"episode": {"title": "", "plot": "Faro and Porto."}}
    poor = knows(
        item("Faro", "The user likes Faro."), item("Porto", "The user likes Porto."), **episode
    )
    lines = [
        said("I live in Faro", session_id="a"),
        said("Porto now", "2026-06-01", session_id="b"),
    ]
    talk(lines, Scripted(extract=poor))
    better = capable(
        item("Faro", "The user lives in Faro."),
        item("Porto", "The user lives in Porto.", changes=change("replaces", "Faro")),
    )
    memory = open_memory(model=better)
    assert memory.reextract(user_id="ana").reasons == []
    assert texts(r for r in memory.list(user_id="ana") if r.kind != "message") == [
        "The user lives in Porto."
    ]
    assert held(memory, as_of="2026-04-01") == ["The user lives in Faro."]
    assert "likes" not in str(better.calls) and "The user likes Faro." in texts(everything(memory))


def test_one_session_read_again_does_not_bring_back_what_another_ended(talk):
    model = capable(
        item("Faro", "The user lives in Faro."),
        item("Porto", "The user lives in Porto.", changes=change("replaces", "Faro")),
    )
    lines = [
        said("I live in Faro", session_id="a"),
        said("Porto now", "2026-06-01", session_id="b"),
    ]
    memory = talk(lines, model)
    for session in "ab":
        memory.reextract(user_id="ana", session_id=session)
        assert held(memory) == ["The user lives in Porto."]
        assert held(memory, as_of="2026-04-01") == ["The user lives in Faro."]


def test_the_users_corrections_and_erasures_are_kept(talk):
    model = capable(
        item("I keep bees", "The user keeps wasps."),
        item("I have gout", "The user has gout."),
        item("I row", "The user rows."),
        item("I sail", "The user sails.", changes=change("replaces", "rows")),
    )
    memory = talk([said("I keep bees. I have gout. I row."), said("I sail", "2026-05-01")], model)
    wasps, gout, rows, _ = memory.list(user_id="ana", kinds=["fact"], include_ended=True)
    memory.correct(wasps.id, "The user keeps bees.", user_id="ana")
    memory.forget(user_id="ana", ids=[gout.id])
    memory.undo(rows.id, user_id="ana")
    before = sorted(held(memory))
    memory.reextract(user_id="ana")
    assert (
        sorted(held(memory))
        == before
        == ["The user keeps bees.", "The user rows.", "The user sails."]
    )


def test_a_reading_that_fails_loses_nothing_and_goes_on_later(talk):
    memory = talk(said("I keep bees"), model := capable(BEES))
    working, model.script["extract"] = model.script["extract"], "???"
    assert memory.reextract(user_id="ana").failed == 1 and held(memory) == [BEES["text"]]
    model.script["extract"] = working
    assert memory.flush().reasons == [] and held(memory) == [BEES["text"]]


def test_a_dry_run_counts_the_calls_and_makes_none(open_memory):
    memory = open_memory(model=(model := capable()))
    talk = [said(f"Hive {n} gave good honey") for n in range(99)] + [said("Thanks!", "2026-05-01")]
    memory.add(talk, user_id="ana")
    estimate = memory.flush(dry_run=True).estimate
    assert model.calls == model.probes == [] and estimate.input_tokens > estimate.output_tokens > 0
    memory.flush()
    assert estimate.calls == len(model.calls) == 2
    assert memory.flush(dry_run=True).estimate.calls == 0
    assert memory.reextract(user_id="ana", dry_run=True).estimate == estimate
    assert memory.status().pending == 0


def test_reextract_says_what_it_lacks(memory):
    memory.add("I keep bees", user_id="ana")
    with pytest.raises(ModelError, match="needs a chat model"):
        memory.reextract(user_id="ana")
    with pytest.raises(NotFoundError, match="no messages in the session 'x'"):
        memory.reextract(user_id="ana", session_id="x")


@pytest.mark.file
def test_the_commands(talk, cli):
    talk(said("I keep bees", id="m"), capable(extract={"memories": [BEES, INVENTED]}))
    shown = cli("explain", "m").stdout
    assert "fact: The user keeps bees." in shown and "[its quote is in no message]" in shown
    assert json.loads(cli("reextract", "--dry-run", "--json").stdout)["estimate"]["calls"] == 1
