"""Search: its reasons, its controls, and what the address keeps."""

import json
from importlib.resources import files

import pytest
from playwright.sync_api import expect

from tests.apps.hub.stores import fact
from tests.helpers import said
from tests.scripted import item, sees

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def moved(small):
    fact(small.memory, "ana", "2025-02-01", "Ana", "lives_in", "Recife")
    fact(small.memory, "ana", "2026-01-15", "Ana", "lives_in", "Olinda")
    small.memory.add(said("I repotted the fern on the balcony."), user_id="ana")
    small.memory.flush(user_id="ana")
    return small


@pytest.fixture
def hits(page, moved):
    page.goto(moved.at("search", user="ana", q="Where does Ana live?"))
    expect(hits := page.get_by_label("Hits")).to_contain_text("Olinda")
    return hits


def test_every_signal_is_explained_where_it_shows(page, hits):
    expect(hits.get_by_text("is a memory, and not a message").first).to_be_visible()
    expect(hits.locator("b:text-is('sitting') ~ .meaning").first).to_contain_text("stretch of talk")
    explained = page.evaluate("import('/hub/signals.js').then((module) => module.SIGNALS)")
    weights = json.loads(files("memgraph.recall.search").joinpath("weights.json").read_text())
    assert weights.keys() - explained.keys() == set(), "Explain these in hub/signals.js."


def test_an_empty_budget_is_the_usual_one_and_a_bad_one_is_no_search(page, hits):
    tokens = page.get_by_label("Tokens")
    tokens.fill("0")
    tokens.press("Enter")
    expect(page.locator("main")).to_contain_text("“Tokens” takes a whole number from 50")
    tokens.fill("")
    tokens.press("Enter")
    expect(hits).to_contain_text("Olinda")


def test_results_follow_as_of_and_a_half_typed_year_is_no_error(page, hits):
    statuses = []
    page.on("response", lambda reply: statuses.append(reply.status))
    page.get_by_label("As of").press_sequentially("060120")
    expect(page.locator("main")).to_contain_text("Finish the date in “As of”")
    expect(hits).to_have_count(0)
    page.keyboard.type("25")
    expect(hits).to_contain_text("Recife")
    expect(hits).not_to_contain_text("Olinda")
    assert set(statuses) == {200}


def test_the_query_and_the_date_outlast_leaving_reloading_and_going_back(page, hits):
    def assert_kept():
        expect(hits).to_contain_text("Recife")
        expect(page.get_by_label("Query")).to_have_value("Where does Ana live?")
        expect(page.get_by_label("As of")).to_have_value("2025-06-01")

    def leave():
        page.get_by_role("link", name="Profile").click()
        expect(page.get_by_label("Lasting")).to_be_visible()

    page.get_by_label("As of").fill("2025-06-01")
    assert_kept()
    leave()
    page.get_by_role("link", name="Search").click()
    assert_kept()
    page.reload()
    assert_kept()
    leave()
    page.go_back()
    assert_kept()


def test_near_misses_are_shown_as_not_recalled(page, moved):
    page.goto(moved.at("search", user="ana", q="quantum chromodynamics lattice"))
    expect(page.locator("main")).to_contain_text("Nothing bears on that")
    expect(page.get_by_label("Near misses").get_by_role("link").first).to_be_visible()


def test_a_warning_stands_after_the_words_that_changed(page, small, user, monkeypatch):
    facts = [("I live in Recife", "The user lives in Recife."), ("I row", "The user rows.")]
    monkeypatch.setitem(small.script, "extract", sees(*(item(*own) for own in facts)))
    small.memory.add(said("🎉🎉 I live in Recife. I row. My sister is a vet."), user_id=user)
    small.served.flush(user_id=user)
    for own in list(small.memory.list(user_id=user, kinds=["fact"])):
        small.memory.correct(own.id, f"Not so, {own.id}.", user_id=user)
    page.goto(small.at("search", user=user, q="sister vet Recife row", kind="message"))
    expect(page.get_by_label("Hits").locator(".text")).to_have_text(
        "🎉🎉 I live in Recife. [since changed] I row. [since changed] My sister is a vet."
    )
