import json
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from evals.server import serving
from tests.helpers import completion, held, loopback, said
from tests.scripted import Scripted, item, knows

HTML = '<img src=x onerror="document.title=\'run\'"><script>document.title="run"</script>'
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def page():
    if not (chromium := os.environ.get("CHROMIUM") or shutil.which("chromium")):
        pytest.skip("No Chromium: put it on PATH, or name it in CHROMIUM")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page, errors = browser.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert errors == []


@pytest.fixture
def memory(talk):
    fact = item(
        "I live in Olinda", "The user lives in Olinda.", triple=["user", "lives_in", "Olinda"]
    )
    return talk([said("Big news. I live in Olinda now.")], Scripted(extract=knows(fact)))


def test_search_open_sources_correct_undo_and_forget(page, memory, store, traces):
    with serving(store) as served:
        page.goto(served.url)
        page.get_by_label("Query").wait_for()
        page.keyboard.press("/")
        page.keyboard.type("Where do I live?\n")
        hits, dialog = page.get_by_label("Hits"), page.get_by_role("dialog")
        expect(hits).to_contain_text("speaker +")
        hits.get_by_role("button").filter(has=page.locator("[data-kind=fact]")).press("Enter")
        expect(dialog.get_by_label("Sources").locator("mark")).to_contain_text("I live in Olinda")

        dialog.get_by_role("button", name="Correct", exact=True).click()
        dialog.get_by_label("The right wording").fill("The user lives in Recife.")
        dialog.get_by_role("button", name="Save").click()
        expect(hits).to_contain_text("The user lives in Recife.")
        assert held(memory) == ["The user lives in Recife."]

        dialog.get_by_role("button", name="lives in Olinda").click()
        dialog.get_by_role("button", name="Undo").click()
        expect(hits).not_to_contain_text("Recife")
        dialog.locator(".ended", has_text="Recife").wait_for()

        dialog.get_by_role("button", name="Forget").click()
        expect(dialog).to_contain_text("This erases 2 facts")
        assert traces("olinda")
        dialog.get_by_role("button", name="Erase for good").click()
        expect(dialog).to_be_hidden()
        expect(page.locator("main")).not_to_contain_text("Olinda")
        assert traces("olinda") == []


def test_stored_html_stays_text_in_every_view_behind_a_key(page, memory, store, open_memory):
    memory.remember(
        HTML, user_id=HTML, subject=HTML, predicate="is", object="x", timestamp="2026-02-01"
    )
    memory.remember(HTML, user_id=HTML, kind="foresight")
    plain = open_memory()
    for _ in range(3):
        plain.add_case([HTML], user_id=HTML, outcome=True)
    plain.flush()
    _, secret = memory.keys.create(user_id=HTML)
    replies = {"searches": [{"query": HTML}], "enough": False, "missing": HTML}
    with loopback(lambda _: completion(json.dumps(replies))) as model:
        env = os.environ | {"OPENAI_BASE_URL": model, "OPENAI_API_KEY": "none"}
        with serving(store, "--model", "openai:m", env=env) as served:
            page.goto(served.url)
            page.get_by_label("Key").fill(secret)
            page.keyboard.press("Enter")
            page.get_by_label("Mode").select_option("agentic")
            page.get_by_label("Query").fill("img script onerror")
            page.keyboard.press("Enter")
            main = page.locator("main")
            expect(main.locator(".round").first).to_contain_text("Missing: <img")
            for view in ("Timeline", "Profile", "Upcoming", "Skills", "Graph"):
                assert main.locator("img, script").count() == 0 and page.title() != "run"
                page.get_by_role("link", name=view).click()
                expect(main.locator("h1")).to_have_text(view)
                expect(main).to_contain_text("<img src=x")
            main.locator(".edge").press("Enter")
            expect(page.locator(".statement")).to_have_text(HTML)
            page.keyboard.press("Escape")
            page.get_by_label("As of").fill("2026-01-01")
            expect(main).to_contain_text("No edges to draw")
            page.get_by_role("link", name="Jobs").click()
            expect(main).to_contain_text("pending")
