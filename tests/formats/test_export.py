import json
import threading
from datetime import datetime

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memgraph import InputError, Memory
from memgraph.formats import export, import_
from tests.helpers import everything, held, said, texts
from tests.scripted import Scripted, item, knows

pytestmark = pytest.mark.conformance

CITIES = st.sampled_from(["Olinda", "Porto", "Chengdu"])
STEPS = st.tuples(
    st.sampled_from(["say", "tell", "state", "correct", "forget", "case", "maintain"]),
    st.sampled_from(["ana", "bram"]),
    CITIES,
    st.text(max_size=20),
    st.datetimes(datetime.fromisoformat("2020-01-01"), datetime.fromisoformat("2025-01-01")),
)


def awaiting_model(memory, user):
    return any(reason.startswith("extract") for reason in memory.status(user_id=user).reasons)


def contents(memory):
    return [
        (everything(memory, user), awaiting_model(memory, user))
        for user in memory.users()
        if everything(memory, user)
    ]


def lives(city):
    return item(f"live in {city}", f"The user lives in {city}.", triple=["user", "lives_in", city])


@pytest.mark.slow
@given(st.lists(STEPS, max_size=8))
def test_export_then_import_keeps_every_record_history_link_and_job(tmp_path_factory, steps):
    model = Scripted(
        extract=knows(*map(lives, ["Olinda", "Porto", "Chengdu"])),
        summarise={"summary": "They talked."},
    )
    path = tmp_path_factory.mktemp("export") / "all.jsonl"
    with Memory(":memory:", model=model, background=False) as old:
        for step, user, city, text, when in steps:
            facts = list(old.list(user_id=user, kinds=["fact"]))
            if step in ("say", "tell"):
                message = said(f"I live in {city}. {text}", when, session_id=city)
                old.add(message, user_id=user, metadata={"note": text, "none": None})
                if step == "tell":
                    old.flush()
            elif step == "state":
                old.remember(
                    f"In {city}",
                    user_id=user,
                    subject="user",
                    predicate="lives_in",
                    object=city,
                    timestamp=when,
                )
            elif step == "correct" and facts:
                old.correct(facts[0].id, f"Near {city}", user_id=user)
            elif step == "forget":
                old.forget(user_id=user, matching=city)
            elif step == "case":
                old.add_case([f"Book {city}"], user_id=user, outcome=True)
            elif step == "maintain":
                old.maintain()
        count, before = export(old, path), contents(old)
        graphs = {user: old.graph(user_id=user) for user in old.users()}
    with Memory(":memory:", background=False) as new:
        assert import_(new, path).added == count == sum(len(records) for records, _ in before)
        assert import_(new, path).added == 0
        assert contents(new) == before
        assert {user: new.graph(user_id=user) for user in graphs} == graphs


@pytest.fixture
def exported(talk, tmp_path):
    messages = [said("I live in Olinda", id="1"), said("<b>![x](y)\n# hi", id="2")]
    memory = talk(messages, Scripted(extract=knows(lives("Olinda"))))
    export(memory, path := tmp_path / "ana.jsonl", user_id="ana")
    return memory, path


def test_erasure_outlasts_an_old_export_and_travels_with_a_new_one(exported, open_memory, tmp_path):
    memory, path = exported
    memory.forget(user_id="ana", matching="Olinda")
    import_(memory, path)
    export(memory, tmp_path / "later.jsonl")
    import_(other := open_memory(tmp_path / "other.db"), tmp_path / "later.jsonl", user_id="bia")
    other.add(said("I live in Olinda", id="1"), user_id="bia")
    assert contents(other) and "Olinda" not in str(contents(memory) + contents(other))


@pytest.mark.parametrize(
    ("spoil", "error"),
    [
        (lambda text: text[: text.rindex('{"end"')], "incomplete"),
        (lambda text: text.replace('"memgraph": ', '"memgraph": 9'), "newer memgraph"),
        (lambda text: text.replace('"fact"', '"rumour"'), r"line \d: Unknown kind"),
        (lambda text: text.replace('"fact"', '"skill"'), "lacks the detail"),
        (lambda text: json.dumps(said("hi")), "`ingest`"),
    ],
)
def test_a_spoilt_export_stores_nothing(exported, open_memory, tmp_path, spoil, error):
    _, path = exported
    path.write_text(spoil(path.read_text()))
    with pytest.raises(InputError, match=error):
        import_(other := open_memory(tmp_path / "other.db"), path)
    assert other.users() == []


def test_an_id_that_is_taken_refuses_the_import_and_nothing_is_overwritten(exported):
    memory, path = exported
    memory.add(said("Other words", id="2"), user_id="bram")
    with pytest.raises(InputError, match="other words under the id '2'"):
        import_(memory, path, user_id="bram")
    with pytest.raises(InputError, match="exists already"):
        export(memory, path)
    assert texts(memory.list(user_id="bram")) == ["Other words"]


def test_markdown_and_graphml(exported, cli, tmp_path):
    assert cli("export", tmp_path / "md", "--format", "markdown", "-u", "ana").returncode == 0
    assert "## Facts\n\n- The user lives in Olinda." in (tmp_path / "md/MEMORY.md").read_text()
    log = (tmp_path / "md/memory/2026-03-10.md").read_text()
    assert r"- 09:00 user: &lt;b&gt;!\[x](y) # hi" in log
    export(exported[0], tmp_path / "g.graphml", user_id="ana", format="graphml")
    edges = nx.read_graphml(tmp_path / "g.graphml").edges(data="predicate")
    assert list(edges) == [("user", "Olinda", "lives_in")]


@pytest.mark.file
def test_a_backup_made_while_others_write_is_whole(exported, open_memory, tmp_path):
    memory, stop = exported[0], threading.Event()

    def write():
        while not stop.is_set():
            memory.add(["one", "two"], user_id="bram")

    (writer := threading.Thread(target=write)).start()
    for n in range(5):
        memory.backup(tmp_path / f"{n}.db")
    stop.set()
    writer.join()
    for copy in (open_memory(tmp_path / f"{n}.db") for n in range(5)):
        assert copy.check()["store"] is None and held(copy) == held(memory)
        assert len(list(copy.list(user_id="bram"))) % 2 == 0
