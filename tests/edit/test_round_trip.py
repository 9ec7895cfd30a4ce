"""Whatever a store holds can be exported, and is imported unchanged."""

import json
from datetime import datetime
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memgraph import InputError
from memgraph.core.kinds import KINDS
from memgraph.core.settings import MAX_DEPTH, MAX_METADATA, MAX_TEXT
from memgraph.formats import archived, export, import_, ingest, sync
from memgraph.langchain import MemoryStore
from tests.conftest import ROOT
from tests.core.test_redaction import KEY
from tests.helpers import everything, said, texts
from tests.scripted import Scripted, item, knows

pytestmark = pytest.mark.conformance

NUMBERS = count()
EVERY_KIND = max((ROOT / "tests" / "store" / "samples").glob("*/export.jsonl"))


def nested(levels, value=1):
    for _ in range(levels):
        value = {"in": value}
    return value


def contents(memory):
    return {user: everything(memory, user) for user in memory.users() if everything(memory, user)}


def items(memory):
    return [own.dict() for own in MemoryStore(memory, user_id="ana").search((), limit=99)]


def exported(memory, folder):
    export(memory, path := folder / f"{next(NUMBERS)}.jsonl")
    return path


def lines(path):
    """Tombstones come in no order."""
    found = path.read_bytes().splitlines()
    tombstones = {line for line in found if line.startswith(b'{"erased"')}
    return [line for line in found if line not in tombstones], tombstones


@pytest.fixture
def moved(tmp_path):
    """Imports a memory's export into an empty tenant, and checks that nothing differs."""

    def move(old, into=None):
        new, path = (into or old).for_tenant(f"new{next(NUMBERS)}"), exported(old, tmp_path)
        counts = import_(new, path)
        assert (counts.added, counts.withheld) == (counts.read, 0)
        assert contents(new) == contents(old) and items(new) == items(old)
        assert lines(exported(new, tmp_path)) == lines(path)
        assert import_(new, path).added == import_(old, path).added == 0
        return new

    return move


@pytest.mark.parametrize("secret", ["password=plover42\n", "redis://:a@db/ ", "senha: abc1 "])
def test_a_log_that_redaction_took_past_the_limit(open_memory, moved, secret):
    memory = open_memory(content_filter=lambda text, user_id: text)
    (log,) = memory.add((secret * 3000).ljust(MAX_TEXT, "."), user_id="ana")
    assert len(log.text) > 225_000
    moved(memory)


def test_metadata_that_repeats_have_merged_past_the_limit(memory, moved):
    for name in "abc":
        fact = memory.remember("Ana rows.", user_id="ana", metadata={name: "x " * 30_000})
    memory.add(said("Hello", metadata={"a": "x " * 30_000}), user_id="ana", metadata=nested(2))
    assert len(json.dumps(fact.metadata)) > 2 * MAX_METADATA
    moved(memory)


def test_the_deepest_json_that_each_call_takes(memory, moved):
    memory.add("Hello", user_id="ana", metadata=nested(MAX_DEPTH))
    for value in (1, 2):  # a repeat's metadata is kept further down
        memory.remember("Ana rows.", user_id="ana", metadata=nested(MAX_DEPTH, value))
    MemoryStore(memory, user_id="ana").put(("a",), "k", nested(MAX_DEPTH))
    moved(memory)


def test_a_text_is_not_redacted_by_the_store_that_it_comes_to(open_memory, moved):
    memory = open_memory(redact=set())
    memory.add(f"Write to ana@example.com with {KEY}", user_id="ana", metadata={"token": KEY})
    moved(memory, into=open_memory(redact={"secrets", "email"}))


def test_ids_and_paths_that_look_like_secrets_still_lead_to_their_records(memory, moved, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / f"{KEY}.md").write_text("The quince is pruned in February.")
    sync(memory, folder, user_id="ana", name="password=plover42")
    done = sync(moved(memory), folder, user_id="ana", name="password=plover42")
    assert (done.added, done.retired) == (0, 0)


def test_whatever_a_model_wrote(talk, moved):
    model = Scripted(extract=knows(item("I keep bees", "The user keeps\0 bees.")))
    memory = talk(said("I keep bees"), model)
    assert len(everything(memory)) == 2
    moved(memory)


@pytest.mark.parametrize("key", ["k", KEY, "password=plover42", "4111 1111 1111 1111"])
def test_store_items_that_look_like_secrets(memory, moved, key):
    value = {"password": "plover42", "card": 4111111111111111, key: [KEY]}
    MemoryStore(memory, user_id="ana").put(("vault", KEY), key, value)
    store = MemoryStore(moved(memory), user_id="ana")
    assert store.get(("vault", KEY), key).value == value
    assert [own.value for own in store.search(("vault", KEY), query="card")] == [value]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_of_two_items_under_one_key_the_later_holds(open_memory, tmp_path, order):
    both = [open_memory(tenant=name) for name in "ab"]
    for n, memory in enumerate(both):
        MemoryStore(memory).put(("a",), "k", {"n": n})
    source, target = (both[n] for n in order)
    import_(target, exported(source, tmp_path))
    assert MemoryStore(target).get(("a",), "k").value == {"n": 1}
    assert texts(target.list(user_id="langgraph-store")) == ["1"]


def test_details_that_this_release_does_not_declare_are_kept(memory, moved, tmp_path):
    path = tmp_path / "edited.jsonl"
    extra = {KEY: [[0, 4]]}
    text = EVERY_KIND.read_text("utf-8")
    path.write_text(text.replace('"phrases":', f'"x": {json.dumps(extra)}, "phrases":'), "utf-8")
    import_(memory, path)
    requests = [own for own in everything(moved(memory)) if own.kind == "forget_request"]
    assert requests and all(own.details["x"] == extra for own in requests)


def test_the_content_filter_still_has_its_say(memory, open_memory, tmp_path):
    memory.add(["My health is poor", "I met Ines"], user_id="ana")
    path = exported(memory, tmp_path)
    other = open_memory(
        tenant="other", content_filter=lambda text, _: None if "health" in text else f"{text}!"
    )
    assert (import_(other, path).withheld, import_(other, path).added) == (1, 0)
    assert texts(everything(other)) == ["I met Ines!"]


def test_another_programs_facts_are_new_input_and_so_are_redacted(memory, tmp_path):
    facts = {"results": [{"id": "1", "memory": f"Her key is {KEY}"}]}
    (path := tmp_path / "mem0.json").write_text(json.dumps(facts))
    assert [ingest(memory, path, user_id="ana").added for _ in range(2)] == [1, 0]
    assert texts(everything(memory)) == ["Her key is [redacted key]"]


@pytest.mark.parametrize(
    ("edit", "error"),
    [
        ({"text": "x" * (archived.LONGEST_TEXT + 1)}, "the limit is 10,000,000"),
        ({"metadata": nested(archived.DEEPEST)}, "limit of 128 levels"),
        ({"metadata": {"n": float("nan")}}, "NaN"),
        ({"text": "\ud800"}, "lone surrogate"),
        ({"id": "a\0"}, "id holds a NUL"),
        ({"id": "é" * 1001}, "2,000 bytes"),
        ({"id": "first"}, "comes twice"),
        ({"session_id": "s" * 5000}, "session_id is too long"),
        ({"timestamp": "2026-03-10T09:00"}, "timestamp needs a zone"),
        ({"details": {"key": [1]}}, "'key' must be a string"),
        ({"details": {"entities": [{}]}}, "needs a name"),
        ({"details": {"affirmed": ["Monday"]}}, "ISO times"),
        ({"pined": True}, "pined"),
        ({"text": 7}, "valid string"),
    ],
)
def test_a_record_that_no_store_held_is_named_and_nothing_is_stored(memory, tmp_path, edit, error):
    sound = {"kind": "fact", "text": "Hi", "user_id": "ana", "timestamp": "2026-03-10T09:00Z"}
    records = [sound | {"user_id": "bram"}, sound | {"id": "first"}, sound | edit]
    content = [{"memgraph": 2}, *({"record": own} for own in records), {"end": 3}]
    (path := tmp_path / "edited.jsonl").write_text("\n".join(map(json.dumps, content)))
    with pytest.raises(InputError, match=f"line 4: .*{error}"):
        import_(memory, path)
    assert memory.users() == []


ODD = [KEY, "password: ", "plover42", "[redacted key]", "\0", "\ud800", "\r\n", "\u2028", "\x1a"]
TEXTS = st.lists(st.sampled_from([*ODD, " ", "é\ufeff"]) | st.text(max_size=5), max_size=5).map(
    "".join
)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**70), 2**70)
    | st.floats(allow_nan=False, allow_infinity=False)
    | TEXTS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=4,
)
OBJECTS = st.one_of(
    st.dictionaries(TEXTS, VALUES, max_size=2),
    TEXTS.map(lambda text: nested(MAX_DEPTH, text)),
    st.sampled_from("ab").map(lambda name: {name: "x " * 17_000}),
)
TIMES = st.datetimes(
    datetime.fromisoformat("1000-01-02"),
    datetime.fromisoformat("2100-01-01"),
    timezones=st.timezones(),
)
STEPS = st.tuples(
    st.sampled_from(["add", "remember", "correct", "undo", "forget", "case", "put", "delete"]),
    st.sampled_from([name for name, kind in KINDS.items() if kind.explicit]),
    st.sampled_from([None, "blog", "kitchen"]),
    TEXTS,
    OBJECTS,
    TIMES,
)


def take(memory, step, kind, scope, text, data, when):
    ana, store = {"user_id": "ana"}, MemoryStore(memory, user_id="ana")
    told = ana | {"scope": scope, "metadata": data, "timestamp": when}
    of_the_kind = [own for own in everything(memory) if own.kind == kind and not own.from_file]
    current = [own for own in of_the_kind if not own.valid_until]
    closed = [own for own in of_the_kind if own.valid_until]
    if step == "add":
        memory.add(said(f"I row {text}", when, id="1"), session_id=scope, **told)
    elif step == "remember":
        memory.remember(f"Ana rows {text}", kind=kind, **told)
    elif step == "correct" and current:
        memory.correct(current[-1].id, f"Ana sails {text}", **ana)
    elif step == "undo" and closed:
        memory.undo(closed[-1].id, **ana)
    elif step == "forget" and current:
        memory.forget(ids=[current[0].id], **ana)
    elif step == "case":
        memory.add_case([f"Book {text}"], feedback=text, scope=scope, **ana)
    elif step == "put":
        store.put((scope or KEY,), text, data)
    elif step == "delete" and (found := store.search(())):
        store.delete(found[0].namespace, found[0].key)


@settings(max_examples=12)
@given(st.lists(STEPS, min_size=4, max_size=10))
def test_export_then_import_gives_the_same_store(memory, moved, steps):
    old = memory.for_tenant(f"old{next(NUMBERS)}")
    import_(old, EVERY_KIND)
    for step in steps:
        take(old, *step)
    moved(old)
