import json
from datetime import UTC, datetime, timedelta

import pytest

from memgraph import InputError
from tests.helpers import said, texts
from tests.scripted import Scripted, item, knows

pytestmark = pytest.mark.conformance


def ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def test_a_ttl_ends_a_message_or_an_edge(memory):
    memory.add(said("The door code is tulip", ago(2)), user_id="ana", ttl=timedelta(days=1))
    edge = memory.remember(
        "Ana uses Hermes", user_id="ana", subject="Ana", predicate="uses", object="Hermes"
    )
    assert "tulip" not in memory.recall("door code", user_id="ana").context
    memory.expire(edge.id, 1e-6, user_id="ana")
    assert memory.related("Ana", user_id="ana") == []
    memory.expire(edge.id, None, user_id="ana")
    assert len(memory.related("Ana", user_id="ana")) == 1


def test_recency_decays_by_kind_and_category(memory):
    for category in ("error", "preference", "knowledge", "timeline"):
        memory.remember(f"Kiln {category}", user_id="ana", category=category, timestamp=ago(900))
    recent = {
        hit.category: hit.why.get("recent", 0) for hit in memory.recall("kiln", user_id="ana").hits
    }
    assert recent["error"] == recent["preference"] == recent["knowledge"] > 10 * recent["timeline"]


def test_old_talk_is_summarised_then_archived_and_can_be_restored(memory, cli):
    talk = {"I repotted the fern": 100, "I painted the shed": 40, "I oiled the gate": 1}
    memory.add([said(text, ago(days)) for text, days in talk.items()], user_id="ana")
    planned = json.loads(cli("maintain", "--dry-run", "--json").stdout)
    assert texts(memory.list(user_id="ana")) == list(talk)

    done = memory.maintain()
    assert dict(done) | {"dry_run": True} == planned and done.summaries >= 2
    assert texts(memory.list(user_id="ana", kinds=["message"])) == list(talk)[1:]
    assert {h.kind for h in memory.recall("fern", user_id="ana", mode="keyword").hits} == {
        "summary"
    }
    assert "user: I repotted the fern" in cli("recall", "fern", "--include-archived").stdout
    oldest, *_ = memory.list(user_id="ana", kinds=["message"], filter={"include_archived": True})
    assert "It is archived" in memory.explain(oldest.id, user_id="ana").reason
    assert memory.maintain().summaries == 0

    assert memory.restore(user_id="ana") >= 1
    memory.maintain()
    assert texts(memory.list(user_id="ana", kinds=["message"])) == list(talk)


def test_summaries_roll_up_and_erasure_reaches_them_all(memory, traces):
    memory.add([said("I saw a plover", ago(900)), said("I built a kiln", ago(901))], user_id="ana")
    memory.maintain()
    assert {r.details["period"] for r in memory.list(user_id="ana")} == {"year"}
    memory.forget(user_id="ana", matching="plover")
    assert traces("plover") == []
    assert "kiln" in memory.recall("kiln", user_id="ana").context


def test_the_words_behind_a_lasting_fact_are_not_routine(talk):
    model = Scripted(
        extract=knows(item("allergic to kiwi", "The user is allergic to kiwi.")),
        summarise={"summary": "Talk of kiwi."},
    )
    memory = talk(
        [said("I am allergic to kiwi", ago(200)), said("It rained all day", ago(200))], model
    )
    memory.maintain()
    assert texts(memory.list(user_id="ana", kinds=["message"])) == ["I am allergic to kiwi"]


def test_a_policy_must_summarise_first(memory):
    with pytest.raises(InputError, match="archive_after_days"):
        memory.maintain(summarise_after_days=50, archive_after_days=10)


def test_what_expires_does_not_live_on_in_a_summary(memory):
    code, _ = memory.add(
        [said("The code is tulip", ago(40)), said("I hike", ago(40))], user_id="ana"
    )
    memory.maintain()
    memory.expire(code.id, 1e-6, user_id="ana")
    memory.maintain()
    assert texts(memory.list(user_id="ana")) == ["I hike", "user: I hike"]


def test_overlapping_runs_write_one_summary(open_memory):
    def summarise(_):
        open_memory().maintain()
        return {"summary": "I hike and I row."}

    memory = open_memory(model=Scripted(summarise=summarise))
    memory.add([said("I hike", ago(40)), said("I row", ago(40))], user_id="ana")
    memory.maintain()
    assert len(list(memory.list(user_id="ana", kinds=["summary"]))) == 1
