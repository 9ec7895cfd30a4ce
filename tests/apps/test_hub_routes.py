"""The routes behind the hub's pages, without a browser."""

import shlex

import pytest
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st

from memgraph.apps import web
from memgraph.apps.cli.common import summary
from memgraph.apps.web import views
from memgraph.apps.web.access import Access, Options
from memgraph.recall.views import timeline
from tests.apps.hub.stores import Words, complain, converse, fact, unreliable
from tests.helpers import said
from tests.shop import Order, entry, fills


@pytest.fixture
def memory(open_memory):
    return open_memory(model=unreliable(), embeddings=Words())


def routes_of(memory, only_user=None):
    """A function that gets any route under /views, from a server for that memory."""
    access = Access(memory, Options("default", only_user, (), 10_000, 1_000_000, keyless=True))
    client = TestClient(web.create_app(access), base_url="http://localhost")

    def get_(route, key=None, **params):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        if route == "records":
            body = {"ids": [params.pop("id")]}
            return client.post("/views/records", json=body, params=params, headers=headers)
        return client.get(f"/views/{route}", params=params, headers=headers)

    return get_


@pytest.fixture
def get(memory):
    return routes_of(memory)


@pytest.mark.conformance
@settings(max_examples=8)
@given(
    days=st.lists(st.sampled_from(["2025-12-31", "2026-01-01", "2026-03-05"]), max_size=9),
    id=st.uuids(),
)
def test_the_pages_hold_each_record_once_in_order_of_time(memory, get, monkeypatch, days, id):
    monkeypatch.setattr(timeline, "PAGE", 2)
    user = str(id)
    added = (
        memory.add([said(f"Entry {n}", day) for n, day in enumerate(days)], user_id=user)
        if days
        else []
    )

    def page(place):
        at, number = place
        return get("timeline", user_id=user, at=at, number=number).json()

    pages = [get("timeline", user_id=user).json()]
    while pages[-1]["earlier"]:
        pages.append(page(pages[-1]["earlier"]))
        assert page(pages[-1]["later"]) == pages[-2]
    in_order = sorted(added, key=lambda record: record.timestamp)
    assert [r["id"] for own in pages for r in own["records"]] == [r.id for r in in_order[::-1]]
    assert sum(pages[0]["months"].values()) == len(days)


@pytest.mark.conformance
def test_the_timeline_s_filters_and_months(open_memory, get):
    memory = open_memory(embeddings=Words())
    fact(memory, "ana", "2025-02-01", "Ana", "lives_in", "Recife")
    fact(memory, "ana", "2026-01-15", "Ana", "lives_in", "Olinda")
    memory.add(
        said("Late in March, and April in Greenwich", "2026-03-31T23:00-03:00"), user_id="ana"
    )

    def months(**filters):
        found = get("timeline", user_id="ana", **filters).json()["records"]
        return [record["timestamp"][:7] for record in found]

    assert months() == months(month="2026-03") == ["2026-03", "2026-01"]
    assert months(month="2026-02") == ["2026-01"]
    assert months(month="1999-01") == []
    assert months(kinds="fact", include_ended=True) == ["2026-01", "2025-02"]
    assert get("frame").json()["kinds"] == ["fact", "message"]


@pytest.mark.conformance
def test_the_queue_has_every_user_s_failures_requests_and_costs(memory, get):
    memory.add("Some gibberish.", user_id="ana")
    memory.add("I keep bees.", user_id="bram")
    memory.flush()
    memory.remember("Bram keeps bees", user_id="bram")
    jobs = get("jobs").json()
    failures = [own for own in jobs["status"]["waiting"] if own["error"]]
    assert [(own["user_id"], own["kind"], own["jobs"]) for own in failures] == [
        ("ana", "extract", 1)
    ]
    assert [(own["user_id"], own["calls"]) for own in jobs["spending"]] == [("bram", 1)]
    assert get("jobs", user_id="bram").json()["failed"] == 0


@pytest.mark.conformance
def test_a_job_s_work_is_its_own_messages_each_once(memory, get):
    long = "Some gibberish. " * 200
    memory.add("I keep bees.", user_id="ana", session_id="a")
    memory.flush()
    (first,) = memory.add(long, user_id="ana", session_id="a")
    memory.add("I play the oboe.", user_id="ana", session_id="b")
    memory.add("More gibberish.", user_id="ana", session_id="a")
    (failed,) = memory.flush().waiting
    assert (failed.user_id, failed.since, failed.attempts) == ("ana", first.recorded_at, 1)
    memory.add("I ride the tram.", user_id="ana", session_id="b")

    def texts(**which):
        found = get("work", user_id="ana", **which).json()["work"]
        return [own["record"]["text"].strip() for own in found]

    assert texts(failed=True) == [long.strip(), "More gibberish."]
    assert texts(failed=False) == ["I ride the tram."]


@pytest.mark.parametrize(
    ("user", "speaker", "triples", "guessed"),
    [
        ("ana", None, [], False),
        ("ana.souza@example.org", None, [], False),
        ("u-17", "Ana", [], False),
        ("u-17", None, [("user", "has_name", "Ana")], False),
        ("u-17", None, [("Ana Souza", "likes", str(n)) for n in range(3)], True),
    ],
)
def test_me_is_the_user_whatever_the_facts_call_them(
    open_memory, get, user, speaker, triples, guessed
):
    memory = open_memory(embeddings=Words())
    memory.add([{"role": "user", "content": "Hello.", "name": speaker}], user_id=user)
    own = [("Ana Souza", "likes", thing) for thing in ("tea", "jazz", "rain")]
    of_rui = [("Rui", "likes", thing) for thing in ("golf", "figs", "snow", "Mexico")]
    for triple in [*of_rui, *own, *triples]:
        fact(memory, user, "2026-01-01", *triple)
    found = get("graph", user_id=user, around="me").json()
    assert (found["centre"], found["guessed"]) == ("Ana Souza", guessed)


@pytest.mark.conformance
def test_a_scope_shows_its_own_records_and_those_that_have_none(open_memory, get):
    memory = open_memory(embeddings=Words())
    fact(memory, "ana", "2026-01-01", "Ana", "lives_in", "Olinda")
    fact(memory, "ana", "2026-01-02", "Ana", "deploys_to", "Netlify", scope="blog")
    fact(memory, "ana", "2026-01-03", "Ana", "deploys_to", "Heroku", scope="shop")
    assert get("frame").json()["scopes"] == ["blog", "shop"]

    for route, part in [("timeline", "records"), ("standing", "traits"), ("graph", "edges")]:
        found = get(route, user_id="ana", scope="blog")
        scopes = {own["object"]: own["scope"] for own in found.json()[part]}
        assert scopes == {"Olinda": None, "Netlify": "blog"}, route
        assert "Heroku" not in found.text and "Heroku" in get(route, user_id="ana").text


@pytest.mark.conformance
def test_an_application_s_kind_is_shown_by_a_server_that_lacks_its_schema(open_memory, get):
    bought = "I bought a samovar, order 1042."
    model = fills(entry(bought, number=1042, item="samovar"))
    shop = open_memory(model=model, schemas=[Order], embeddings=Words())
    shop.add(said(bought), user_id="ana")
    shop.flush()

    assert get("frame").json()["kinds"] == ["message", "order"]
    (order,) = get("standing", user_id="ana").json()["own_kinds"]["order"]
    assert order["details"]["fields"]["number"] == 1042
    assert get("timeline", user_id="ana", kinds="order").json()["records"] == [order]
    opened = get("record", user_id="ana", id=order["id"]).json()
    assert opened["pinnable"] and not opened["correctable"]


ROUTES = [route.path.removeprefix("/views/") for route in views.routes.routes]


@pytest.fixture
def plover(memory, open_memory):
    """A record of Ana's. She has something about a plover for every route to show."""
    record = fact(memory, "ana", "2025-02-01", "Ana", "has", "a plover", scope="plovers")
    memory.add("I feed the birds.", user_id="ana", session_id="costs tokens")
    memory.add("Some gibberish about the plover.", user_id="ana", session_id="fails")
    memory.flush()
    without_model = open_memory(embeddings=Words())
    without_model.remember("Ring the plover.", user_id="ana", kind="task")
    complain(without_model, "ana", "Count the birds", "You missed the plover")
    converse(without_model, "ana", None, "Is the plover well?")
    without_model.add("Please forget what I said about the plover egg.", user_id="ana")
    return record


def assert_shows_nothing_of_ana_s(reply):
    assert reply.status_code in (200, 403, 404, 422), reply.url
    assert "plover" not in reply.text, reply.url
    shown = reply.json() or {}
    assert not any(map(shown.get, ("needs_attention", "failed", "spending"))), reply.url
    assert not shown.get("status", {}).get("failed"), reply.url


@pytest.mark.conformance
def test_no_view_lets_a_key_reach_another_tenant_or_user(memory, get, plover, store):
    rival = memory.for_tenant("rival")
    fact(rival, "ana", "2025-02-01", "Ana", "has", "a heron")  # a namesake
    _, ana = memory.keys.create(user_id="ana")
    _, bram = memory.keys.create(user_id="bram")
    strangers = [bram, rival.keys.create()[1], rival.keys.create(user_id="ana")[1]]
    revoked, old_secret = memory.keys.create()
    memory.keys.revoke(revoked.id)

    for route in ROUTES:
        own = get(route, ana, id=plover.id)
        assert "plover" in own.text and "heron" not in own.text and str(store) not in own.text
        for key in (None, old_secret):
            assert get(route, key, user_id="ana", id=plover.id).status_code == 401
        for key in strangers:
            assert_shows_nothing_of_ana_s(get(route, key, id=plover.id))
            assert_shows_nothing_of_ana_s(get(route, key, id=plover.id, user_id="ana"))
    assert get("frame", bram).json()["users"] == ["bram"]


def test_a_server_for_one_user_shows_no_other(memory, plover):
    get = routes_of(memory, only_user="bram")
    for route in ROUTES:
        assert_shows_nothing_of_ana_s(get(route, id=plover.id))
        assert_shows_nothing_of_ana_s(get(route, id=plover.id, user_id="ana"))
    assert get("frame").json()["users"] == ["bram"]


@pytest.mark.conformance
def test_only_a_file_s_path_is_told_since_a_url_may_hold_a_password(get, store, backend):
    told = str(store) if backend == "sqlite" else "STORE"
    assert shlex.split(get("frame").json()["flags"]) == ["--store", told]


@pytest.mark.parametrize(
    "bad", [{"at": "nan"}, {"month": "March"}, {"number": -1}, {"kinds": "\0"}]
)
def test_a_bad_place_is_refused_by_name(get, bad):
    reply = get("timeline", user_id="ana", **bad)
    assert reply.status_code == 422 and reply.json()["field"] in bad


def test_a_correction_is_dated_by_when_it_was_made_wherever_it_is_told(memory):
    wrong = fact(memory, "ana", "2025-02-01", "Ana", "lives_in", "Olinda")
    memory.correct(wrong.id, "Ana lives in Recife.", user_id="ana")
    told = memory.explain(wrong.id, user_id="ana")
    day = told.record.closed_at.date()
    assert f"corrected on {day}" in told.reason
    assert f"[corrected {day}]" in summary(told.record)
