from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memgraph import InputError
from tests.helpers import held, said, texts
from tests.scripted import (
    always,
    capable,
    change,
    conflict_between,
    either_model,
    item,
    knows,
    weak,
)
from tests.write.statements import in_turn

USERS = count()


def triple(memory, subject, predicate, value, when="2026-01-01", user_id="ana", **options):
    text = f"{subject} {predicate.replace('_', ' ')} {value}"
    return memory.remember(
        text,
        user_id=user_id,
        subject=subject,
        predicate=predicate,
        object=value,
        timestamp=when,
        **options,
    )


@pytest.mark.conformance
@pytest.mark.parametrize(
    "repeat",
    [
        "ana keeps BEES in her garden!",
        "Ana also keeps bees in her garden",
    ],
)
@either_model
def test_a_duplicate_adds_evidence_without_a_model_call(open_memory, repeat, scripted):
    memory = open_memory(model=(model := scripted()))
    first, second = in_turn(memory, "Ana keeps bees in her garden", repeat)
    assert second.id == first.id and len(second.sources) == 2
    assert len(held(memory)) == 1 and model.calls == []


@pytest.mark.parametrize(
    "pair",
    [
        ("Ana likes cats", "Ana likes cars"),
        ("Ana owes Bram money", "Bram owes Ana money"),
        ("The invoice total is 1000000 euros", "The invoice total is 10000000 euros"),
        ("Daniela lives near the harbour", "Daniel lives near the harbour"),
        ("Ana takes the pill before lunch", "Ana takes the pill after lunch"),
        ("Ana programs in C++", "Ana programs in C#"),
        ("Ana works at Acme", "Ana worked at Acme"),
        ("Moro no Porto", "Moro Porto"),
        ("Ana was a teacher", "Ana is a teacher"),
        ("Ana loves the desert in winter", "Ana loves the dessert in winter"),
        ("Ana has a dog at her house", "Ana has dogs at her house"),
        ("The offset is -5", "The offset is 5"),
    ],
)
def test_near_identical_text_can_mean_something_else(memory, pair):
    in_turn(memory, *pair)
    assert held(memory) == list(pair)


@pytest.mark.parametrize(
    "pair",
    [
        ("Pierre's contract was renewed", "Pierre's contract was not renewed"),
        ("Ana doesn't eat fish", "Ana eats fish"),
        ("O contrato foi renovado", "O contrato não foi renovado"),
    ],
)
def test_a_plain_denial_is_a_contradiction(memory, pair):
    in_turn(memory, *pair)
    assert held(memory) == [pair[1]]


@pytest.mark.parametrize(
    "pair",
    [
        ("I love olives", "I can't stand olives"),
        ("Ana's favourite colour is blue", "Ana's favourite colour is green"),
        ("Ana lives in Leeds", "Ana moved to Bristol"),
        ("Davi fuma cigarro", "Davi parou de fumar"),
    ],
)
@either_model
def test_a_contradiction_leaves_the_old_as_history(open_memory, pair, scripted):
    memory = open_memory(model=scripted(judge=always("conflict")))
    old, new = in_turn(memory, *pair)
    assert held(memory) == [pair[1]] and held(memory, as_of="2026-01-15") == [pair[0]]
    closed, _ = memory.history(new.id, user_id="ana")
    assert (closed.id, closed.valid_until, closed.reason) == (old.id, new.timestamp, "contradicted")


@pytest.mark.conformance
@either_model
def test_a_decision_can_be_undone(open_memory, scripted):
    memory = open_memory(model=scripted(judge=always("conflict")))
    old, new = in_turn(memory, "Ana's office is in Leeds", "Ana's office is in York")
    assert memory.undo(old.id, user_id="ana").details["undone"][0]["superseded_by"] == new.id
    assert set(texts(memory.recall("office", user_id="ana"))) == {old.text, new.text}
    assert memory.undo(old.id, user_id="ana").superseded_by == new.id


@either_model
def test_a_paraphrase_that_the_model_merges_keeps_its_wording(open_memory, scripted):
    memory = open_memory(model=scripted(judge=always("same")))
    first, second = in_turn(memory, "Ana is a physician", "Ana is a doctor")
    assert second.id == first.id and held(memory) == [first.text]
    assert [r.reason for r in memory.history(first.id, user_id="ana")] == [None, "duplicate"]


@settings(max_examples=15)
@given(
    st.lists(st.sampled_from(["Brindle", "Quoll", "Acme"]), min_size=2, max_size=6).flatmap(
        lambda jobs: st.permutations(list(enumerate(jobs, 1)))
    )
)
def test_the_latest_by_the_time_it_was_true_wins_in_any_order(memory, jobs):
    user = f"u{next(USERS)}"
    for month, employer in jobs:
        triple(memory, "Ana", "works_at", employer, f"2026-0{month}-01", user)
    for month, employer in jobs:
        assert [r.object for r in memory.list(user_id=user, as_of=f"2026-0{month}-15")] == [
            employer
        ]
    assert [hit.object for hit in memory.recall("Where does Ana work?", user_id=user).hits] == [
        max(jobs)[1]
    ]


@pytest.mark.conformance
def test_only_single_valued_predicates_replace(open_memory):
    memory = open_memory(single_valued=["drives"])
    for month, value in enumerate(["Alpha", "Beta"], 1):
        for predicate in ("likes", "uses", "has_plan", "drives"):
            triple(memory, "Ana", predicate, value, f"2026-0{month}-01")
    triple(memory, "Bram", "has_plan", "Gamma", "2026-03-01")
    assert [text for text in held(memory) if "Alpha" in text] == [
        "Ana likes Alpha",
        "Ana uses Alpha",
    ]
    assert len(held(memory)) == 7 and len(memory.related("Alpha", user_id="ana", depth=1)) == 2


@pytest.mark.conformance
@pytest.mark.parametrize(
    ("policy", "cities"), [("keep_both", ["Leeds", "York"]), ("reject", ["Leeds"])]
)
def test_the_other_policies(memory, policy, cities):
    old = triple(memory, "Ana", "lives_in", "Leeds")
    new = triple(memory, "Ana", "lives_in", "York", "2026-02-01", on_conflict=policy)
    assert [r.object for r in memory.list(user_id="ana")] == cities
    assert new.reason == "rejected" or new.conflicts_with == [old.id]


@pytest.mark.conformance
def test_concurrent_writers_leave_one_truth(open_memory):
    writers = [open_memory(), open_memory()]
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda n: triple(writers[n % 2], "Ana", "lives_in", f"Town{n}", f"2026-01-{n:02}"),
                range(1, 13),
            )
        )
    assert held(writers[0]) == ["Ana lives in Town12"]


@pytest.mark.conformance
@either_model
def test_a_dropped_plan_leaves_one_truth_and_a_readable_history(talk, scripted):
    model = scripted(
        item("I plan to start the gym", "The user plans to start the gym.", "foresight"),
        item("been too busy to go", "The user has been too busy to go to the gym.", "state"),
        item(
            "forget it, I'm not going",
            "The user is not going to the gym.",
            changes=change("ends", "plans") + change("ends", "busy"),
        ),
        judge=lambda data: always("conflict" if "not going" in str(data) else "compatible")(data),
    )
    lines = ["I plan to start the gym", "been too busy to go", "forget it, I'm not going"]
    memory = talk([said(line, f"2026-03-0{1 + 3 * n}") for n, line in enumerate(lines)], model)
    (truth,) = memory.list(user_id="ana", kinds=["fact", "state", "foresight"], as_of="2026-03-08")
    assert [(r.kind, r.reason) for r in memory.history(truth.id, user_id="ana")] == [
        ("foresight", "contradicted"),
        ("state", "contradicted"),
        ("fact", None),
    ]


@pytest.mark.conformance
@either_model
def test_a_message_behind_a_stale_fact_is_marked(talk, scripted):
    quoll, brindle = (
        item(f"at {firm}", f"The user works at {firm}.", triple=["user", "works_at", firm])
        for firm in ("Quoll", "Brindle")
    )
    model = scripted(quoll, brindle | {"changes": change("replaces", "Quoll")})
    memory = talk(
        [said("I work at Quoll", "2026-06-01"), said("I work at Brindle", "2026-01-01")], model
    )
    found = memory.recall("Where do I work?", user_id="ana")
    assert "Quoll" in found.hits[0].text and "I work at Brindle [since changed]" in found.context
    earlier = memory.recall("Where do I work?", user_id="ana", as_of="2026-03-01").context
    assert "Brindle" in earlier and "Quoll" not in earlier and "changed" not in earlier


def test_an_event_repeats_only_on_its_own_day(memory):
    for day in ("2026-03-01", "2026-03-01T10:00", "2026-03-08"):
        memory.remember("Ana ran a race", user_id="ana", kind="event", timestamp=day)
    assert len(held(memory)) == 2


@pytest.mark.conformance
@either_model
def test_aliases_join_entities(talk, scripted):
    entities = [{"name": "Hermes Cloud", "type": "product", "aliases": ["Hermes", "my tool"]}]
    model = scripted(
        extract=knows(
            item(
                "Hermes Cloud",
                "Hermes Cloud has the Enterprise plan.",
                triple=["Hermes Cloud", "has_plan", "Enterprise"],
            ),
            entities=entities,
        ),
        judge=conflict_between("Ana works at Acme", "Aninha works at Quoll"),
    )
    memory = talk(said("Hermes Cloud, my tool Hermes, has the Enterprise plan"), model)
    triple(memory, "Ana", "works_at", "Acme")
    triple(memory, "Acme Inc.", "uses", "Hermes")
    assert (
        str(memory.related("Ana", user_id="ana", depth=3)[-1])
        == "Ana → works at → Acme → uses → Hermes → has plan → Enterprise"
    )
    assert memory.related("my tool", user_id="ana") == []

    triple(memory, "Aninha", "also_known_as", "Ana")
    triple(memory, "Aninha", "works_at", "Quoll", "2026-04-01")
    assert "Ana works at Acme" not in held(memory)


@pytest.mark.conformance
def test_a_correction_replaces_the_wording_and_its_edge(memory):
    wrong = triple(memory, "Ana", "lives_in", "Leds")
    right = memory.correct(wrong.id, "Ana lives in Leeds.", user_id="ana")
    assert held(memory) == held(memory, as_of="2026-01-02") == [right.text]
    assert list(map(str, memory.related("Ana", user_id="ana"))) == ["Ana → lives in → Leeds"]
    memory.undo(wrong.id, user_id="ana")
    assert held(memory) == [wrong.text]
    with pytest.raises(InputError, match="no memory"):
        memory.correct(wrong.id, "mine now", user_id="bram")


@pytest.mark.conformance
def test_the_profile_is_current_and_bounded(memory):
    triple(memory, "Ana", "lives_in", "Leeds")
    for _ in range(2):
        triple(memory, "Ana", "lives_in", "York", "2026-02-01")
    for n in range(40):
        memory.remember(f"Ana owns stamp {n}", user_id="ana")
    memory.remember("Ana has a cold", user_id="ana", kind="state")
    memory.remember("Ana had a fever", user_id="ana", kind="state", timestamp="2026-01-01", ttl=60)
    memory.remember("Ana will see Oslo", user_id="ana", kind="foresight", ttl=3600)
    profile = memory.profile(user_id="ana")
    assert len(profile.traits) == 30 and profile.traits[0].text == "Ana lives in York"
    assert texts(profile.states) == ["Ana has a cold"]
    assert texts(memory.upcoming(user_id="ana")) == ["Ana will see Oslo"]


@pytest.mark.conformance
@pytest.mark.parametrize(
    "question", ["Where did Ana work in March 2025?", "Where did Ana work before?"]
)
def test_a_question_about_the_past_sees_what_has_ended(memory, question):
    triple(memory, "Ana", "works_at", "Brindle", "2025-01-01")
    triple(memory, "Ana", "works_at", "Quoll", "2025-06-01")
    assert (
        "Ana works at Brindle [until 2025-06-01]" in memory.recall(question, user_id="ana").context
    )
    assert "Brindle" not in memory.recall("Where does Ana work?", user_id="ana").context


@either_model
def test_the_same_triple_with_another_detail_is_no_duplicate(open_memory, scripted):
    memory = open_memory(model=scripted(judge=always("conflict")))
    for dose in (10, 20):
        memory.remember(
            f"Ana takes {dose} mg of Lexapro",
            user_id="ana",
            subject="Ana",
            predicate="takes",
            object="Lexapro",
        )
    assert held(memory) == ["Ana takes 20 mg of Lexapro"]


@either_model
def test_a_judge_that_says_nothing_leaves_a_single_valued_predicate_to_code(open_memory, scripted):
    memory = open_memory(model=scripted(judge={"verdicts": []}))
    triple(memory, "Ana", "lives_in", "Leeds")
    triple(memory, "Ana", "lives_in", "York", "2026-02-01")
    assert held(memory) == ["Ana lives in York"]


@pytest.mark.parametrize(("scripted", "current"), [(capable, 1), (weak, 2)])
def test_only_a_capable_judge_is_believed_without_ground_in_the_words(
    open_memory, scripted, current
):
    memory = open_memory(model=scripted(judge=always("conflict")))
    in_turn(memory, "Ana is single", "Ana is married")
    assert len(held(memory)) == current
