"""Correcting a memory, and undoing that."""

from datetime import UTC, date, datetime, timedelta

import pytest

from memgraph import InputError
from tests.helpers import held, said, texts
from tests.scripted import capable, item, sees

NEXT_YEAR = datetime.now(UTC).year + 1


def lives(memory, city, since="2025-01-01", text=None):
    triple = {"subject": "Bo", "predicate": "lives_in", "object": city}
    text = text or f"Bo lives in {city}."
    return memory.remember(text, user_id="ana", timestamp=since, **triple)


def homes(memory, as_of=None):
    return [edge.object for edge in memory.graph(user_id="ana", as_of=as_of)]


@pytest.mark.conformance
def test_undoing_the_correction_of_a_replaced_fact_leaves_it_replaced(memory):
    lisbon, _ = lives(memory, "Lisbon"), lives(memory, "Faro", "2026-01-01")
    memory.correct(lisbon.id, "Bo lives in Porto.", user_id="ana")
    assert (homes(memory, "2025-06-01"), homes(memory)) == (["Porto"], ["Faro"])
    memory.undo(lisbon.id, user_id="ana")
    assert (homes(memory, "2025-06-01"), homes(memory)) == (["Lisbon"], ["Faro"])


@pytest.mark.conformance
def test_undoing_the_first_of_two_corrections_takes_back_both(memory):
    lisbon = lives(memory, "Lisbon")
    porto = memory.correct(lisbon.id, "Bo lives in Porto.", user_id="ana")
    memory.correct(porto.id, "Bo lives in Braga.", user_id="ana")
    memory.undo(lisbon.id, user_id="ana")
    assert held(memory) == ["Bo lives in Lisbon."]
    memory.undo(porto.id, user_id="ana")
    assert held(memory) == ["Bo lives in Porto."]


@pytest.mark.parametrize(
    ("old", "new", "city"),
    [
        ("Bo lives in Lisbon.", "Bo now lives in Porto.", "Porto"),
        ("Bo lives in Lisbon.", "Bo lives in Porto, not Lisbon.", "Porto"),
        ("Bo lives in Lisbon.", "Bo lives in Porto now", "Porto"),
        ("Bo lives in Lisbon.", "Bo actually lives in Rio de Janeiro!", "Rio de Janeiro"),
        ("Bo lives in Lisbon with a cat.", "Bo lives in Porto with a cat.", "Porto"),
        ("Bo mora em Lisbon.", "Bo agora mora em São Paulo, e não em Lisbon.", "São Paulo"),
        ("Bo住在Lisbon。", "Bo住在成都。", "成都"),
        ("Bo lives in Lisbon.", "Bo no longer lives in Lisbon.", None),
        ("Bo lives in Lisbon.", "Bo's sister lives in Lisbon.", None),
        ("Bo lives in Lisbon.", "Bo lives in Porto with Ana.", None),
        ("Bo lives in Lisbon.", "Bo works in Lisbon.", None),
    ],
)
def test_the_triple_follows_or_the_correction_says_that_it_could_not(
    memory, caplog, old, new, city
):
    right = memory.correct(lives(memory, "Lisbon", text=old).id, new, user_id="ana")
    assert homes(memory) == ([city] if city else [])
    assert right.details.get("not_carried") == (None if city else ["triple"])
    assert ("does not make its triple plain" in caplog.text) == (not city)


def test_the_caller_can_give_the_triple_and_the_time(memory):
    lives(memory, "Faro", "2024-01-01")
    lisbon = lives(memory, "Lisbon")
    triple = {"subject": "Bo", "predicate": "lives_in", "object": "Porto"}
    memory.correct(lisbon.id, "Porto is home.", user_id="ana", timestamp="2025-05-01", **triple)
    assert (homes(memory, "2025-03-01"), homes(memory)) == (["Faro"], ["Porto"])
    memory.undo(lisbon.id, user_id="ana")
    assert homes(memory, "2025-03-01") == homes(memory) == ["Lisbon"]
    for bad in ({"subject": "Bo"}, {"object": "x"}, {"when": "soon"}, {"timestamp": "2023-01-01"}):
        with pytest.raises(InputError):
            memory.correct(lisbon.id, "Bo lives in Porto.", user_id="ana", **bad)
    assert held(memory) == ["Bo lives in Lisbon."]


def test_the_same_wording_is_no_correction(memory):
    lisbon = lives(memory, "Lisbon")
    assert memory.correct(lisbon.id, lisbon.text, user_id="ana") == lisbon
    assert memory.history(lisbon.id, user_id="ana") == [lisbon]


@pytest.fixture
def planned(talk):
    day = {"first": f"{NEXT_YEAR}-03-10", "last": f"{NEXT_YEAR}-03-10"}
    plan = item(
        "dentist on 10 March", "The user sees the dentist on 10 March.", "foresight", days=day
    )
    episode = {
        "title": "Errands",
        "plot": "The user sees the dentist on 10 March, and has an oboe.",
    }
    model = capable(
        extract=sees(plan, item("I own an oboe", "The user owns an oboe."), episode=episode)
    )
    words = "I see the dentist on 10 March. I own an oboe."
    memory = talk(said(words, datetime.now(UTC) - timedelta(hours=1)), model)
    return memory, memory.upcoming(user_id="ana")[0]


@pytest.mark.parametrize(
    ("text", "when", "days"),
    [
        ("The user sees the dentist on 12 March.", None, "-03-12"),
        ("The user sees the dentist on 12 March, not 10 March.", None, "-03-12"),
        ("The user sees the orthodontist on 10 March.", None, "-03-10"),
        ("用户3月12日看牙医。", date(NEXT_YEAR, 3, 12), "-03-12"),
        ("The user is away from 3 to 17 August.", None, None),
        ("El usuario va al dentista el 12 de marzo.", None, None),
    ],
)
def test_a_plans_date_follows_its_correction(planned, text, when, days):
    memory, plan = planned
    right = memory.correct(plan.id, text, user_id="ana", when=when)
    assert [own.id for own in memory.upcoming(user_id="ana")] == [right.id]
    assert right.details.get("when") == (days and f"{NEXT_YEAR}{days}")
    assert right.details.get("not_carried") == (None if days else ["dates"])
    if days:
        assert right.expires_at.date() == date.fromisoformat(f"{NEXT_YEAR}{days}") + timedelta(1)


@pytest.mark.conformance
def test_an_episode_that_is_rebuilt_tells_the_corrected_wording(planned):
    memory, plan = planned
    memory.correct(plan.id, "The user sees the dentist on 12 March.", user_id="ana")
    (oboe,) = memory.list(user_id="ana", kinds=["fact"])
    memory.forget(user_id="ana", ids=[oboe.id])
    retold = texts(memory.list(user_id="ana", kinds=["episode", "scene"]))
    assert retold and all("12 March" in text and "10 March" not in text for text in retold)


@pytest.mark.conformance
def test_a_fact_that_is_dated_ahead_is_upcoming_and_not_current(memory):
    lives(memory, "Lisbon")
    porto = lives(memory, "Porto", f"{NEXT_YEAR}-06-01")
    assert held(memory) == ["Bo lives in Lisbon."] and homes(memory) == ["Lisbon"]
    assert [own.id for own in memory.upcoming(user_id="ana")] == [porto.id]
    context = memory.recall("Where does Bo live?", user_id="ana").context
    assert f"Porto. [not yet: from {NEXT_YEAR}-06-01]" in context and "Lisbon.\n" in context
    assert homes(memory, f"{NEXT_YEAR}-07-01") == ["Porto"]


DEBT, CAT = "Bo owes Davi 900 euros.", "Bo lives in Lisbon with a cat."


@pytest.mark.parametrize(
    ("old", "predicate", "object", "new", "right"),
    [
        (DEBT, "owes", "Davi", "Bo owes Davi 800 euros.", "Davi"),
        (DEBT, "owes", "Davi", "Bo owes Davi 800 dollars.", "Davi"),
        (DEBT, "owes", "Davi", "Bo owes Davi about 800 euros.", "Davi"),
        (DEBT, "owes", "Davi", "Bo owes Davi money.", "Davi"),
        (DEBT, "owes", "Davi", "Bo owes Davi.", "Davi"),
        (DEBT, "owes", "Davi", "Bo owes Bia 800 euros.", "Bia"),
        (DEBT, "owes", "Davi", "Bo owes Davi Reis 1,200 euros.", "Davi Reis"),
        (DEBT, "owes", "Davi", "Bo owes Davina 900 euros.", "Davina"),
        (DEBT, "owes", "Davi", "Bo owes Bia 800 dollars.", None),
        (DEBT, "owes", "Davi", "Bo owes Davi nothing.", None),
        (DEBT, "owes", "Davi", "Bo owes Davi's sister 900 euros.", None),
        (DEBT, "owes", "900 euros", "Bo owes Davi 800 euros.", "800 euros"),
        ("Bo owes Davi.", "owes", "Davi", "Bo owes Davi 800 euros.", "Davi"),
        ("Bo owes 900 euros to Davi.", "owes", "Davi", "Bo owes 80 euros to Davi.", "Davi"),
        ("Bo deve ao Davi 900 euros.", "owes", "Davi", "Bo deve ao Davi 800 euros.", "Davi"),
        ("Bo欠小明900欧元。", "owes", "小明", "Bo欠小明800欧元。", "小明"),
        ("Bo住在北京。", "lives_in", "北京", "Bo住在上海已经三年。", None),
        (CAT, "lives_in", "Lisbon", "Bo lives in Lisbon with a dog.", "Lisbon"),
        (CAT, "lives_in", "Lisbon", "Bo lives in Porto.", "Porto"),
        (CAT, "lives_in", "Lisbon", "Bo lives in Porto happily.", None),
        (CAT, "lives_in", "Lisbon", "Bo lives in St. Louis.", None),
        ("Bo works at Acme.", "works_at", "Acme", "Bo works at Marks and Spencer.", None),
        (
            "Bo works at Acme, Inc.",
            "works_at",
            "Acme, Inc.",
            "Bo still works at Acme, Inc.",
            "Acme, Inc.",
        ),
        ("Bo visits Davi.", "visits", "Davi", "Bo visits Bia Monday.", None),
        ("Bo plays chess badly.", "plays", "chess", "Bo plays go badly.", "go"),
        ("Bo drinks tea.", "drinks", "tea", "Bo drinks green tea.", "green tea"),
        ("Bo drinks tea.", "drinks", "tea", "Bo drinks coffee daily.", None),
        ("Davi is Bo's cousin.", "has_cousin", "Davi", "Bia is Bo's cousin.", "Bia"),
        ("Davi is Bo's cousin.", "has_cousin", "Davi", "Davi is Bo's brother.", None),
        ("Bo knows Bob.", "knows", "Bob", "Bo knows Rob.", "Rob"),
    ],
)
def test_a_correction_never_invents_an_object(memory, old, predicate, object, new, right):
    wrong = memory.remember(old, user_id="ana", subject="Bo", predicate=predicate, object=object)
    memory.correct(wrong.id, new, user_id="ana")
    assert [edge.object for edge in memory.graph(user_id="ana")] == ([right] if right else [])
