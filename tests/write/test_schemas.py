"""An application's own kinds of memory."""

import json
from datetime import date
from typing import ClassVar

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, create_model

from memgraph import InputError, MemgraphError, Memory
from memgraph.formats import export, import_
from tests.helpers import completion, everything, loopback, said, texts
from tests.scripted import change, item
from tests.shop import Order, SupportTicket, entry, fills

MARCH, APRIL, MAY = "2026-03-10T09:00", "2026-04-10T09:00", "2026-05-10T09:00"
BOUGHT = "I bought a samovar for 80 euros, order 1042."
SHIPPED = "I hear that order 1042 has shipped."
OTHER = "Order 2001 is a teapot, at 25 euros."
ENTRIES = [
    entry(BOUGHT, number="1042", item="samovar", total=80),
    entry(SHIPPED, number=1042, status="shipped", item=None),
    entry(OTHER, number=2001, item="teapot", total=25, due="2026-06-01"),
]
SAMOVAR = {"number": 1042, "item": "samovar", "status": "placed", "total": 80.0}


def orders(memory, **options):
    return [r.details["fields"] for r in memory.list(user_id="ana", kinds="order", **options)]


def tell(memory, *messages):
    """Each in a session of its own, read before the next arrives."""
    for message in messages:
        memory.add(message, user_id="ana", session_id=message["timestamp"])
        assert memory.flush().reasons == []
    return memory


@pytest.fixture
def shop(open_memory):
    memory = open_memory(model=fills(*ENTRIES), schemas=[Order])
    return tell(memory, said(BOUGHT, MARCH, id="bought"), said(SHIPPED, APRIL, id="shipped"))


@pytest.mark.conformance
def test_a_later_message_updates_the_record_with_its_key(shop):
    (order,) = shop.list(user_id="ana", kinds=["order"])
    assert order.details["fields"] == SAMOVAR | {"status": "shipped"}
    assert order.text == "Order (number: 1042; item: samovar; status: shipped; total: 80.0)"
    assert order.quotes == {"bought": BOUGHT[:-1], "shipped": SHIPPED[:-1]} and order.made_by
    assert orders(shop, as_of="2026-03-20") == [SAMOVAR]
    assert [r.reason for r in shop.history(order.id, user_id="ana")] == ["replaced", None]
    assert shop.explain("shipped", user_id="ana").outcome == "extracted"


def test_it_is_recalled_and_the_message_that_still_holds_is_not_marked(shop):
    found = shop.recall("Where is my samovar?", user_id="ana")
    assert "status: shipped" in found.context and "status: placed" not in found.context
    assert BOUGHT in found.context and "since changed" not in found.context
    assert {hit.kind for hit in shop.recall("samovar", user_id="ana", kinds="order").hits} == {
        "order"
    }


def test_a_message_whose_value_has_changed_is_marked(open_memory):
    swap = "Make order 1042 a kettle instead."
    memory = open_memory(
        model=fills(*ENTRIES, entry(swap, number=1042, item="kettle")), schemas=[Order]
    )
    tell(memory, said(BOUGHT, MARCH), said(swap, APRIL))
    assert "[since changed]" in memory.recall("samovar", user_id="ana").context


def test_the_model_is_told_the_schema_and_shown_the_record(open_memory, monkeypatch):
    requests, model = [], fills(*ENTRIES)

    def reply(request):
        requests.append(request)
        data = json.loads(request["messages"][-1]["content"])
        return completion(json.dumps(model.script["extract"](data)))

    with loopback(reply) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        monkeypatch.setenv("OPENAI_API_KEY", "x")
        memory = open_memory(model="openai:m", guards="structural", schemas=["tests.shop:Order"])
        tell(memory, said(BOUGHT, MARCH), said(SHIPPED, APRIL))
    prompt, *_, data = (message["content"] for message in requests[-1]["messages"])
    assert Order.__doc__ in prompt and "As printed on the invoice." in prompt
    assert "item: samovar" in json.loads(data)["known"][0]["text"]
    shape = requests[-1]["response_format"]["json_schema"]["schema"]
    kinds = shape["properties"]["records"]["anyOf"][0]["properties"]
    assert list(kinds) == ["order"]
    fields = kinds["order"]["items"]["properties"]["fields"]
    assert list(fields["properties"]) == list(Order.model_fields)
    assert orders(memory)[0]["status"] == "shipped"


UPDATES = [
    {"item": "samovar", "total": 80},
    {"item": "samovar", "status": "shipped"},
    {"item": "kettle", "due": "2026-09-01"},
    {"item": "kettle", "status": "delivered", "total": 60},
    {"item": "samovar", "total": 80},
]


@pytest.mark.slow
@settings(max_examples=15)
@given(st.lists(st.sampled_from(range(len(UPDATES))), min_size=2, unique=True))
def test_each_field_has_what_was_said_last_in_any_order_of_arrival(arrival):
    lines = [f"News number {n} about my order." for n in range(len(UPDATES))]
    model = fills(*(entry(line, number=7, **own) for line, own in zip(lines, UPDATES, strict=True)))
    expected = {"number": 7, "status": "placed"}
    for n in sorted(arrival):
        expected |= UPDATES[n]
    with Memory(":memory:", model=model, schemas=[Order], background=False) as memory:
        tell(memory, *(said(lines[n], f"2026-0{n + 1}-01") for n in arrival))
        assert orders(memory) == [expected]
        assert all(len(orders(memory, as_of=f"2026-0{n + 1}-02")) == 1 for n in arrival)


def test_a_repeat_adds_evidence_and_two_entries_in_one_reply_are_in_order(talk):
    again = "Yes, the samovar is order 1042."
    model = fills(*ENTRIES, entry(again, number=1042, item="samovar"))
    memory = talk([said(BOUGHT), said(SHIPPED), said(again)], model, schemas=[Order])
    (order,) = memory.list(user_id="ana", kinds="order")
    assert order.details["fields"]["status"] == "shipped" and len(order.sources) == 3
    assert len(orders(memory, include_ended=True)) == 2


def test_without_a_key_only_the_same_values_are_one_record(open_memory):
    lines = {"The app crashes.": "crash", "It crashed again.": "Crash", "I am locked out.": "login"}
    model = fills(*(entry(line, "support_ticket", topic=topic) for line, topic in lines.items()))
    memory = open_memory(model=model, schemas=[Order, SupportTicket])
    tell(memory, *map(said, lines, (MARCH, APRIL, MAY)))
    tickets = list(memory.list(user_id="ana", kinds="support_ticket"))
    assert texts(tickets) == ["Support ticket (topic: crash)", "Support ticket (topic: login)"]
    assert len(tickets[0].sources) == 2


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (entry(BOUGHT, number=1, item="urn", status="lost"), "its field status does not fit"),
        (entry(BOUGHT, number=1, item="urn", total=-3), "its field total does not fit"),
        (entry(BOUGHT, number=1), "its field item does not fit the schema (missing)"),
        (entry(BOUGHT, item="urn"), "it lacks its key field number"),
        (entry(BOUGHT, number=1, item="urn " * 900), "too long"),
        (("order", entry(BOUGHT)[1] | {"fields": "an urn"}), "it lacks its key field"),
    ],
)
def test_what_does_not_fit_is_refused_with_its_reason_and_costs_nothing_else(talk, bad, reason):
    memory = talk(said(BOUGHT, id="m"), fills(bad, *ENTRIES), schemas=[Order])
    (refusal,) = memory.explain("m", user_id="ana").refused
    assert reason in refusal.reason and orders(memory) == [SAMOVAR]


def test_entries_under_another_name_are_never_lost_in_silence(open_memory):
    for kind, failed in (("Order", 0), ("purchase", 1)):
        model = fills(entry(BOUGHT, kind, **SAMOVAR))
        memory = open_memory(model=model, schemas=[Order], tenant=kind)
        memory.add(BOUGHT, user_id="ana")
        assert memory.flush().failed == failed and orders(memory) == ([] if failed else [SAMOVAR])


def test_a_weak_model_cannot_make_up_a_key(talk):
    model = fills(entry(BOUGHT, number=9, item="samovar"), *ENTRIES)
    assert orders(talk(said(BOUGHT), model, schemas=[Order], guards="strict")) == [SAMOVAR]


def test_no_sentence_closes_a_record(open_memory):
    news = item("My samovar came", "The samovar came.", changes=change("ends", "Order"))
    memory = open_memory(model=fills(*ENTRIES, items=[news]), schemas=[Order])
    assert orders(tell(memory, said(BOUGHT, MARCH), said("My samovar came", APRIL))) == [SAMOVAR]


@pytest.mark.parametrize("trusted", [[], ["tracking"]])
def test_only_a_trusted_tool_updates_the_users_record(open_memory, trusted):
    memory = open_memory(model=fills(*ENTRIES), schemas=[Order], trusted_tools=trusted)
    tell(memory, said(BOUGHT, MARCH))
    memory.add(
        [said("Any news of it?", APRIL), said(SHIPPED, APRIL, "tool", name="tracking")],
        user_id="ana",
    )
    memory.flush()
    current = [
        (r.details["fields"]["status"], r.claimed_by)
        for r in memory.list(user_id="ana", kinds="order")
    ]
    assert current == ([("shipped", None)] if trusted else [("placed", None), ("shipped", "tool")])


@pytest.mark.parametrize(
    ("wanted", "numbers"),
    [
        ({"status": "shipped"}, [1042]),
        ({"total": {"$lt": 50}}, [2001]),
        ({"number": {"$in": [1042, 2001]}, "item": {"$ne": "teapot"}}, [1042]),
        ({"due": {"$gte": date(2026, 5, 1)}}, [2001]),
        ({"status": {"$ne": "delivered"}}, [1042, 2001]),
    ],
)
def test_filters_by_field(shop, wanted, numbers):
    tell(shop, said(OTHER, MAY))
    listed = shop.list(user_id="ana", filter={"fields": wanted})
    recalled = shop.recall("order", user_id="ana", filter={"fields": wanted}).hits
    for found in (listed, recalled):
        assert sorted(record.details["fields"]["number"] for record in found) == numbers


def test_a_misspelt_field_or_kind_is_an_error(shop):
    with pytest.raises(InputError, match=r"Unknown field 'state'.*status"):
        shop.recall("order", user_id="ana", filter={"fields": {"state": "shipped"}})
    with pytest.raises(InputError, match=r"Unknown kind 'orders'.*order"):
        shop.list(user_id="ana", kinds="orders")


def test_it_can_be_pinned_and_is_not_reworded_by_hand(shop):
    (order,) = shop.list(user_id="ana", kinds="order")
    shop.pin(order.id, user_id="ana")
    assert order.text in shop.briefing(user_id="ana")
    with pytest.raises(InputError, match="Add a message"):
        shop.correct(order.id, "It is a kettle.", user_id="ana")


def test_reading_again_leaves_one_current_version(shop):
    assert shop.reextract(user_id="ana").reasons == []
    assert orders(shop) == [SAMOVAR | {"status": "shipped"}]
    assert orders(shop, as_of="2026-03-20") == [SAMOVAR]


@pytest.mark.conformance
@pytest.mark.parametrize("selector", ["ids", "matching"])
def test_erasing_a_record_takes_its_past_and_its_words(shop, traces, selector):
    tell(shop, said(OTHER, MAY))
    (order,) = shop.list(user_id="ana", filter={"fields": {"number": 1042}})
    receipt = shop.forget(
        user_id="ana", **{selector: [order.id] if selector == "ids" else "samovar"}
    )
    assert receipt.erased["order"] == 2 and traces("samovar") == []
    assert [own["number"] for own in orders(shop, include_ended=True)] == [2001]


@pytest.mark.conformance
def test_erasing_a_message_takes_the_fields_that_were_carried_over_from_it(shop, traces):
    shop.forget(user_id="ana", ids=["bought"])
    assert orders(shop, include_ended=True) == [{"number": 1042, "status": "shipped"}]
    assert traces("samovar") == []


def test_a_process_without_the_schema_reads_exports_and_imports_them(shop, open_memory, tmp_path):
    plain = open_memory()
    assert orders(plain, filter={"fields": {"status": "shipped"}}) == orders(shop)
    export(plain, tmp_path / "all.jsonl")
    elsewhere = open_memory(tmp_path / "other.db", model=fills())
    import_(elsewhere, tmp_path / "all.jsonl")
    assert everything(elsewhere) == everything(shop) and orders(elsewhere) == orders(shop)
    assert "status: shipped" in elsewhere.recall("samovar", user_id="ana").context
    export(plain, tmp_path / "pages", format="markdown", user_id="ana")
    assert "- Order (number: 1042" in (tmp_path / "pages" / "MEMORY.md").read_text("utf-8")


@pytest.mark.conformance
@pytest.mark.parametrize("own", [None, [SupportTicket]])
def test_a_process_without_the_schema_leaves_talk_unread_and_says_why(open_memory, caplog, own):
    open_memory(schemas=[Order]).add(BOUGHT, user_id="ana")
    lacking = open_memory(model=(model := fills(*ENTRIES)), schemas=own)
    status = lacking.flush()
    assert (status.pending, status.failed, model.calls) == (1, 0, [])
    assert "tests.shop:Order" in status.reasons[0] and "tests.shop:Order" in caplog.text
    with pytest.raises(MemgraphError, match="lacks"):
        lacking.reextract(user_id="ana")
    whole = open_memory(model=model, schemas=[Order, SupportTicket])
    assert whole.flush().reasons == [] and orders(whole) == [SAMOVAR]


def test_another_tenant_needs_no_schema_and_an_empty_list_withdraws_them(shop, open_memory, caplog):
    tell(open_memory(model=fills(), tenant="other"), said(OTHER))
    open_memory(schemas=[])
    assert "no longer read with the schema tests.shop:Order" in caplog.text
    assert len(orders(tell(open_memory(model=fills(*ENTRIES)), said(OTHER, MAY)))) == 1


class Misnamed(BaseModel):
    key_fields: ClassVar = ["id"]
    number: int


class Unmarked(BaseModel):
    key_fields: list[str] = ["number"]
    number: int


@pytest.mark.parametrize(
    ("schemas", "fault"),
    [
        ([Misnamed], "'id', which is not one of its fields"),
        ([Unmarked], "ClassVar"),
        ([create_model("Fact", x=int)], "built in"),
        ([Order, create_model("Order", x=int)], "2 schemas"),
        (["nowhere.models:Order"], "No module named 'nowhere'"),
        (["tests.shop:Missing"], "Missing"),
        ([dict], "subclass of BaseModel"),
    ],
)
def test_a_schema_that_cannot_work_is_refused_at_once(open_memory, schemas, fault):
    with pytest.raises(InputError, match=fault):
        open_memory(schemas=schemas)
