"""Each user has their own day."""

import pytest

from memgraph import InputError
from memgraph.formats import export, import_
from tests.days import sent, tell, under
from tests.scripted import item, weak

ANA = {"user_id": "ana"}
BRAZIL = "America/Sao_Paulo"
LATE = "2026-06-02T01:15"  # in UTC; in Brazil it is 22:15 on the day before


def today(memory, user_id="ana"):
    return under("Today", memory.briefing(user_id=user_id))[2:12]


@pytest.mark.parametrize(
    ("setting", "zone", "timestamp"),
    [
        ("UTC", BRAZIL, None),
        ("Asia/Tokyo", BRAZIL, f"{LATE}Z"),
        ("UTC", None, "2026-06-01T22:15-03:00"),
        (BRAZIL, None, f"{LATE}Z"),
    ],
)
def test_tomorrow_said_late_in_brazil_is_the_users_own(open_memory, on, setting, zone, timestamp):
    bill = item("pagar a conta", "O usuário tem que pagar a conta.", "task", when="amanhã")
    memory = open_memory(model=weak(bill), timezone=setting)
    on(LATE)
    memory.set_timezone(zone, **ANA)
    tell(memory, "Tenho que pagar a conta amanhã", timestamp=timestamp)
    prompt = sent(memory, "Boa noite")
    assert "2026-06-01 Monday" in under("Today", prompt)
    assert "due 2026-06-02 Tuesday" in under("Coming up", prompt)
    on("2026-06-03T02:00")
    assert "Overdue" not in sent(memory, "Oi")


@pytest.mark.conformance
def test_a_zone_is_one_users_moves_no_stored_time_and_goes_with_them(memory, open_memory, on):
    on(LATE)
    (before,) = memory.add("I keep bees.", **ANA)
    assert memory.set_timezone(BRAZIL, **ANA) == BRAZIL
    assert (today(open_memory()), today(memory, "bram")) == ("2026-06-01", "2026-06-02")
    assert memory.get(before.id, **ANA).timestamp.isoformat() == before.timestamp.isoformat()
    memory.forget(everything=True, **ANA)
    assert today(memory) == "2026-06-02"

    memory.set_timezone(BRAZIL, **ANA)  # and if it is all that is known of them
    memory.forget(everything=True, **ANA)
    assert memory.users() == []


@pytest.mark.conformance
def test_older_talk_does_not_take_back_an_offset(memory, on):
    on(LATE)
    memory.add("I am in Recife.", timestamp="2026-06-01T20:00-03:00", **ANA)
    memory.add("I am in Osaka.", timestamp="2025-01-01T20:00+09:00", **ANA)
    assert today(memory) == "2026-06-01"


def test_an_export_has_the_zone(memory, on, tmp_path):
    on(LATE)
    memory.set_timezone(BRAZIL, **ANA)
    memory.remember("Water the ferns.", kind="task", repeats="FREQ=DAILY", **ANA)
    export(memory, tmp_path / "all.jsonl")
    assert import_(memory, tmp_path / "all.jsonl", user_id="bia").read == 1
    assert str(memory.upcoming(user_id="bia")[0].due) == today(memory, "bia") == "2026-06-01"


@pytest.mark.parametrize("zone", ["Brazil", "", "../x", 3])
def test_an_unknown_zone_is_refused(memory, zone):
    with pytest.raises(InputError, match="Unknown zone"):
        memory.set_timezone(zone, **ANA)


def test_the_default_is_the_machines_zone(cli):
    assert cli("set-timezone", "none", new_process=True, TZ=BRAZIL).stdout.strip() == BRAZIL
