"""Ending a memory, which erases nothing."""

import asyncio
import json
from datetime import UTC, datetime

import httpx
import pytest

from memgraph import InputError, NotFoundError
from tests.edit.test_corrections import NEXT_YEAR, homes, lives
from tests.helpers import everything, held, said
from tests.scripted import capable, item

REASONS = ["ended", "done", "cancelled"]


@pytest.fixture
def shed(talk):
    model = capable(
        item("I am painting the shed", "The user is painting the shed."),
        item("I keep bees", "The user keeps bees."),
    )
    memory = talk(said("I am painting the shed. I keep bees."), model)
    return memory, next(iter(memory.list(user_id="ana", kinds=["fact"])))


@pytest.mark.conformance
@pytest.mark.parametrize("reason", REASONS)
def test_it_is_closed_and_named_so_and_nothing_is_erased(shed, reason):
    memory, fact = shed
    others = [record for record in everything(memory) if record.id != fact.id]
    ended = memory.end(fact.id, user_id="ana", reason=reason)
    assert (ended.id, ended.text, ended.reason) == (fact.id, fact.text, reason)
    assert held(memory) == ["The user keeps bees."]
    assert fact.text in held(memory, as_of="2026-04-01")
    assert [record for record in everything(memory) if record.id != fact.id] == others
    assert memory.history(fact.id, user_id="ana") == [ended]
    told = memory.explain(fact.id, user_id="ana")
    assert told.outcome == reason and f"{reason} on {datetime.now(UTC).date()}" in told.reason
    context = memory.recall("shed", user_id="ana").context
    assert f"the shed. [since {reason}] I keep bees." in context and fact.text not in context
    past = memory.recall("What did I use to do with the shed before?", user_id="ana").context
    assert f"{fact.text} [{reason}]" in past

    assert memory.undo(fact.id, user_id="ana").is_current()
    assert "[since" not in memory.recall("shed", user_id="ana").context
    assert memory.undo(fact.id, user_id="ana") == ended


def test_reading_the_talk_again_does_not_bring_it_back(shed):
    memory, fact = shed
    memory.end(fact.id, user_id="ana", reason="done")
    memory.reextract(user_id="ana")
    assert held(memory) == ["The user keeps bees."]


@pytest.mark.parametrize("how", [{"kind": "instruction"}, {"pinned": True}, {"kind": "foresight"}])
def test_the_briefing_has_it_only_as_history_until_it_is_reopened(memory, how):
    record = memory.remember("Lessons in French.", user_id="ana", **how)
    assert "French" in memory.briefing(user_id="ana")
    asyncio.run(memory.aend(record.id, user_id="ana"))
    applies, _, history = memory.briefing(user_id="ana").partition("# History")
    assert "French" not in applies and not memory.upcoming(user_id="ana")
    assert ("French. [ended]" in history) == ("French" in history) == (record.kind != "instruction")
    memory.undo(record.id, user_id="ana")
    briefing = memory.briefing(user_id="ana")
    assert "French" in briefing and "[ended]" not in briefing


def test_it_can_be_said_again(memory):
    first = memory.remember("Ana rows.", user_id="ana")
    memory.end(first.id, user_id="ana")
    assert memory.remember("Ana rows.", user_id="ana").id != first.id
    assert held(memory) == ["Ana rows."]


def test_what_cannot_be_ended_says_why(memory):
    (message,) = memory.add("I row.", user_id="ana")
    case = memory.add_case(["Book a boat"], user_id="ana")
    lisbon, faro = lives(memory, "Lisbon"), lives(memory, "Faro", "2026-01-01")
    with pytest.raises(InputError, match="ended, done, cancelled"):
        memory.end(faro.id, user_id="ana", reason="replaced")
    with pytest.raises(NotFoundError):
        memory.end(faro.id, user_id="bram")
    memory.end(faro.id, user_id="ana")
    before = everything(memory)
    for record, why in [
        (message, "A message cannot be ended"),
        (case, "A case follows from other records"),
        (lisbon, rf"already closed \(replaced on 2026-01-01\). {faro.id}"),
        (faro, r"already closed \(ended on"),
    ]:
        with pytest.raises(InputError, match=why):
            memory.end(record.id, user_id="ana")
    assert everything(memory) == before and held(memory) == []


@pytest.mark.conformance
def test_a_move_that_is_cancelled_before_its_day_leaves_the_old_home(memory):
    lives(memory, "Lisbon")
    porto, then = lives(memory, "Porto", f"{NEXT_YEAR}-06-01"), f"{NEXT_YEAR}-07-01"
    memory.end(porto.id, user_id="ana", reason="cancelled")
    assert homes(memory, then) == ["Lisbon"] and memory.upcoming(user_id="ana") == []
    memory.undo(porto.id, user_id="ana")
    assert (homes(memory), homes(memory, then)) == (["Lisbon"], ["Porto"])
    memory.undo(porto.id, user_id="ana")
    assert homes(memory, then) == ["Lisbon"]


def test_what_is_due_to_be_replaced_can_end_sooner(memory):
    lisbon = lives(memory, "Lisbon")
    lives(memory, "Porto", f"{NEXT_YEAR}-06-01")
    memory.end(lisbon.id, user_id="ana")
    assert homes(memory) == []
    memory.undo(lisbon.id, user_id="ana")
    assert (homes(memory), homes(memory, f"{NEXT_YEAR}-07-01")) == (["Lisbon"], ["Porto"])


def test_the_command(memory, cli):
    fact = memory.remember("Ana rows.", user_id="ana")
    assert json.loads(cli("end", fact.id, "--reason", "done", "--json").stdout)["reason"] == "done"
    assert "[done 20" in cli("history", fact.id).stdout
    assert "already closed" in cli("end", fact.id).stderr


def test_the_route(served):
    def end(**body):
        url = f"{served.url}/v1/end"
        return httpx.post(url, params={"user_id": served.user}, json=body, timeout=60)

    fact = served.memory.remember("Ana rows.", user_id=served.user)
    assert end(id=fact.id, reason="replaced").is_client_error
    assert end(id=fact.id, reason="cancelled").json()["reason"] == "cancelled"
    assert "already closed" in end(id=fact.id).text and end(id="none").status_code == 404
