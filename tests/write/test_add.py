import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from memgraph import InputError, Memory
from tests.helpers import said, texts


@pytest.mark.conformance
def test_takes_strings_dicts_tuples_and_langchain_messages(memory):
    memory.add("one", user_id="ana")
    call = {"name": "weather", "args": {"city": "Porto"}, "id": "c1"}
    memory.add(
        [
            said("two", name="Ana"),
            ("assistant", "three"),
            HumanMessage("four"),
            AIMessage("", tool_calls=[call]),
            ToolMessage("18 C", tool_call_id="c1", name="weather"),
        ],
        user_id="ana",
    )
    assert [(r.role, r.name, r.text) for r in memory.list(user_id="ana")] == [
        ("user", None, "one"),
        ("user", "Ana", "two"),
        ("assistant", None, "three"),
        ("user", None, "four"),
        ("assistant", None, 'weather({"city": "Porto"})'),
        ("tool", "weather", "18 C"),
    ]


def test_the_text_of_block_content_is_stored(memory):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    memory.add(
        [said([{"type": "text", "text": "my new kite"}, image]), said([image])], user_id="ana"
    )
    assert texts(memory.list(user_id="ana")) == ["my new kite"]


@pytest.mark.parametrize(
    "timestamp",
    [
        "2026-03-10T09:00",
        "2026-03-10 10:00:00+01:00",
        1773133200,
        "1773133200.0",
        "2026/03/10 09:00",
        "Tue, 10 Mar 2026 09:00:00 GMT",
        datetime(2026, 3, 10, 9, tzinfo=UTC),
    ],
)
def test_times_are_aware_whatever_their_form(memory, timestamp):
    (record,) = memory.add(said("hi", timestamp), user_id="ana")
    assert memory.get(record.id, user_id="ana").timestamp == datetime(2026, 3, 10, 9, tzinfo=UTC)


@pytest.mark.conformance
def test_a_time_without_a_zone_is_read_in_the_configured_one(open_memory):
    memory = open_memory(timezone="America/Recife")
    memory.add(said("I sold the piano yesterday", "2026-03-10T23:30"), user_id="ana")
    (record,) = memory.list(user_id="ana")
    assert record.timestamp.utcoffset() == timedelta(hours=-3)
    assert "yesterday = 2026-03-09" in memory.recall("piano", user_id="ana").context


@pytest.mark.conformance
def test_an_identified_message_is_stored_once(memory):
    first = memory.add(HumanMessage("hello", id="m1"), user_id="ana")
    assert memory.add([HumanMessage("hello", id="m1")] * 2, user_id="ana") == first * 2
    assert list(memory.list(user_id="ana")) == first


@pytest.mark.conformance
def test_a_reused_id_loses_no_words(memory):
    for _ in range(2):
        memory.add(said("from monday", id="1"), user_id="ana", session_id="mon")
        memory.add(said("from tuesday", id="1"), user_id="ana", session_id="tue")
    assert texts(memory.list(user_id="ana")) == ["from monday", "from tuesday"]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (said("x", role="wizard"), "Unknown role 'wizard'"),
        ({"content": "x"}, "No role"),
        ({"role": "user", "text": "x"}, "No 'content'"),
        (said("x", "next tuesday"), "Unreadable timestamp"),
        (said("x", "03/04/2026 09:00"), "Ambiguous timestamp"),
        (said("x", "March 2026"), "Unreadable timestamp"),
        (said("x", 1773133200000), "epoch seconds"),
        (said("x", float("nan")), "Unreadable timestamp"),
        (said("x" * 200_001), "too long"),
        (said(7), "content must be text"),
        (said("x", metadata={"a": object()}), "JSON"),
        (None, "Expected a string"),
    ],
)
def test_one_bad_message_refuses_the_whole_call(memory, bad, cause):
    with pytest.raises(InputError, match=f"Message 2: .*{cause}"):
        memory.add([said("fine"), bad], user_id="ana")
    assert list(memory.list(user_id="ana")) == []
    assert memory.status().pending == 0


@pytest.mark.parametrize("user_id", ["", "  ", None, "a\0b", "x" * 300])
def test_a_bad_user_id_is_refused(memory, user_id):
    for call in (memory.add, memory.recall, memory.remember, memory.get, memory.related):
        with pytest.raises(InputError, match="user_id"):
            call("hello", user_id=user_id)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kind": "rumour"}, "Choose from"),
        ({"category": "misc"}, "category"),
        ({"subject": "Ana", "predicate": "likes"}, "triple"),
        ({"ttl": -1}, "ttl"),
    ],
)
def test_remember_refuses_bad_options(memory, options, cause):
    with pytest.raises(InputError, match=cause):
        memory.remember("Ana likes tea", user_id="ana", **options)


@pytest.mark.conformance
def test_an_expired_memory_is_kept_but_not_current(memory):
    cold = memory.remember(
        "Ana has a cold", user_id="ana", kind="state", timestamp="2026-01-01", ttl=timedelta(days=7)
    )
    assert list(memory.list(user_id="ana")) == []
    assert memory.recall("cold", user_id="ana").hits == []
    assert texts(memory.recall("cold", user_id="ana", as_of="2026-01-03")) == [cold.text]
    assert memory.get(cold.id, user_id="ana") == cold


@pytest.mark.conformance
def test_list_pages_through_everything(memory):
    memory.add([f"note {n}" for n in range(1203)], user_id="ana")
    assert texts(memory.list(user_id="ana")) == [f"note {n}" for n in range(1203)]


@pytest.mark.conformance
@given(
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1).filter(
        str.strip
    )
)
def test_any_text_comes_back_word_for_word(memory, text):
    (record,) = memory.add(said(text, metadata={"copy": text}), user_id="ana")
    stored = memory.get(record.id, user_id="ana")
    assert (stored.text, stored.metadata) == (text, {"copy": text})


@pytest.mark.conformance
def test_the_async_twins(store):
    async def use():
        async with Memory(store) as memory:
            await asyncio.gather(
                *(memory.aadd(f"fact number {n}", user_id="ana") for n in range(5))
            )
            fact = await memory.aremember(
                "Ana rows", user_id="ana", subject="Ana", predicate="does", object="rowing"
            )
            assert (await memory.aflush()).failed == (await memory.astatus()).failed == 0
            assert await memory.aget(fact.id, user_id="ana") == fact
            assert len(await memory.alist(user_id="ana")) == 6
            assert len(await memory.arelated("Ana", user_id="ana")) == 1
            return await memory.arecall("rowing", user_id="ana", k=1)

    assert texts(asyncio.run(use())) == ["Ana rows"]


@pytest.mark.conformance
def test_a_new_users_first_writes_may_come_at_once(store):
    with Memory(store, background=False) as memory, ThreadPoolExecutor(5) as pool:
        for user in (f"user{n}" for n in range(150)):
            list(pool.map(partial(memory.add, user_id=user), ["a", "b", "c", "d", "e"]))
            assert sorted(record.text for record in memory.list(user_id=user)) == list("abcde")
