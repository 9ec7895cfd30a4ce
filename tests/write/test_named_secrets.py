"""A secret that gets past the rules is named by the model, and leaves all that is stored."""

import json

import pytest

from evals.quality import redaction
from memgraph.formats import export, import_
from memgraph.langchain import MemoryStore
from memgraph.store.sql import SqlStorage
from tests.helpers import eventually, everything, said, texts
from tests.scripted import capable, item, sees

pytestmark = pytest.mark.conformance

SECRET = "zq7plover42"
TOLD = f"To get into the router, type {SECRET} at the login page"
CLEAN = "To get into the router, type [redacted secret] at the login page"


def naming(*secrets, items=()):
    return capable(extract=sees(*items, secrets=list(secrets)))


def test_it_leaves_every_record_and_every_byte(open_memory, traces):
    fact = item(f"type {SECRET[:-2]}", f"The router takes {SECRET}.", triple=["r", "takes", SECRET])
    refused = item("never said at all", f"It is {SECRET}")
    memory = open_memory(model=naming(SECRET, items=[fact, refused]))
    memory.add(said(f"run -x{SECRET}", role="tool"), user_id="ana", session_id="other")
    memory.add(said(TOLD), user_id="ana", session_id="s", metadata={"hint": [SECRET]})
    memory.remember(f"Router: {SECRET}", user_id="ana", pinned=True)
    memory.add_case([f"Reset it with {SECRET}", said("Done", role="assistant")], user_id="ana")
    memory.for_turn([said("What about the router?")], user_id="ana", session_id="thread")
    assert traces(SECRET) and memory.flush().reasons == []

    assert not traces(SECRET[:-2])
    stored = texts(everything(memory))
    assert {CLEAN, "run -x[redacted secret]", "The router takes [redacted secret]."} <= set(stored)
    quotes = [quote for record in everything(memory) for quote in record.quotes.values()]
    assert quotes == ["type [redacted secret]"]
    assert CLEAN in memory.recall("router login page", user_id="ana").context


def test_it_costs_no_second_reading_and_spares_other_users(open_memory):
    memory = open_memory(model=(model := naming(SECRET)))
    memory.add(TOLD, user_id="ana")
    memory.flush()
    memory.flush()
    assert len(model.asked("extract")) == 1
    assert texts(memory.add(TOLD, user_id="bram")) == [TOLD]


def test_it_goes_in_the_background(open_memory):
    memory = open_memory(model=naming(SECRET), background=True, idle_seconds=0.01)
    memory.add(TOLD, user_id="ana")
    eventually(lambda: texts(memory.list(user_id="ana")) == [CLEAN])


@pytest.mark.parametrize("erased", [False, True])
def test_after_a_crash_a_process_with_no_model_finishes(open_memory, traces, monkeypatch, erased):
    def crash(storage, owner, plan):
        if erased:
            monkeypatch.setattr(storage._db, "scrub", list)
            erase(storage, owner, plan)
        raise OSError("the power is cut")

    erase, memory = SqlStorage.erase, open_memory(model=naming(SECRET))
    memory.add(TOLD, user_id="ana")
    monkeypatch.setattr(SqlStorage, "erase", crash)
    assert memory.flush().failed == 1
    monkeypatch.undo()
    assert open_memory().flush().reasons == [] and not traces(SECRET)


@pytest.mark.parametrize("with_ids", [False, True])
def test_a_history_that_is_sent_again_does_not_bring_it_back(open_memory, traces, with_ids):
    turns = [TOLD, "Noted, thank you", f"Was {SECRET} right?", "It was", "Now the printer"]
    history = [
        {
            "role": "assistant" if n % 2 else "user",
            "content": text,
            "id": (with_ids and str(n)) or None,
        }
        for n, text in enumerate(turns)
    ]
    memory = open_memory(model=naming(SECRET))
    for length in (2, 4, 5):
        memory.add(history[:length], user_id="ana", session_id="s")
        memory.flush()
    expected = [text.replace(SECRET, "[redacted secret]") for text in turns]
    assert sorted(texts(everything(memory))) == sorted(expected) and not traces(SECRET)


def test_exports_from_before_and_after_keep_it_out(open_memory, tmp_path):
    memory, other = open_memory(model=naming(SECRET)), open_memory(":memory:")
    memory.add(TOLD, user_id="ana")
    export(memory, tmp_path / "before")
    memory.flush()
    import_(memory, tmp_path / "before")
    export(memory, tmp_path / "after")
    import_(other, tmp_path / "after")
    assert texts(everything(memory)) == texts(other.add(TOLD, user_id="ana")) == [CLEAN]


@pytest.mark.parametrize(
    "wild",
    [
        "Lisbon",
        "the",
        "password",
        "I moved to Lisbon",
        "2026-03-10",
        "ana@example.org",
        "unsaid42!",
    ],
)
def test_a_wild_reply_erases_nothing(talk, wild):
    told = ["I moved to Lisbon on 2026-03-10", "Mail ana@example.org if the password is lost"]
    assert texts(everything(talk(told, naming(wild)))) == told


def test_an_ordinary_word_goes_only_where_it_is_a_password(talk):
    memory = talk(["I love the sunshine here", "My password is sunshine"], naming("sunshine"))
    assert texts(everything(memory)) == [
        "I love the sunshine here",
        "My password is [redacted secret]",
    ]


def test_what_was_asked_to_be_forgotten_stays_hidden(open_memory):
    memory = open_memory(model=naming(SECRET))
    memory.add(f"{TOLD}. My cousin Ines has diabetes. We like figs.", user_id="ana")
    memory.add("Forget that my cousin Ines has diabetes.", user_id="ana")
    memory.flush()
    context = memory.recall("router cousin figs", user_id="ana").context
    assert f"{CLEAN}." in context and "We like figs." in context and "betes" not in context


def test_an_exact_value_stays_and_so_does_all_if_secrets_are_not_redacted(open_memory, talk):
    assert texts(everything(talk(TOLD, naming(SECRET), path=":memory:", redact=set()))) == [TOLD]
    store = MemoryStore(open_memory(), user_id="ana")
    store.put(("router",), "k", {"text": SECRET})
    memory = talk(TOLD, naming(SECRET))
    assert store.get(("router",), "k").value == {"text": SECRET}
    assert SECRET not in memory.recall(f"router {SECRET}", user_id="ana").context


def test_the_evaluation_counts_what_is_gone_after_a_flush(tmp_path):
    given = {
        "secrets": [{"text": TOLD, "secret": SECRET}],
        "lookalikes": [{"text": "My password is outdated", "keep": "outdated"}],
    }
    (tmp_path / "cases").write_text(json.dumps(given))
    cases = redaction.cases_in(tmp_path / "cases")
    assert list(redaction.faults(cases, redaction.by_rules(cases))) == ["secrets 1"]
    assert not redaction.faults(cases, redaction.after_a_flush(cases, naming(SECRET)))
