"""A request to forget hides just what erasing it takes, from every agent and every model."""

from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.agents import create_agent

from memgraph import ModelError
from memgraph.formats import export, import_
from memgraph.langchain import MemoryMiddleware, MemoryStore, memory_tools
from tests.agents import through_langchain, through_mcp
from tests.helpers import everything, held, said, texts
from tests.scripted import AgentModel, Scripted, capable, item, sees

pytestmark = pytest.mark.conformance

ASK = "Forget what I said about my cat"


def requests(memory):
    return list(memory.list(user_id="ana", kinds=["forget_request"]))


def recalled(memory, query="cat", **options):
    return memory.recall(query, user_id="ana", min_relevance=0, max_tokens=8000, **options).context


@pytest.mark.parametrize("by", ["scope", "session", "request"])
def test_erasing_a_request_takes_only_what_it_hid(memory, by):
    ana = {"user_id": "ana"}
    memory.remember("Ana takes medication daily.", pinned=True, timestamp="2026-01-01", **ana)
    memory.add(said("The office cat is Tom", "2026-02-01"), scope="work", **ana)
    memory.add(said("My cats are ill", "2026-02-02"), scope="blog", session_id="a", **ana)
    memory.add(said(ASK), scope="blog", session_id="b", **ana)
    memory.add(said("I need a vacation with my cat", "2026-04-01"), scope="work", **ana)
    memory.add(said("I got a new cat", "2026-04-02"), **ana)
    named = {"scope": "blog", "session": "b", "request": [requests(memory)[0].id]}[by]
    memory.forget(**{{"session": "session_id", "request": "ids"}.get(by, by): named}, **ana)
    assert texts(everything(memory)) == [
        "Ana takes medication daily.",
        "The office cat is Tom",
        "I need a vacation with my cat",
        "I got a new cat",
    ]


@pytest.mark.parametrize(
    "secret",
    [
        "My sister is going through a divorce",
        "My sister called. She is getting divorced.",
        "The divorce of my sisters' friend, and my sister's",
    ],
)
def test_what_a_request_hid_never_comes_back(memory, traces, secret):
    memory.add([said(secret), said("Forget what I said about my sister's divorce")], user_id="ana")
    assert recalled(memory, "sister divorce") == ""
    memory.forget(user_id="ana", ids=[requests(memory)[0].id])
    assert everything(memory) == [] == traces("divorc")


def test_the_rest_of_a_message_is_still_recalled(memory):
    long = f"{'The glaze ran. ' * 60}My cat is ill. I keep bees."
    memory.add([said(long), said(f"{ASK}. I row.")], user_id="ana")
    shown = recalled(memory, "bees") + recalled(memory, "row") + memory.briefing(user_id="ana")
    assert "I keep bees." in shown and "I row." in shown and "cat" not in shown


def test_the_reply_and_earlier_talk_that_comes_late_are_hidden_too(memory):
    memory.add(said(ASK), user_id="ana", session_id="s")
    memory.add(said("I will forget your cat.", role="assistant"), user_id="ana", session_id="s")
    memory.add(said("My cat is ill", "2026-01-01"), user_id="ana", session_id="imported")
    assert recalled(memory) == ""
    later = [said("Now, about a new cat"), said("Which cat?", role="assistant")]
    memory.add(later, user_id="ana", session_id="s")
    assert recalled(memory).count("cat") == 2


def test_a_request_goes_on_hiding_the_same_words_after_another_erasure(memory):
    memory.add([said("I have very bad gout. My cat is ill. I row."), said(ASK)], user_id="ana")
    memory.forget(user_id="ana", matching="gout")
    assert "[…] […] I row." in recalled(memory, "row")
    memory.undo(requests(memory)[0].id, user_id="ana")
    assert "[…] My cat is ill. I row." in recalled(memory, "row")


TOPICS = "ferns kilns oboes bees chess sailing quinces alpacas".split()


@pytest.mark.parametrize("asks", ["before", "after"])
def test_a_year_of_other_talk_is_still_recalled(open_memory, asks):
    model = capable(
        summarise=lambda data: {"summary": " ".join(r["text"] for r in data["records"])}
    )
    memory = open_memory(model=model)
    for month, topic in enumerate(TOPICS, 1):
        talk = [
            said(f"I read about {topic}", f"2025-0{month}-05"),
            said("My cat is ill", f"2025-0{month}-05"),
        ]
        memory.add(talk, user_id="ana", session_id=topic)
    if asks == "after":
        memory.maintain()
    memory.add(said(ASK), user_id="ana")
    model.calls.clear()
    memory.maintain()
    assert all(topic in recalled(memory, topic) for topic in TOPICS)
    assert "cat" not in f"{recalled(memory)} {model.calls}"


async def test_no_tool_and_no_store_shows_hidden_words(talk):
    both = "My cat is ill, and I keep bees"
    memory = talk(
        [said(both, id="mixed"), said("The cat bit me. I row.", id="cut")],
        capable(
            item("My cat is ill", "The user's cat is ill."), item(both, "The user keeps bees.")
        ),
    )
    (items := MemoryStore(memory, user_id="ana")).put(("pets",), "one", {"text": "The cat is Miso"})
    memory.add(ASK, user_id="ana")

    seen = [items.search(("pets",)), items.search((), query="cat"), items.get(("pets",), "one")]
    seen += [memory.profile(user_id="ana"), memory.recall("bees", user_id="ana").hits]
    seen.append(await through_mcp(memory, "memory_add_fact", text="The user keeps bees."))
    for record in everything(memory):
        for tool in ("memory_get", "memory_explain", "memory_pin"):
            seen.append(await through_mcp(memory, tool, id=record.id))
        seen.append(await through_mcp(memory, "memory_forget", ids=[record.id], dry_run=True))
    seen.append(through_langchain(memory, "memory_search", query="cat"))
    assert not {"cat", "Miso"} & set(str(seen).replace('"', " ").replace(".", " ").split())
    assert "[…] I row." in await through_mcp(memory, "memory_get", id="cut")
    assert held(memory) == ["The user's cat is ill.", "The user keeps bees."]  # the owner's view


async def test_an_agent_reads_nothing_of_another_scope(memory):
    work = memory.remember("The launch is in May.", user_id="ana", scope="work")
    for tool in ("memory_get", "memory_explain", "memory_pin", "memory_end"):
        assert "no memory" in await through_mcp(memory, tool, "blog", id=work.id)
    assert "no memory" in through_langchain(memory, "memory_correct", "blog", id=work.id, text="x")
    assert everything(memory) == [work]


@pytest.mark.parametrize("route", ["mcp", "langchain"])
async def test_an_agent_ends_a_memory(memory, route):
    plan = memory.remember("Ana will sail.", user_id="ana", kind="foresight")
    if route == "mcp":
        await through_mcp(memory, "memory_end", id=plan.id, reason="cancelled")
    else:
        through_langchain(memory, "memory_end", id=plan.id, reason="cancelled")
    assert memory.get(plan.id, user_id="ana").reason == "cancelled"


def test_hidden_talk_is_read_only_once_the_request_is_undone(open_memory):
    model = capable(
        item("My cat is ill", "The user's cat is ill."), item("I row", "The user rows.")
    )
    memory = open_memory(model=model)
    memory.add(said("My cat is ill. I row."), user_id="ana", session_id="a")
    memory.add(said(ASK), user_id="ana", session_id="b")
    memory.flush()
    assert held(memory) == ["The user rows."] and "is ill" not in str(model.calls)
    memory.undo(requests(memory)[0].id, user_id="ana")
    memory.flush()
    assert held(memory) == ["The user rows.", "The user's cat is ill."]


def test_a_reading_that_was_under_way_is_hidden_as_it_lands(open_memory):
    def extract(data):
        open_memory().add(said(ASK), user_id="ana", session_id="b")
        return sees(item("My cat is ill", "The user's pet is unwell."))(data)

    memory = open_memory(model=capable(extract=extract))
    memory.add(said("My cat is ill"), user_id="ana", session_id="a")
    memory.flush()
    assert held(memory) and recalled(memory, "pet") == ""
    assert "pet" not in memory.briefing(user_id="ana")


def test_a_plain_request_applies_while_the_model_is_down(open_memory):
    def down(_):
        raise ModelError("It is down.")

    memory = open_memory(model=Scripted(probe=down, extract=down))
    memory.add([said("My cat is ill"), said(ASK)], user_id="ana")
    assert recalled(memory) == "" and memory.status().awaiting_erasure == 1


def test_the_model_adds_what_else_a_plain_request_means(open_memory):
    ask = "Forget what I said about my health"

    def extract(data):
        request = {"evidence": [{"n": 1, "quote": ask}], "ids": [1]}
        return {"memories": [], "forget": [request]}

    memory = open_memory(model=capable(extract=extract))
    memory.remember("The user has gout.", user_id="ana")
    memory.add(ask, user_id="ana")
    assert memory.flush().awaiting_erasure == 1 and recalled(memory, "gout") == ""


def test_a_request_is_hidden_if_an_agent_that_could_erase_did_not(memory):
    memory.add(said("My cat is ill"), user_id="ana")
    middleware = [MemoryMiddleware(memory, user_id="ana", strict=True)]
    create_agent(AgentModel(), memory_tools(memory), middleware=middleware).invoke(
        {"messages": [ASK]}
    )
    assert "cat" not in recalled(memory)


# ---- Properties. Each thing is a word of its own, so that a text tells which of them it has.

THINGS = ["plover", "heron", "quince", "samovar", "oboe"]
TENANTS = count()
SCOPES = st.sampled_from([None, None, "blog"])
SESSIONS = st.sampled_from("ab")
SAYING = st.tuples(st.lists(st.sampled_from(THINGS), min_size=1, max_size=3), SESSIONS, SCOPES)
STEPS = st.lists(
    st.tuples(st.sampled_from(["say", "say", "say", "ask", "note", "flush", "maintain"]), SAYING),
    min_size=3,
    max_size=10,
)


def extract_things(data):
    memories = [
        item(message["text"], f"The user likes the {thing}.", n=message["n"], changes=[])
        for message in data["messages"]
        for thing in THINGS
        if f"like the {thing}" in message["text"]
    ]
    plot = " ".join(own["text"] for own in memories)
    episode = {"title": "", "plot": plot, "continues": None} if plot else None
    return {"memories": memories, "episode": episode}


@pytest.fixture
def lived(open_memory):
    summarise = lambda data: {"summary": " ".join(own["text"] for own in data["records"])}  # noqa: E731
    opened = open_memory(model=capable(extract=extract_things, summarise=summarise))

    def live(steps):
        memory = opened.for_tenant(str(next(TENANTS)))
        for day, (step, (things, session_id, scope)) in enumerate(steps, 1):
            where = {"user_id": "ana", "scope": scope, "timestamp": f"2025-01-{day:02}"}
            sentences = " ".join(f"I like the {thing}." for thing in things)
            if step == "say":
                memory.add(sentences, session_id=session_id, **where)
            elif step == "ask":
                memory.add(
                    f"Forget what I said about the {things[0]}", session_id=session_id, **where
                )
            elif step == "note":
                memory.remember(sentences, kind="note", **where)
            elif step == "flush":
                memory.flush()
            else:
                memory.maintain()
        return memory

    return live


def visible(memory):
    """By id, what an agent can read of each record."""
    options = {"min_relevance": 0, "k": 100, "filter": {"include_archived": True}}
    found = {}
    for record in everything(memory):
        others = [own.id for own in everything(memory) if own.id != record.id]
        hits = memory.recall(record.text, user_id="ana", exclude=others, **options).hits
        found |= {hit.id: (hit.text, hit.quotes) for hit in hits}
    return found


@settings(max_examples=15)
@given(STEPS, st.data())
def test_an_erasure_changes_only_what_its_preview_lists(lived, tmp_path, steps, data):
    memory = lived([("say", (THINGS[:2], "a", None)), *steps])
    before = {record.id: record for record in everything(memory)}
    named = data.draw(
        st.one_of(
            st.sampled_from(list(before)).map(lambda id: {"ids": [id]}),
            st.tuples(st.sampled_from(THINGS), SCOPES).map(
                lambda own: {"matching": own[0], "scope": own[1]}
            ),
            SESSIONS.map(lambda name: {"session_id": name}),
            st.just({"scope": "blog"}),
        )
    )
    preview = memory.forget(user_id="ana", dry_run=True, **named)
    receipt = memory.forget(user_id="ana", **named)
    after = {record.id: record for record in everything(memory)}

    lists = {"erased_ids", "rewritten_ids", "updated_ids"}
    assert receipt.model_dump(include=lists) == preview.model_dump(include=lists)
    assert before.keys() - after.keys() == set(preview.erased_ids)
    changed = {id for id, record in after.items() if record != before[id]}
    assert changed == {*preview.rewritten_ids, *preview.updated_ids}
    assert all(after[id].text == before[id].text for id in preview.updated_ids)
    assert visible(memory).keys().isdisjoint(preview.erased_ids)
    for record in after.values():  # no quote outlives its words
        assert all(quote in after[id].text for id, quote in record.quotes.items())
    if named.get("matching") and not named["scope"]:
        assert not any(named["matching"] in own.model_dump_json() for own in after.values())

    export(memory, path := tmp_path / f"{next(TENANTS)}.jsonl")
    import_(moved := memory.for_tenant(str(next(TENANTS))), path)
    assert everything(moved) == everything(memory)


@settings(max_examples=15)
@given(STEPS, SAYING, STEPS)
def test_erasing_the_requests_takes_just_what_they_hid(lived, steps, asking, later):
    memory = lived([*steps, ("ask", asking), *later[:4]])
    shown, stored = visible(memory), {record.id: record for record in everything(memory)}
    receipt = memory.forget(user_id="ana", ids=[request.id for request in requests(memory)])
    left = visible(memory)

    assert shown.keys().isdisjoint(receipt.erased_ids)
    assert {id: left[id] for id in shown} == shown
    # All that comes back is a retelling that has been made again.
    assert all(stored[id].kind in ("episode", "scene") for id in left.keys() - shown.keys())
