"""300 users, 3,000 messages, and a person with 100 edges."""

import re

import pytest
from playwright.sync_api import expect

from tests.apps.hub.stores import MESSAGES, VIEWS, drawn

pytestmark = pytest.mark.slow

SMALLEST_LABEL = """() => Math.min(...[...document.querySelectorAll("body *")]
    .filter((own) => own.checkVisibility() && [...own.childNodes].some((n) => n.nodeValue?.trim()))
    .map((own) => parseFloat(getComputedStyle(own).fontSize) * (own.getScreenCTM?.().a ?? 1)))"""


def settled(page):
    expect(page.locator("h1")).to_be_visible()
    expect(page.locator("[aria-busy]")).to_have_count(0)


def test_every_fact_can_be_reached_from_the_profile(page, large):
    facts = len(list(large.memory.list(user_id="ana", kinds="fact")))
    page.goto(large.at("profile", user="ana"))
    page.get_by_role("link", name=f"Show all {facts}").click()
    expect(page.get_by_label("Lasting").get_by_role("link")).to_have_count(facts)
    page.get_by_label("Words to find").fill("tiete")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Lasting").get_by_role("link")).to_contain_text(["the Tietê"])


def test_the_timeline_is_in_order_of_time_and_jumps_to_any_month(page, large):
    page.goto(large.at("timeline", user="ana", kind="message"))
    first_day = page.locator(".day").first
    expect(first_day).to_contain_text("2026-06")
    counts = page.get_by_label("Go to").locator("option").all_inner_texts()[1:]
    assert sum(int(re.search(r"\((\d+)\)", own)[1]) for own in counts) >= MESSAGES - 1

    page.get_by_label("Go to").select_option("2026-03")
    expect(first_day).to_have_text("2026-03-31")
    page.get_by_role("link", name="Later").first.click()
    expect(page.locator(".day").last).to_have_text("2026-04-01")
    page.get_by_role("link", name="Earlier").first.click()
    expect(first_day).to_have_text("2026-03-31")
    page.get_by_label("Go to").select_option("2025-12")
    expect(first_day).to_have_text("2025-12-31")


def test_the_place_is_kept_after_forgetting_the_221st_card(page, large):
    page.goto(large.at("timeline", user="ana", kind="message"))
    cards = page.get_by_label("Records").get_by_role("link")
    for _ in range(4):
        top = cards.first.inner_text()
        page.get_by_role("link", name="Earlier").last.click()
        expect(cards.first).not_to_have_text(top, use_inner_text=True)
    following = page.get_by_role("link", name=cards.nth(21).locator(".text").inner_text())
    cards.nth(20).click()
    page.get_by_role("button", name="Forget").click()
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_role("dialog")).to_contain_text("Erased 1 message.")
    page.get_by_role("button", name="Close").click()
    expect(following).to_be_focused()
    expect(following).to_be_in_viewport()

    page.reload()
    expect(following).to_be_in_viewport()
    page.get_by_role("link", name="Skills").click()
    expect(page.locator("main")).to_contain_text("No skills yet")
    page.go_back()
    expect(following).to_be_in_viewport()


def test_a_long_list_of_what_would_go_is_whole_and_leaves_the_buttons_in_sight(page, large):
    receipt = large.memory.forget(user_id="ana", matching="oboe", dry_run=True)
    page.goto(large.at("forget", user="ana"))
    page.get_by_label("Phrase").fill("oboe")
    page.keyboard.press("Enter")
    expect(page.get_by_label("What would go").locator("li")).to_have_count(len(receipt.erased_ids))
    expect(page.get_by_role("button", name="Keep it")).to_be_focused()
    expect(page.get_by_text("This erases")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Erase for good")).to_be_in_viewport()


def test_what_lasts_is_drawn_first_and_the_past_is_within_reach(page, large):
    page.goto(large.at("graph", user="ana", around="Ana"))
    edges = page.get_by_label("Edges").get_by_role("listitem")
    expect(edges.first).to_contain_text("Ana lives in Olinda")
    assert "Lia Moreira" in drawn(page)["nodes"]
    page.get_by_label("Predicate").select_option("lives_in")
    expect(edges).to_have_count(1)
    page.get_by_role("link", name="Also show 1 edge that ended").click()
    expect(edges.last).to_have_text("Ana lives in São Paulo2025-02-01 to 2026-01-15")

    page.goto(large.at("graph", user="ana", around="Ana", as_of="2025-12-31"))
    expect(edges.first).to_contain_text("Ana lives in São Paulo")


def test_a_node_expands(page, large):
    page.goto(large.at("graph", user="ana", around="Ana"))
    assert "peanuts" not in drawn(page)["nodes"]
    page.get_by_role("link", name="Expand Lia Moreira").press("Enter")
    expect(page.get_by_role("link", name="Collapse Lia Moreira")).to_be_focused()
    assert "peanuts" in drawn(page)["nodes"]


def test_an_entity_is_found_by_whatever_a_person_would_type(page, large):
    page.goto(large.at("graph", user="ana"))
    main, around = page.locator("main"), page.get_by_label("Around")
    expect(page.locator("datalist option[value='São Paulo']")).to_have_text("Sampa")
    meant = [("Sao Paulo", "São Paulo"), ("me", "Ana"), ("sampa", "São Paulo"), ("morei", "Lia")]
    for typed, entity in meant:
        around.fill(typed)
        around.press("Enter")
        expect(main).to_contain_text(f"around {entity}")
    expect(page.locator(".suggestions a")).to_have_text(["Rui Moreira"])

    around.fill("Sao Palo")
    around.press("Enter")
    page.locator(".empty").get_by_role("link", name="São Paulo").click()
    expect(main).to_contain_text("around São Paulo")


@pytest.mark.parametrize("width", [320, 390])
def test_a_phone_needs_no_sideways_scrolling_and_no_magnifying_glass(page, large, width):
    page.set_viewport_size({"width": width, "height": 740})
    for view in VIEWS:
        page.goto(large.at(view, user="ana", q="Which film did Ana watch?"))
        expect(page.locator("h1")).to_have_text(view.title())
        settled(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, view
        assert page.evaluate(SMALLEST_LABEL) >= 12, view
