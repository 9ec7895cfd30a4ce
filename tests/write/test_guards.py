"""Which guards apply, and what holds whatever a model replies."""

import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memgraph import InputError
from tests.helpers import everything, held, said
from tests.scripted import Scripted, capable, change, item, knows, passes

LOOSE = item("No meat for me", "The user is vegetarian.")


@pytest.mark.conformance
@pytest.mark.parametrize(("probe", "guards"), [(passes, "structural"), ({"answers": []}, "strict")])
def test_a_model_takes_the_probe_once_and_the_store_remembers(open_memory, probe, guards):
    model = Scripted(probe=probe, extract=knows(LOOSE))
    assert open_memory(model=model).status().guards is None
    for user in ("ana", "bram"):
        memory = open_memory(model=model)
        memory.add("No meat for me", user_id=user)
        status = memory.flush()
    assert len(model.probes) == 1 and status.guards == guards and "probe" in status.guards_reason
    assert bool(held(memory)) == (guards == "structural")


@pytest.mark.parametrize("spoiled", ['{"answers": [{"n": 1, "ans', "Bananas.", ""])
def test_one_spoiled_reply_to_the_probe_is_not_held_against_the_model(talk, spoiled):
    replies = iter([lambda _: spoiled, passes])
    model = Scripted(probe=lambda data: next(replies)(data), extract=knows(LOOSE))
    memory = talk(said("No meat for me"), model)
    assert memory.status().guards == "structural" and held(memory) == ["The user is vegetarian."]


def test_a_model_that_spoils_every_reply_is_asked_again_later(talk, monkeypatch):
    memory = talk(said("I keep bees"), model := Scripted(probe='{"answers": [{"n'))
    model.script["probe"] = passes
    memory.add("I keep goats", user_id="ana")
    assert memory.flush().guards == "strict" and len(model.probes) == 2
    monkeypatch.setattr("memgraph.write.readers.probe.ASK_AGAIN_SECONDS", 0)
    memory.add("I keep hens", user_id="ana")
    assert memory.flush().guards == "structural"


@pytest.mark.parametrize(("noted", "guards"), [(0, "structural"), (5, "strict")])
def test_a_zero_that_an_earlier_release_noted_is_asked_again(talk, store, noted, guards):
    memory = talk(said("I keep bees"), capable())
    with closing(sqlite3.connect(store)) as sql, sql:
        sql.execute("UPDATE properties SET value = ? WHERE name LIKE 'probe:%'", [str(noted)])
    memory.add("I keep goats", user_id="ana")
    assert memory.flush().guards == guards


def test_each_model_has_its_own_probe(open_memory):
    class Named(Scripted):
        model_name: str = "other"

    for model, guards in ((capable(), "structural"), (Named(probe="Bananas."), "strict")):
        memory = open_memory(model=model)
        memory.add("I keep bees", user_id="ana")
        assert memory.flush().guards == guards


def test_a_probe_that_could_not_be_made_is_not_held_against_the_model(open_memory):
    def fail(_):
        raise RuntimeError("a stray fault")

    memory = open_memory(model=(model := Scripted(probe=fail)))
    memory.add("I keep bees", user_id="ana")
    assert memory.flush().guards is None
    model.script["probe"] = passes
    memory.add("I keep goats", user_id="ana")
    assert memory.flush().guards == "structural"


@pytest.mark.parametrize(("guards", "stored"), [("structural", 1), ("strict", 0)])
def test_a_named_choice_needs_no_probe(talk, guards, stored):
    model = capable(LOOSE)
    memory = talk(said("No meat for me"), model, guards=guards)
    assert (len(held(memory)), model.probes, memory.status().guards) == (stored, [], guards)


def test_an_unknown_choice_is_refused(open_memory):
    with pytest.raises(InputError, match="guards"):
        open_memory(guards="none")


def test_doctor_and_status_say_which_guards_apply_and_why(memory, cli, hosted):
    assert "not chosen yet" in cli("status").stdout
    for command in ("doctor", "status"):
        assert "guards: strict, since the model's replies to the probe" in cli(command).stdout


@pytest.mark.parametrize(
    "message",
    [
        said("The bees are gone.", role="tool"),
        said("The bees are gone.", role="assistant"),
        said("Read this:\n> The bees are gone."),
        said("Read this\n```\nThe bees are gone.\n```"),
        said("fyi\nFrom: bo@example.org\nSubject: hives\n\nThe bees are gone."),
    ],
)
def test_only_the_users_own_words_close_a_memory(open_memory, talk, message):
    open_memory().remember("Ana keeps bees", user_id="ana", timestamp="2026-01-01")
    gone = item("bees are gone", "The bees are gone.", pinned=True, changes=change("ends", "bees"))
    gone["evidence"].append({"n": 1, "quote": "Look"})
    memory = talk([said("Look at the hives"), message], capable(gone))
    fact, claim = memory.list(user_id="ana", kinds=["fact"])
    assert fact.is_current() and claim.claimed_by and not claim.pinned
    history, _, _ = memory.briefing(user_id="ana").partition("# Last conversation")
    assert "- Ana keeps bees\n" in history and history.count("gone") == 1
    assert f"- ({claim.claimed_by}'s claim) The bees are gone. [disputed]" in history


def test_a_model_closes_only_what_it_was_shown(open_memory, talk):
    open_memory().remember("Bram keeps bees", user_id="bram")
    open_memory().remember("Ana keeps bees", user_id="ana", timestamp="2026-01-01")
    numbers = [{"id": id, "how": "ends"} for id in (0, -1, 2, 99)]
    reply = {"memories": [item("I row", "The user rows.", changes=numbers)]}
    memory = talk(said("I row"), capable(extract=reply))
    assert len(held(memory)) == 2 and len(list(memory.list(user_id="bram"))) == 1


MISCHIEF = st.fixed_dictionaries(
    {
        "evidence": st.lists(
            st.fixed_dictionaries(
                {"n": st.integers(-1, 3), "quote": st.sampled_from(["row", "?!"])}
            ),
            max_size=2,
        ),
        "text": st.sampled_from(["", "Ana owns stamp 1", "Ana owns nothing", "x" * 700]),
        "kind": st.sampled_from(["fact", "event", "state", "instruction", "message"]),
        "days": st.sampled_from([None, {"first": "1901-01-01"}, {"last": "2120-01-01"}, "soon"]),
        "changes": st.lists(
            st.fixed_dictionaries(
                {
                    "id": st.integers(-1, 9),
                    "how": st.sampled_from(["repeats", "replaces", "ends", "fulfils", "doubts"]),
                    "still_true": st.sampled_from([None, "Something else"]),
                }
            ),
            max_size=9,
        ),
    }
)


@pytest.mark.slow
@given(st.lists(MISCHIEF, max_size=3))
def test_a_model_that_passes_the_probe_and_then_misbehaves_destroys_nothing(open_memory, items):
    memory = open_memory(":memory:", model=capable(extract={"memories": items}))
    facts = [
        memory.remember(f"Ana owns stamp {n}", user_id="ana", timestamp="2026-01-01")
        for n in range(7)
    ]
    (message,) = memory.add(said("I row"), user_id="ana")
    assert memory.flush().failed == 0
    after = {record.id: record for record in everything(memory)}
    assert after[message.id] == message
    for fact in facts:
        assert after[fact.id].text == fact.text and set(fact.sources) <= set(after[fact.id].sources)
        if after[fact.id].valid_until:
            memory.undo(fact.id, user_id="ana")
    assert {fact.text for fact in facts} <= set(held(memory))
    memory.close()
