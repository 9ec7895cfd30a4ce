"""After a change of scope or key, or a slip, the page goes on from a place that makes sense."""

import pytest
from playwright.sync_api import expect

from tests.apps.hub.stores import fact, year_of_talk

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("by_month", [False, True])
def test_another_scope_starts_at_the_start_and_keeps_the_filters(page, fresh, by_month):
    fresh.memory.add(year_of_talk(2025, 120, 120), user_id="ana", scope="blog")
    fresh.memory.add(year_of_talk(2026, 40, 40), user_id="ana", scope="shop")
    page.goto(fresh.at("timeline", user="ana", kind="message"))
    if by_month:
        page.get_by_label("Go to").select_option("2025-03")
    else:
        page.get_by_role("link", name="Earlier").first.click()
    first = page.get_by_label("Records").locator(".text").first
    expect(first).to_contain_text("Entry 2025")
    page.get_by_role("link", name="Earlier").last.scroll_into_view_if_needed()
    page.get_by_label("Scope").select_option("shop")
    expect(first).to_contain_text("Entry 2026/39")
    expect(first).to_be_in_viewport()
    expect(page.get_by_label("Kind")).to_have_value("message")


def sign_in(page, secret):
    page.get_by_label("Key").fill(secret)
    page.get_by_label("Key").press("Enter")


def test_another_user_s_key_opens_that_user(page, fresh):
    of_ana = fact(fresh.memory, "ana", "2025-02-01", "Ana", "lives_in", "Olinda", scope="home")
    fact(fresh.memory, "bram", "2025-02-01", "Bram", "lives_in", "Ghent")
    _, secret = fresh.memory.keys.create(user_id="bram")
    page.goto(fresh.at("timeline", user="ana", scope="home", record=of_ana.id))
    sign_in(page, secret)
    expect(page.get_by_label("Records")).to_contain_text("Ghent")
    assert page.url == fresh.at("timeline", user="bram")


def test_a_key_that_cannot_work_leaves_the_form(page, fresh):
    fact(fresh.memory, "ana", "2025-02-01", "Ana", "lives_in", "Olinda")
    _, secret = fresh.memory.keys.create()
    page.goto(fresh.at("timeline"))
    sign_in(page, "   ")
    expect(page.get_by_role("alert")).to_have_text("That is only spaces. Paste a key.")
    page.route(
        "**/views/frame*", lambda route: route.fulfill(status=431, body="Too large"), times=1
    )
    sign_in(page, "a whole document")
    expect(page.get_by_role("alert")).to_contain_text("status 431")
    sign_in(page, f" {secret} ")
    expect(page.get_by_label("Records")).to_contain_text("Olinda")


@pytest.mark.parametrize(
    ("view", "address", "told"),
    [
        ("graph", {"around": "x" * 501}, "The name is too long. It can have 500 characters."),
        ("timeline", {"scope": " "}, "The scope's name is empty. Type something first."),
        ("timeline", {"at": "soon", "month": "May"}, "is not valid. Change it, and try again."),
    ],
)
def test_a_bad_address_is_refused_in_words_for_a_person(page, small, user, view, address, told):
    fact(small.memory, user, "2025-02-01", "Ana", "lives_in", "Olinda")
    page.goto(small.at(view, user=user, **address))
    expect(page.get_by_role("alert")).to_contain_text(told)


def test_a_slip_is_refused_in_words_for_a_person(page, small, user):
    record = fact(small.memory, user, "2025-02-01", "Ana", "lives_in", "Olinda")
    fact(small.memory, user, "2025-02-01", "Ana", "likes", "tea")
    page.goto(small.at("forget", user=user))
    page.get_by_role("textbox", name="Phrase").fill("   ")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("The phrase is empty. Type something first.")

    page.goto(small.at("timeline", user=user, record=record.id))
    pin = page.get_by_role("button", name="Pin")
    expect(pin).to_be_visible()
    small.memory.forget(user_id=user, ids=[record.id])
    pin.click()
    expect(page.get_by_role("alert")).to_contain_text("That record is no longer there.")
