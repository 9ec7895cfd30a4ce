"""Stepping back through a history, and taking that back."""

from datetime import UTC, datetime, timedelta

import pytest

from memgraph import InputError
from tests.edit.test_corrections import NEXT_YEAR, homes, lives
from tests.helpers import everything, held, said, texts
from tests.scripted import capable, change, item

pytestmark = pytest.mark.conformance


@pytest.fixture
def undo(memory):
    return lambda record: memory.undo(record.id, user_id="ana")


def corrected(memory, record, *cities):
    wordings = [record]
    for city in cities:
        wordings.append(memory.correct(wordings[-1].id, f"Bo lives in {city}.", user_id="ana"))
    return wordings


@pytest.mark.parametrize("ids", [(2, 2), (2, 1), (2, 0), (1, 1), (1, 0)])
def test_two_undos_take_back_two_corrections_by_any_ids(memory, undo, ids):
    wordings = corrected(memory, lives(memory, "Lisbon"), "Porto", "Braga")
    for number, city in zip(ids, ["Porto", "Lisbon"], strict=True):
        assert undo(wordings[number]).object == city and homes(memory) == [city]
    with pytest.raises(InputError, match="nothing to undo"):
        undo(wordings[0])
    assert undo(wordings[2]).object == "Braga" and homes(memory) == ["Braga"]
    assert undo(wordings[2]).object == "Porto"
    assert len(memory.history(wordings[1].id, user_id="ana")) == 3


def test_a_wording_that_was_undone_is_not_on_the_way_back(memory, undo):
    lisbon, porto = corrected(memory, lives(memory, "Lisbon"), "Porto")
    undo(porto)
    _, faro = corrected(memory, lisbon, "Faro")
    assert undo(faro).id == lisbon.id
    assert undo(porto).id == porto.id and undo(porto).id == lisbon.id


@pytest.mark.parametrize("by", [0, 1])
@pytest.mark.parametrize("pinned", [True, False])
def test_the_pin_and_the_expiry_stay_as_they_were_last_set(memory, undo, by, pinned):
    first = memory.remember("Bo lives in Lisbon.", user_id="ana", pinned=not pinned, ttl=60)
    wordings = corrected(memory, first, "Porto")
    memory.pin(wordings[1].id, pinned, user_id="ana")
    expiry = memory.expire(wordings[1].id, 3600 if pinned else None, user_id="ana").expires_at
    back = undo(wordings[by])
    assert (back.id, back.pinned, back.expires_at) == (first.id, pinned, expiry)


@pytest.mark.parametrize("set_by_hand", [True, False])
def test_an_expiry_that_came_of_the_corrected_date_goes_with_it(memory, undo, set_by_hand):
    plan = memory.remember("Bo flies.", user_id="ana", kind="foresight", ttl=timedelta(days=2))
    right = memory.correct(plan.id, "Bo sails.", user_id="ana", when=f"{NEXT_YEAR}-06-01")
    kept = memory.expire(right.id, 3600, user_id="ana") if set_by_hand else plan
    assert undo(right).expires_at == kept.expires_at


@pytest.mark.parametrize("ids", [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_undoing_a_replacement_can_be_taken_back(memory, undo, ids):
    job = {"user_id": "ana", "subject": "Ana", "predicate": "works_at"}
    jobs = [
        memory.remember(f"Ana works at {name}.", object=name, timestamp=since, **job)
        for name, since in [("Brindle", "2025-01-01"), ("Quoll", "2026-01-01")]
    ]
    before = everything(memory)
    for _ in range(2):
        assert undo(jobs[ids[0]]).id == jobs[0].id and held(memory) == texts(jobs)
        assert undo(jobs[ids[1]]).id == jobs[0].id and everything(memory) == before


def test_it_is_closed_again_by_its_successor_as_that_now_stands(memory, undo):
    lisbon, faro = lives(memory, "Lisbon"), lives(memory, "Faro", "2026-01-01")
    undo(lisbon)
    braga = memory.correct(faro.id, "Bo lives in Braga.", user_id="ana", timestamp="2026-02-01")
    assert undo(lisbon).superseded_by == braga.id
    assert (homes(memory, "2026-01-15"), homes(memory)) == (["Lisbon"], ["Braga"])


def test_the_latest_decision_goes_first(memory, undo):
    lives(memory, "Lisbon")
    faro, porto = corrected(memory, lives(memory, "Faro", "2026-01-01"), "Porto")
    assert undo(porto).id == faro.id and homes(memory) == ["Faro"]
    undo(faro)
    assert homes(memory) == ["Lisbon", "Faro"]


@pytest.mark.parametrize("by", [0, 1])
def test_a_dispute_is_cleared_and_restored_by_either_id(memory, undo, by):
    lisbon = lives(memory, "Lisbon")
    triple = {"subject": "Bo", "predicate": "lives_in", "object": "Faro"}
    faro = memory.remember("Bo lives in Faro.", user_id="ana", on_conflict="keep_both", **triple)
    assert undo((lisbon, faro)[by]).conflicts_with == []
    assert undo((lisbon, faro)[by]) == faro


def test_a_plan_that_was_carried_out_is_so_again(talk):
    model = capable(
        item("will paint", "The user will paint the shed.", "foresight"),
        item("painted", "The user painted the shed.", "event", changes=change("fulfils", "will")),
    )
    days = [datetime.now(UTC) - timedelta(days=ago) for ago in (9, 2)]
    memory = talk([said("I will paint the shed", days[0]), said("I painted it", days[1])], model)
    (plan,) = memory.list(user_id="ana", kinds=["foresight"], include_ended=True)
    for marked in (False, True):
        memory.undo(plan.id, user_id="ana")
        assert ("[since done]" in memory.recall("shed", user_id="ana").context) == marked


def test_a_request_to_forget_is_withdrawn_and_made_again(memory, undo):
    memory.add(said("My sister is going through a divorce."), user_id="ana")
    memory.add(said("Forget what I said about my sister's divorce.", "2026-03-11"), user_id="ana")
    (request,) = memory.list(user_id="ana", kinds=["forget_request"])
    for shown in (True, False, True, False):
        undo(request)
        assert ("going through" in memory.recall("divorce", user_id="ana").context) == shown
