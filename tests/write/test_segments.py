import threading

import pytest

from tests.helpers import eventually, held, said
from tests.scripted import Scripted, item, knows, weak


def sizes(model):
    return [len(data["messages"]) for data in model.asked("extract")]


@pytest.mark.conformance
@pytest.mark.parametrize(
    "lines", [["hi!", "Hello! How are you?", "ok, thanks"], ["bom dia", "Oi!", "obrigada 🙂"]]
)
def test_small_talk_costs_no_call(talk, lines):
    memory = talk(
        [said(line, role=["user", "assistant"][n % 2]) for n, line in enumerate(lines)],
        model := Scripted(),
    )
    assert model.calls == [] and memory.status().totals == {"small_talk": 1}


def test_a_long_pause_ends_a_segment(talk):
    talk(
        [said("I keep bees"), said("They swarm in May"), said("I sold honey", "2026-03-10T15:00")],
        model := Scripted(),
    )
    assert sizes(model) == [2, 1]


@pytest.mark.conformance
@pytest.mark.parametrize(("window", "size"), [(None, 96), (200_000, 96), (4000, 24)])
def test_size_ends_a_segment_and_the_next_sees_what_came_before(talk, window, size):
    model = Scripted()
    model.profile = {"max_input_tokens": window}
    talk([said(f"Hive {n} gave good honey") for n in range(size + 6)], model)
    assert sizes(model) == [size, 6]
    assert model.asked("extract")[1]["earlier"][-1]["text"] == f"Hive {size - 1} gave good honey"


def test_a_weak_model_is_given_no_larger_segments_of_a_backlog(talk):
    talk([said(f"Hive {n} gave good honey") for n in range(30)], model := weak())
    assert sizes(model) == [24, 6]


def test_a_change_of_topic_ends_a_segment(talk):
    bees = [
        "I keep bees",
        "The hive swarmed",
        "The queen is marked",
        "I harvest honey in July",
        "Wasps raid the hives",
        "I need a new bee suit",
        "The wax makes candles",
    ]
    taxes = ["My tax return is overdue", "The accountant wants my invoices"]
    talk(list(map(said, bees + taxes)), model := Scripted())
    assert sizes(model) == [7, 2]


def test_a_huge_message_is_read_in_bounded_parts_and_tool_output_at_its_ends(talk):
    talk(
        [said("My diary goes on about the garden. " * 500), said("row, " * 30_000, role="tool")],
        model := Scripted(),
    )
    read = [m for data in model.asked("extract") for m in data["messages"]]
    assert (
        "".join(m["text"] for m in read if m["from"] == "user")
        == "My diary goes on about the garden. " * 500
    )
    assert len(model.calls) <= 4 and sum(m["from"] == "tool" for m in read) <= 1


@pytest.mark.conformance
def test_sessions_are_not_mixed(talk):
    talk(
        [
            said("I keep bees", session_id="a"),
            said("I row", session_id="b"),
            said("and goats", session_id="a"),
        ],
        model := Scripted(),
    )
    assert sizes(model) == [2, 1]


@pytest.mark.conformance
def test_the_worker_leaves_a_segment_open_until_it_is_idle(open_memory):
    model = Scripted(extract=knows(item("bees", "The user keeps bees.")))
    patient = open_memory(model=model, background=True)
    patient.add("I keep bees", user_id="ana")
    eventually(lambda: patient.status().pending == 1)
    assert model.calls == []
    patient.close()

    hasty = open_memory(model=model, background=True, idle_seconds=0.3)
    hasty.add("and goats", user_id="ana")
    eventually(lambda: held(hasty))
    assert sizes(model) == [2]


@pytest.mark.conformance
def test_extraction_waits_until_a_model_is_named(open_memory):
    memory = open_memory()
    memory.add("I keep bees", user_id="ana")
    assert memory.flush().pending == 1
    later = open_memory(
        model=Scripted(extract=knows(item("bees", "The user keeps bees."))), background=True
    )
    eventually(lambda: held(later) == ["The user keeps bees."])


@pytest.mark.conformance
def test_users_run_concurrently_within_the_limit_and_add_waits_for_none(open_memory):
    entered, release = [], threading.Event()

    def extract(data):
        entered.append(data)
        assert release.wait(30)
        return {"memories": []}

    memory = open_memory(
        model=Scripted(extract=extract), background=True, concurrency=2, idle_seconds=0
    )
    for user, session in ("a1", "a2", "b1", "c1"):
        memory.add(f"I am customer {user}{session}", user_id=user, session_id=session)
    eventually(lambda: len(entered) == 2)
    flushing = threading.Thread(target=memory.flush)
    flushing.start()
    memory.add("still writable", user_id="d")
    assert memory.recall("writable", user_id="d").hits
    assert len({data["messages"][0]["text"] for data in entered}) == len(entered) == 2
    release.set()
    flushing.join()
    assert memory.flush().pending == 0 and len(entered) == 5


@pytest.mark.slow
@pytest.mark.conformance
def test_a_job_outlasts_its_lease_and_runs_once(open_memory):
    def slow(data):
        threading.Event().wait(4)
        return knows(item("bees", "The user keeps bees."))(data)

    model = Scripted(extract=slow)
    first, second = (
        open_memory(model=model, background=True, lease_seconds=3, idle_seconds=0) for _ in "ab"
    )
    first.add("I keep bees", user_id="ana")
    assert second.flush().pending == 0
    assert len(model.calls) == 1 and len(held(first)) == 1


@pytest.mark.slow
def test_a_segment_costs_two_calls_of_bounded_size_however_much_is_remembered(open_memory):
    def extract(data):
        text = data["messages"][0]["text"]
        return {"memories": [item(text, text)], "episode": {"title": "Stamps", "plot": text}}

    memory = open_memory(model=(model := Scripted(extract=extract)))
    memory.add(
        [said(f"Ana collected stamp number {n}", session_id=f"s{n}") for n in range(60)],
        user_id="ana",
    )
    assert memory.flush().totals["calls"] == len(model.calls) <= 2 * 60
    assert len(held(memory)) == 60
    assert 0 < max(len(data["pairs"]) for data in model.asked("judge")) <= 16
