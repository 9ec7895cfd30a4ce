"""What becomes of the memories of an abandoned branch."""

import pytest

from memgraph import NotFoundError
from memgraph.formats import export, import_
from tests.helpers import everything, held, texts
from tests.scripted import capable, change, item, sees
from tests.shop import Order, entry, fills
from tests.write.test_branches import OURS, live, reply, turn, user, withdrawn
from tests.write.test_skills import skills, task

pytestmark = pytest.mark.conformance

START = [user("I live in Porto", "u1"), reply(id="a1")]
MOVED = [*START, user("I moved to Olinda. I am allergic to shrimp.", "u2"), reply(id="a2")]
EDITED = [*START, user("A dinner idea?", "u3"), reply(id="a3")]
PORTO, OLINDA = "The user lives in Porto.", "The user lives in Olinda."
SHRIMP, LIMA = "The user is allergic to shrimp.", "The user lives in Lima."
ITEMS = [
    item("I live in Porto", PORTO),
    item("I moved to Olinda", OLINDA, changes=change("replaces", "Porto")),
    item("I am allergic to shrimp", SHRIMP, pinned=True),
    item("I moved to Lima", LIMA, changes=change("replaces", "lives in")),
]


def go(memory, *threads):
    for thread in threads:
        turn(memory, thread)
        assert memory.flush().reasons == []
    return memory


def told(memory):
    """All that another thread is given."""
    question = "Where do I live, and am I allergic to shrimp? Olinda?"
    other = memory.for_turn(question, user_id="ana", session_id="s2")
    reads = [
        memory.recall(question, user_id="ana").context,
        memory.recall("Where did I live before?", user_id="ana").context,
        memory.recall("Where do I live?", user_id="ana", as_of="2100-01-01").context,
        memory.briefing(user_id="ana"),
        memory.profile(user_id="ana").model_dump_json(),
    ]
    return "\n".join([other.briefing, other.context, *reads])


def find(memory, text):
    return next(record for record in everything(memory) if record.text == text)


@pytest.fixture
def moved(open_memory):
    memory = go(open_memory(model=capable(*ITEMS)), START, MOVED)
    assert sorted(held(memory)) == [SHRIMP, OLINDA]
    return memory


def test_they_are_withdrawn_and_return_with_what_they_had_closed(moved):
    before = {own.id: own for own in everything(moved)}
    go(moved, EDITED)
    assert held(moved) == [PORTO] and "Porto" in told(moved)
    assert "Olinda" not in told(moved) and "shrimp" not in told(moved)
    go(moved, MOVED)
    assert [own for own in everything(moved) if own.id in before] == list(before.values())
    assert "shrimp" in moved.briefing(user_id="ana")


def test_an_agent_cannot_reach_them_by_id(moved):
    go(moved, EDITED)
    view = moved.for_agent(user_id="ana", scope=None)
    for id in ("u2", find(moved, SHRIMP).id):
        with pytest.raises(NotFoundError):
            view.get(id)
    assert "Olinda" not in view.explain(find(moved, PORTO).id).model_dump_json()


def test_what_was_also_said_elsewhere_stays(moved):
    moved.add("I am allergic to shrimp", user_id="ana", session_id="s2")
    moved.flush()
    assert sorted(held(go(moved, EDITED))) == [SHRIMP, PORTO]


def test_what_is_said_again_after_it_was_withdrawn_is_stored_again(moved):
    again = [*START, user("I am allergic to shrimp. A dinner idea?", "u4"), reply(id="a4")]
    assert sorted(held(go(moved, again))) == [SHRIMP, PORTO]
    assert sorted(held(go(moved, MOVED))) == [SHRIMP, OLINDA]


@pytest.mark.parametrize("when", ["before the edit", "after the edit"])
def test_a_later_change_in_another_thread_holds_on_both_branches(moved, when):
    go(moved, *[EDITED][: when == "after the edit"])
    moved.add("I moved to Lima", user_id="ana", session_id="s2")
    moved.flush()
    assert held(go(moved, EDITED)) == [LIMA]
    assert sorted(held(go(moved, MOVED))) == [SHRIMP, LIMA]


def test_talk_that_was_not_yet_read_is_read_only_if_it_returns(open_memory):
    memory = go(open_memory(model=capable(*ITEMS)), START)
    turn(memory, MOVED)
    assert held(go(memory, EDITED)) == [PORTO] and SHRIMP not in withdrawn(memory)
    assert sorted(held(go(memory, MOVED))) == [SHRIMP, OLINDA]


def test_an_edit_that_comes_while_the_model_reads(open_memory):
    def extract(data):
        if "Olinda" in str(data["messages"]) and not withdrawn(memory):
            memory.add(EDITED, **OURS)
        return sees(*ITEMS)(data)

    turn(go(memory := open_memory(model=capable(extract=extract)), START), MOVED)
    memory.flush()
    memory.flush()
    assert held(memory) == [PORTO]
    assert sorted(held(go(memory, MOVED))) == [SHRIMP, OLINDA]


def test_an_episode_falls_with_any_of_its_messages(open_memory):
    def extract(data):
        story = " ".join(message["text"] for message in data["messages"])
        return sees(*ITEMS, episode={"title": "Moving house", "plot": story})(data)

    memory = open_memory(model=capable(extract=extract))
    go(memory, MOVED)
    assert "Olinda" in str(texts(memory.list(user_id="ana", kinds=["episode"])))
    go(memory, EDITED)
    assert "Olinda" not in str(texts(memory.list(user_id="ana"))) + told(memory)
    assert held(memory) == [PORTO]
    go(memory, MOVED)
    assert "Olinda" in str(texts(memory.list(user_id="ana", kinds=["episode"])))
    assert "dinner" not in str(texts(memory.list(user_id="ana")))


def test_a_schemas_record_goes_back_to_its_earlier_version(open_memory):
    bought, shipped = "I bought a samovar, order 1042.", "Order 1042 has shipped."
    model = fills(
        entry(bought, number=1042, item="samovar"), entry(shipped, number=1042, status="shipped")
    )
    start = [user(bought, "u1"), reply(id="a1")]
    later = [*start, user(shipped, "u2"), reply(id="a2")]
    memory = go(open_memory(model=model, schemas=[Order]), start)
    for thread, status in ((later, "shipped"), (start + EDITED[2:], "placed"), (later, "shipped")):
        (order,) = go(memory, thread).list(user_id="ana", kinds="order")
        assert order.details["fields"]["status"] == status


def test_cases_go_with_their_turns_and_a_skill_with_its_cases(memory):
    thread = list(START)
    for n in range(3):
        steps = task(f"Email colleague {n} the report")
        thread += (steps := [own | {"id": f"t{n}-{m}"} for m, own in enumerate(steps)])
        memory.add(thread, **OURS)
        memory.add_case(steps, outcome="success", **OURS)
    memory.flush()
    assert len(skills(memory)) == 1
    turn(memory, EDITED)
    assert not list(memory.list(user_id="ana", kinds=["case", "skill"]))
    memory.add(thread, **OURS)
    memory.flush()
    assert len(skills(memory)) == 1 and len(list(memory.list(user_id="ana", kinds="case"))) == 3


def test_a_correction_is_the_callers_own_word_and_stays(moved):
    moved.correct(find(moved, OLINDA).id, recife := "The user lives in Recife.", user_id="ana")
    assert held(go(moved, EDITED)) == [recife]
    assert sorted(held(go(moved, MOVED))) == [SHRIMP, recife]


def test_what_held_again_and_was_corrected_meanwhile_is_closed_again(moved):
    go(moved, EDITED).correct(find(moved, PORTO).id, "The user lives in Gaia.", user_id="ana")
    assert sorted(held(go(moved, MOVED))) == [SHRIMP, OLINDA]


def test_an_export_keeps_the_way_back(moved, open_memory, tmp_path):
    export(go(moved, EDITED), path := tmp_path / "ana.jsonl", user_id="ana")
    import_(other := open_memory(tmp_path / "other.db", model=capable(*ITEMS)), path)
    other.flush()
    assert held(other) == [PORTO] and "shrimp" not in told(other)
    assert sorted(held(go(other, MOVED))) == [SHRIMP, OLINDA]


def test_explain_says_why(moved):
    go(moved, EDITED)
    for id in ("u2", find(moved, SHRIMP).id):
        why = moved.explain(id, user_id="ana")
        assert why.outcome == "withdrawn" and "another branch" in why.reason


def test_what_is_erased_while_it_is_withdrawn_does_not_return(moved, traces):
    go(moved, EDITED).forget(user_id="ana", matching="shrimp")
    assert not traces("shrimp")
    assert held(go(moved, MOVED)) == [OLINDA] and not traces("shrimp")
    assert "A dinner idea?" not in live(moved)


def test_undo_brings_back_a_memory_or_a_message_with_its_memories(moved):
    assert go(moved, EDITED).undo(find(moved, OLINDA).id, user_id="ana").text == OLINDA
    assert held(moved) == [OLINDA]
    assert moved.undo("u2", user_id="ana").id == "u2"
    assert sorted(held(go(moved, EDITED))) == [SHRIMP, OLINDA]


@pytest.mark.parametrize("upkeep", ["reextract", "maintain"])
def test_upkeep_neither_brings_them_back_nor_loses_them(moved, upkeep):
    getattr(go(moved, EDITED), upkeep)(user_id="ana")
    moved.flush()
    assert held(moved) == [PORTO]
    assert sorted(held(go(moved, MOVED))) == [SHRIMP, OLINDA]
