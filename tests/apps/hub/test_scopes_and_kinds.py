"""Scopes, the application's own kinds, and the view that forgets."""

import re

import pytest
from playwright.sync_api import expect

from tests.apps.hub.stores import Words, fact
from tests.helpers import everything, said, texts
from tests.shop import Order, entry, fills

pytestmark = pytest.mark.slow


@pytest.fixture
def projects(small, user):
    """One fact for everywhere, and one in each of two scopes."""
    fact(small.memory, user, "2026-01-01", "Ana", "likes", "Netlify")
    fact(small.memory, user, "2026-01-02", "The blog", "runs_on", "Netlify", scope="blog")
    fact(small.memory, user, "2026-01-03", "The shop", "is_leaving", "Netlify", scope="shop")


def test_a_chosen_scope_holds_in_every_view(page, small, user, projects):
    main = page.locator("main")
    page.goto(small.at("search", user=user, q="Netlify"))
    expect(page.get_by_role("link", name="The shop")).to_contain_text("in shop")
    page.get_by_role("combobox", name="Scope").select_option("blog")
    for view in ("Search", "Timeline", "Graph", "Profile"):
        page.get_by_role("link", name=view).click()
        expect(main.locator("h1")).to_have_text(view)
        expect(main).to_contain_text("in blog")
        expect(main).to_contain_text("Ana likes Netlify")
        expect(main).not_to_contain_text("shop")

    page.get_by_text("Add a fact or an instruction to the scope “blog”").click()
    page.get_by_label("Text", exact=True).fill("Drafts are in Markdown.")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Markdown")).to_contain_text("in blog")

    page.get_by_role("link", name="Ana likes Netlify").click()
    page.get_by_role("button", name="Forget").click()
    expect(page.get_by_role("alert")).to_contain_text("every scope loses it")


def test_a_phrase_and_then_all_are_forgotten_within_one_scope(page, small, user, projects):
    talk = "The Netlify build is slow today. Readers want longer posts."
    small.memory.add(said(talk), user_id=user, scope="blog")
    page.goto(small.at("forget", user=user, scope="blog"))
    going, phrase = page.get_by_label("What would go"), page.get_by_label("Phrase", exact=True)
    erase = page.get_by_role("button", name="Erase for good")

    phrase.fill("shop")
    phrase.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("No record here has that phrase.")
    phrase.fill("netlify")
    expect(page.get_by_role("alert")).to_have_count(0)
    phrase.press("Enter")
    expect(going.locator(".words")).to_have_text("The blog runs on Netlify.")
    expect(page.get_by_label("Words that would go").locator(".words")).to_have_text(
        "The Netlify build is slow today."
    )
    erase.click()
    expect(page.get_by_role("status")).to_have_text("Erased 1 fact. Took words out of 1 message.")
    assert "netlify" not in page.url

    page.get_by_role("button", name="Forget the whole scope").click()
    expect(going).to_contain_text("Readers want longer posts.")
    erase.click()
    expect(page.locator("#scope option:checked")).to_have_text("blog (empty)")
    kept = ["Ana likes Netlify.", "The shop is leaving Netlify."]
    assert texts(everything(small.memory, user)) == kept


def test_an_application_s_kind_has_its_fields_and_can_be_filtered_for(page, fresh, open_memory):
    bought = "I bought a <b>samovar</b>, order 1042."
    model = fills(entry(bought, number=1042, item="<b>samovar</b>"))
    shop = open_memory(model=model, schemas=[Order], embeddings=Words())
    shop.add(said(bought), user_id="ana")
    shop.flush()

    for view, label in [("timeline", "Records"), ("search", "Hits")]:
        page.goto(fresh.at(view, user="ana", q="samovar order"))
        kinds = page.get_by_label(label).locator(".kind")
        expect(kinds).to_have_count(2)
        page.get_by_label("Kind").select_option("order")
        expect(kinds).to_have_text(["order"])

    page.get_by_role("link", name="Profile").click()
    page.get_by_label("Order", exact=True).get_by_role("link").click()
    expect(page.get_by_label("Fields")).to_have_text(re.compile("number1042item<b>samovar</b>"))
    expect(page.get_by_role("dialog").get_by_role("button")).to_have_text(
        ["Close", "Pin", "End", "Forget"]
    )
