"""A first visit, keys, the keyboard, and stored markup."""

import re
import shlex

import httpx
import pytest
from playwright.sync_api import expect

from tests.apps.hub.stores import VIEWS, complain, converse, fact
from tests.helpers import texts

pytestmark = pytest.mark.slow

HTML = '<img src=x onerror="document.title=\'run\'"><script>document.title="run"</script>'


def test_a_first_visit_gives_commands_for_this_store(page, fresh, store):
    page.goto(fresh.url)
    main, flag = page.locator("main"), shlex.join(["--store", str(store)])
    expect(main).to_contain_text(f"memgraph ingest FILE --user NAME {flag}")
    fresh.memory.add("I keep bees.", user_id="ana")
    for view in ("Profile", "Graph", "Jobs"):
        page.get_by_role("link", name=view).click()
        expect(page.get_by_role("heading", name=view)).to_be_visible()
        expect(main).to_contain_text(f"memgraph serve --model PROVIDER:NAME {flag}")

    page.goto(fresh.at("profile", user="anna"))
    expect(main).to_contain_text("There is no “anna” here")


def test_a_link_signs_in_once_and_leaves_the_address(page, fresh):
    fact(fresh.memory, "ana", "2025-02-01", "Ana", "lives_in", "Olinda")
    headers = {"Authorization": f"Bearer {fresh.memory.keys.create()[1]}"}

    def new_link():
        return fresh.url + httpx.post(f"{fresh.url}/link", headers=headers).json()["link"]

    page.goto(used := new_link())
    page.get_by_role("button", name="Sign out").click()
    assert "code" not in page.url
    page.goto("about:blank")
    page.goto(used)
    expect(page.get_by_role("alert")).to_have_text("That link has been used, or has lapsed.")
    page.goto(new_link())  # in the same tab, so the page does not load again
    page.get_by_role("link", name="Timeline").click()
    expect(page.locator("main")).to_contain_text("Olinda")


def test_a_change_of_keys_brings_the_form_with_its_reason(page, fresh):
    record = fact(fresh.memory, "ana", "2025-02-01", "Ana", "lives_in", "Olinda")
    main, key = page.locator("main"), page.get_by_label("Key")

    def sign_in(secret):
        key.fill(secret)
        key.press("Enter")

    page.goto(fresh.at("timeline", user="ana"))
    expect(main).to_contain_text("Olinda")
    first, secret = fresh.memory.keys.create()
    page.get_by_role("link", name="Profile").click()
    expect(page.get_by_role("alert")).to_have_text(
        "Keys were switched on while this page was open."
    )
    page.go_back()
    expect(key).to_be_visible()
    sign_in("wrong")
    expect(page.get_by_role("alert")).to_have_text("That key is unknown, or was revoked.")
    sign_in(secret)

    page.get_by_role("link", name=record.text).click()
    page.get_by_role("button", name="Correct").click()
    page.get_by_label("The right wording").fill("Ana lives in Recife.")
    fresh.memory.keys.revoke(first.id)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_have_text("That key is unknown, or was revoked.")
    expect(page.locator("body")).not_to_contain_text(re.compile("Olinda|Bearer|empty"))
    sign_in(fresh.memory.keys.create()[1])
    expect(page.get_by_label("The right wording")).to_have_value("Ana lives in Recife.")

    page.keyboard.press("Escape")
    page.get_by_role("button", name="Sign out").click()
    expect(key).to_be_focused()
    assert page.evaluate("sessionStorage.length") == 0
    page.reload()
    expect(key).to_be_visible()


@pytest.fixture
def tab_to(page):
    def tab_to_(target, key="Tab"):
        expect(target).to_be_visible()
        expect(page.locator("[aria-busy]")).to_have_count(0)
        element = target.element_handle()
        for _ in range(40):
            if element.evaluate("(own) => own === document.activeElement"):
                return
            page.keyboard.press(key)
        pytest.fail(f"{key} does not reach {target}")

    return tab_to_


def test_the_page_works_by_keyboard_alone(page, small, user, tab_to):
    def use(role, name, key="Tab"):
        tab_to(page.get_by_role(role, name=name).first, key)
        page.keyboard.press("Enter")

    fact(small.memory, user, "2025-02-01", "Ana", "lives_in", "Olinda")
    page.goto(small.at("skills", user=user))
    use("button", "Skip to the page")
    expect(page.locator("main")).to_be_focused()
    page.keyboard.press("/")
    expect(page.get_by_label("Query")).to_be_focused()
    page.keyboard.type("Where does Ana live?\n")
    use("link", "Olinda")
    use("button", "Pin")
    expect(page.get_by_role("button", name="Unpin")).to_be_focused()
    use("button", "Correct", "Shift+Tab")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("Ana lives in Recife.")
    use("button", "Save")
    expect(page.locator(".statement")).to_contain_text("Recife")
    page.keyboard.press("Escape")
    expect(page.locator("main :focus")).to_contain_text("Recife")

    use("link", "Graph", "Shift+Tab")
    use("link", "Recife")
    expect(page.locator("main")).to_contain_text("around Recife")
    use("link", "lives in")
    use("button", "Forget")
    expect(page.get_by_role("button", name="Keep it")).to_be_focused()
    use("button", "Erase for good")
    expect(page.get_by_role("dialog")).to_contain_text("Erased")
    page.keyboard.press("Escape")
    expect(page.locator("main")).to_contain_text("No edges to draw")
    assert texts(small.memory.list(user_id=user)) == []


# Notes each control that gets the focus, if that can be seen.
WATCH_FOCUS = """() => {
    window.reached = new Set();
    addEventListener("focusin", ({ target }) => {
        if (getComputedStyle(target).outlineStyle !== "none") reached.add(target);
    });
}"""
# Whatever a mouse can use.
MISSED = """() => {
    const points = (own) => getComputedStyle(own).cursor === "pointer";
    const isControl = (own) =>
        own.matches("a, input, select, textarea") || (points(own) && !points(own.parentElement));
    return [...(document.querySelector("dialog[open]") ?? document.body).querySelectorAll("*")]
        .filter((own) => isControl(own) && own.checkVisibility())
        .filter((own) => !reached.has(own))
        .map((own) => own.outerHTML);
}"""


def test_tab_reaches_every_control_in_every_view(page, small, user):
    record = fact(small.memory, user, "2025-02-01", "Ana", "lives_in", "Olinda", scope="home")
    address = {"user": user, "scope": "home", "q": "Where does Ana live?"}
    places = [small.at(view, **address) for view in VIEWS]
    page.goto(places[-1])
    page.evaluate(WATCH_FOCUS)
    for place in [*places, small.at("skills", record=record.id, **address)]:
        page.goto(place)
        expect(page.locator("[aria-busy]")).to_have_count(0)
        assert page.evaluate(MISSED), "Each view has controls that are yet to be reached."
        for _ in range(60):
            if not page.evaluate(MISSED):
                break
            page.keyboard.press("Tab")
        assert page.evaluate(MISSED) == [], place


def test_stored_html_stays_text_in_every_view(page, small, monkeypatch):
    fact(small.memory, HTML, "2026-02-01", HTML, "is", "x", scope=HTML)
    small.memory.remember(HTML, user_id=HTML, kind="foresight")
    small.memory.add(HTML, user_id=HTML)
    for _ in range(3):
        small.memory.add_case([HTML], user_id=HTML, outcome=True)
    complain(small.memory, HTML, f"Export {HTML}", HTML)
    converse(small.memory, HTML, HTML, HTML)
    small.memory.flush(user_id=HTML)
    monkeypatch.setitem(small.script, "extract", HTML)
    monkeypatch.setitem(small.script, "plan", {"searches": [{"query": HTML}]})
    monkeypatch.setitem(small.script, "check", {"enough": False, "missing": HTML})
    small.served.flush(user_id=HTML)

    main = page.locator("main")
    page.goto(small.at("search", user=HTML, q="img script onerror", mode="agentic"))
    expect(main.locator(".round").first).to_contain_text("Missing: <img")
    page.get_by_role("link", name="Threads").click()
    main.locator(".session", has_text="<img").click()
    expect(main.locator(".added pre").first).to_contain_text("src=x")
    told = ("Digest", "Tasks", "Lessons")
    for view in (*told, "Timeline", "Profile", "Skills", "Forget", "Jobs", "Graph"):
        assert page.locator("body script, img[onerror]").count() == 0
        page.get_by_role("link", name=view).click()
        expect(main.locator("h1")).to_have_text(view)
        expect(main).to_contain_text("<img src=x")
    main.locator(".relation").click()
    expect(page.locator(".statement")).to_contain_text(HTML)
    page.get_by_role("button", name="Forget").click()
    expect(page.get_by_label("What would go")).to_contain_text(HTML)
    assert page.locator("body script, img[onerror]").count() == 0


def test_a_warning_about_the_setup_is_shown(page, small, user):
    small.memory.add("Eu moro em Olinda com a minha avó.", user_id=user)
    properties = small.memory._store.storage.properties
    properties.set("embedder_move_obstacle", "No route to the hub.")
    try:
        page.goto(small.at("search", user=user))
        expect(page.get_by_role("status")).to_contain_text("multilingual embedder is waiting")
    finally:
        properties.set("embedder_move_obstacle", None)
