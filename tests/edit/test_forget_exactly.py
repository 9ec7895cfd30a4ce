"""An erasure takes all that was named, and nothing else."""

import json

import pytest

from memgraph import InputError
from memgraph.formats import export, import_
from memgraph.langchain import MemoryStore
from tests.agents import through_langchain, through_mcp
from tests.helpers import everything, held, said, texts
from tests.scripted import capable, item, sees

pytestmark = pytest.mark.conformance

DEBT = "I owe my cousin Davi 900 euros"
OWES = item(DEBT, "The user owes Davi 900 euros.", triple=["user", "owes", "Davi"])
COUSIN = item("my cousin Davi", "Davi is the user's cousin.", pinned=True)


def find(memory, words, kind="fact"):
    (record,) = (own for own in memory.list(user_id="ana", kinds=[kind]) if words in own.text)
    return record


def told(plot, *items):
    episode = {"title": "Talk", "plot": plot, "continues": None}
    return capable(extract=sees(*items, episode=episode))


@pytest.mark.parametrize(
    ("phrase", "goes", "stays"),
    [
        ("Ann", "Ann's here", "I cannot go on planning"),
        ("Lia", "Vi a LIA ontem", "Amo minha família"),
        ("кот", "Мой кот спит", "Это который час"),
        ("42", "Room 42, please", "Order 1042 came"),
        ("C++", "I write C++ daily", "I write C daily"),
        ("猫", "我有一只猫叫小白", "我有一只狗"),
        ("Rao", '{"log": "seen by\\nRao"}', "Karaoke tonight"),
        ("Dr. Rao", "I saw Dr. Rao", "Rao is a common name"),
        ("John Smith", "We met John\nSmith", "John met Smithers"),
    ],
)
def test_a_phrase_is_whole_words(memory, phrase, goes, stays):
    memory.add([goes, stays], user_id="ana")
    memory.remember(stays, user_id="ana")
    memory.forget(user_id="ana", matching=phrase)
    assert texts(everything(memory)) == [stays, stays]


@pytest.mark.parametrize("how", ["ids", "matching"])
def test_a_memory_that_shares_the_sentence_stays(talk, traces, how):
    memory = talk([said(f"{DEBT}. I row.")], told("The user owes Davi 900 euros.", OWES, COUSIN))
    named = {"ids": [find(memory, "owes").id]} if how == "ids" else {"matching": "900 euros"}
    preview = memory.forget(user_id="ana", dry_run=True, **named)
    receipt = memory.forget(user_id="ana", **named)

    assert (receipt.erased_ids, receipt.erased) == (preview.erased_ids, {"fact": 1})
    assert held(memory) == ["Davi is the user's cousin."] and find(memory, "cousin").pinned
    assert texts(memory.list(user_id="ana", kinds=["message"])) == ["[…] I row."]
    assert traces("euros") == []


def test_a_memory_loses_only_the_erased_words_of_its_quote(talk):
    both = "Noor has asthma, and Noor teaches chess"
    model = capable(item(both, "Noor teaches chess."), item(both, "Noor has asthma."))
    memory = talk([said(both)], model)
    memory.forget(user_id="ana", ids=[find(memory, "asthma").id])
    (quote,) = find(memory, "chess").quotes.values()
    assert "Noor teaches chess" in quote and "asthma" not in quote


def test_a_memory_that_says_the_phrase_in_other_words_goes(talk):
    model = capable(
        item("I have asthma", "The user's lungs are weak."), item("I row", "The user rows.")
    )
    memory = talk([said("I have asthma. I row.")], model)
    memory.forget(user_id="ana", matching="asthma")
    assert held(memory) == ["The user rows."]


def test_an_old_wording_goes_without_what_put_it_right(memory):
    wrong = memory.remember("Ana lives in Porto.", user_id="ana")
    memory.correct(wrong.id, "Ana lives in Olinda.", user_id="ana")
    memory.forget(user_id="ana", ids=[wrong.id])
    assert texts(everything(memory)) == ["Ana lives in Olinda."]


def test_a_retelling_goes_without_its_sources(talk):
    memory = talk([said(DEBT)], told("The user spoke of a debt.", OWES, COUSIN))
    retelling = find(memory, "debt", "episode")
    more = memory.forget(user_id="ana", ids=[retelling.id], with_sources=True, dry_run=True)
    assert more.erased == {"message": 1, "fact": 2, "episode": 1}
    memory.forget(user_id="ana", ids=[retelling.id])
    assert len(held(memory)) == 2 and find(memory, DEBT, "message")
    assert not memory.get(retelling.id, user_id="ana")


def test_what_a_summary_stood_for_leaves_the_archive(memory):
    memory.add(said("I repotted the fern", "2025-01-05"), user_id="ana")
    memory.maintain()
    day = next(own for own in everything(memory) if own.details.get("period") == "day")
    receipt = memory.forget(user_id="ana", ids=[day.id])
    assert set(receipt.erased) == {"summary"} and receipt.updated_ids == day.sources
    assert texts(memory.recall("fern", user_id="ana")) == ["I repotted the fern"]


def test_derived_texts_are_clean_and_other_talk_is_listed(talk):
    drug = item("I'm on warfarin", "The user is on warfarin.")
    asked = item("can I take ibuprofen", "The user asked about ibuprofen with warfarin.", "event")
    hobby = item("I sing in a choir", "The user sings in a choir.")
    memory = talk(
        [
            said("I'm on warfarin, can I take ibuprofen? I sing in a choir."),
            said("With a blood thinner, ibuprofen raises the risk of bleeding.", role="assistant"),
            said("Which glaze suits stoneware?"),
        ],
        told("The user, who takes an anticoagulant, sings.", drug, asked, hobby),
    )
    receipt = memory.forget(user_id="ana", ids=[find(memory, "is on").id])

    retellings = texts(memory.list(user_id="ana", kinds=["episode"]))
    assert retellings == ["The user sings in a choir. […]"]
    listed = {memory.get(id, user_id="ana").text for id in receipt.may_still_tell}
    assert listed >= {find(memory, "thinner", "message").text, find(memory, "asked", "event").text}
    assert not any("glaze" in text or text.endswith("choir. […]") for text in listed)


def test_a_long_retelling_is_made_of_whole_sentences(talk):
    facts = [
        f"The user keeps {n} extraordinarily long-haired alpacas in field {n}." for n in range(30)
    ]
    items = [item(f"keep {n} alpacas", text) for n, text in enumerate(facts)]
    message = " ".join(f"I keep {n} alpacas." for n in range(30))
    memory = talk([said(f"I have gout. {message}")], told("The user has gout.", *items))
    memory.forget(user_id="ana", matching="gout")
    sentences = find(memory, "alpacas", "episode").text.removesuffix(". […]").split(". ")
    assert 5 < len(sentences) < 30 and {f"{own}." for own in sentences} <= set(facts)


@pytest.mark.parametrize("output", ["search", "context", "mcp", "record"])
async def test_a_stored_copy_of_memorys_own_output_loses_it_too(
    memory, traces, output, tmp_path_factory
):
    fact = memory.remember("The user hides the key under the plover statue.", user_id="ana")
    memory.remember("The user has a key to the shed.", user_id="ana")
    copy = {
        "search": through_langchain(memory, "memory_search", query="key"),
        "context": memory.recall("key", user_id="ana").context,
        "mcp": await through_mcp(memory, "memory_search", query="key"),
        "record": fact.model_dump_json(indent=1),
    }[output]
    # Earlier releases stored such copies, and an export brings them along.
    memory.add(said("COPY", role="tool"), user_id="bram", session_id="later", scope="other")
    export(memory, path := tmp_path_factory.mktemp("exports") / "old.jsonl", user_id="bram")
    old = path.read_text("utf-8").replace('"COPY"', json.dumps(copy)).replace('"bram"', '"ana"')
    path.write_text(old, "utf-8")
    import_(memory, path)
    assert find(memory, "plover", "message")
    memory.add("I saw a statue, and found a key.", user_id="ana")
    memory.forget(user_id="ana", ids=[fact.id])
    assert traces("plover") == [] and find(memory, "I saw a statue", "message")
    assert output in ("mcp", "record") or find(memory, "shed", "message")


@pytest.mark.parametrize("route", ["mcp", "langchain"])
async def test_an_agent_erases_only_in_its_scope(memory, route):
    async def forget(**arguments):
        if route == "mcp":
            return await through_mcp(memory, "memory_forget", "blog", **arguments)
        return through_langchain(memory, "memory_forget", "blog", **arguments)

    blog, work, anywhere = (
        memory.remember(f"The cat is in {scope}.", user_id="ana", scope=scope)
        for scope in ("blog", "work", None)
    )
    await forget(ids=[], matching="cat")
    assert "no memory" in await forget(ids=[work.id], confirm=True)
    assert "Nothing was erased" in await forget(ids=[anywhere.id])
    assert [record.id for record in everything(memory)] == [work.id, anywhere.id]
    await forget(ids=[anywhere.id], confirm=True)
    assert everything(memory) == [work] and not memory.get(blog.id, user_id="ana")


def test_a_deleted_item_is_gone_with_its_earlier_versions(memory, traces):
    items = MemoryStore(memory)
    for word in ("plover", "heron"):
        items.put(("gate",), "word", {"word": word})
    items.put(("gate",), "colour", {"colour": "teal"})
    items.delete(("gate",), "word")
    items.delete(("gate",), "unknown")
    assert traces("plover") == traces("heron") == []
    items.put(("gate",), "word", {"word": "heron"})
    assert [own.key for own in items.search(("gate",))] == ["colour", "word"]


def test_erasing_a_user_takes_the_items_that_are_theirs_alone(memory, traces):
    items = MemoryStore(memory)
    for user in ("ana", "bram"):
        memory.add("Hello", user_id=user)
    items.put(("memories", "ana"), "gate", {"word": "plover"})
    items.put(("memories", "bram"), "gate", {"word": "heron"})
    items.put(("shared", "ana", "bram"), "trip", {"to": "Sobral"})
    receipt = memory.forget(user_id="ana", everything=True)
    assert traces("plover") == [] and receipt.erased == {"message": 1, "note": 1}
    assert len(items.search(())) == 2 and len(receipt.left_behind["langgraph-store"]) == 1


def test_a_write_during_the_planning_is_kept_or_planned_for(open_memory, monkeypatch, traces):
    memory, other = open_memory(), open_memory()
    fact = memory.remember("The gate word is plover.", user_id="ana")
    erase, plans = memory._store.storage.erase, []

    def meanwhile(owner, plan):
        def planned(records):
            plans.append(len(records))
            if len(plans) == 1:  # these would wait for ever if the store were locked
                other.correct(fact.id, "The gate word is plover!?!, truly.", user_id="ana")
            other.add(f"I keep {len(plans)} bees", user_id="ana")
            return plan(records)

        return erase(owner, planned)

    monkeypatch.setattr(memory._store.storage, "erase", meanwhile)
    memory.forget(user_id="ana", matching="plover")
    assert traces("plover") == [] and len(plans) == 2
    assert texts(everything(memory)) == ["I keep 1 bees", "I keep 2 bees"]


def test_a_request_with_a_malformed_selection_is_not_imported(memory, tmp_path):
    hides = {"records": [], "stale": [], "spans": {"m": [[4]]}}
    record = {"kind": "forget_request", "text": "x", "user_id": "ana", "timestamp": 0}
    record["details"] = {"memories": [], "phrases": [], "hides": hides}
    lines = [{"memgraph": 3}, {"record": record}, {"end": 1}]
    (path := tmp_path / "edited.jsonl").write_text("\n".join(map(json.dumps, lines)))
    with pytest.raises(InputError, match="line 2: Each span"):
        import_(memory, path)
