"""The panel of one record, and all that can be done in it."""

import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from memgraph.formats import sync
from tests.apps.hub.stores import fact
from tests.helpers import everything, said, texts
from tests.scripted import item, sees

pytestmark = pytest.mark.slow


@pytest.fixture
def panel(page):
    return page.get_by_role("dialog")


@pytest.fixture
def press(panel):
    return lambda name: panel.get_by_role("button", name=name, exact=True).click()


@pytest.fixture
def home(page, small, user):
    """A fact, open over the profile."""
    record = fact(small.memory, user, "2025-02-01", "Ana", "lives_in", "Olinda")
    page.goto(small.at("profile", user=user, record=record.id))
    return record


def current(hub, user):
    (record,) = hub.memory.list(user_id=user)
    return record


def test_a_correction_has_its_own_date_and_an_undo_in_sight(page, panel, press, small, user, home):
    press("Correct")
    panel.get_by_label("The right wording").fill("Ana lives in Recife.")
    press("Save")
    today = datetime.now(UTC).date()
    expect(panel).to_contain_text(f"Corrected on {today}")
    expect(panel.get_by_label("History")).to_contain_text(f"corrected {today}")
    expect(page.get_by_label("Lasting")).to_contain_text("Recife")
    assert current(small, user).object == "Recife"

    press("Undo the correction")
    expect(panel.locator(".statement")).to_have_text("Ana lives in Olinda.")
    assert current(small, user).id == home.id


def test_the_triple_and_the_date_can_be_corrected(panel, press, small, user, home):
    press("Correct")
    panel.get_by_label("Predicate").fill("was_born_in")
    panel.get_by_label("True since").fill("1994-07-09")
    press("Save")
    expect(panel).to_contain_text("Ana → was_born_in → Olinda")
    assert str(current(small, user).timestamp.date()) == "1994-07-09"


def test_a_plan_s_days_can_be_corrected(page, panel, press, small, user):
    plan = small.memory.remember("Ana is off to Lisbon.", user_id=user, kind="foresight")
    plan = small.memory.correct(plan.id, plan.text, user_id=user, when="2099-08-03..2099-08-17")
    page.goto(small.at("tasks", user=user, record=plan.id))
    press("Correct")
    expect(panel.get_by_label("Last day")).to_have_value("2099-08-17")
    panel.get_by_label("Last day").fill("2099-08-20")
    press("Save")
    expect(page.get_by_label("Plans")).to_contain_text("due 2099-08-03..08-20")


def test_a_failed_save_says_why_and_keeps_the_text(panel, press, small, user, home):
    fact(small.memory, user, "2026-01-01", "Ana", "lives_in", "Porto")
    press("Correct")
    panel.get_by_label("The right wording").fill("Ana lives in old Olinda.")
    panel.get_by_label("True since").fill("2026-05-01")
    press("Save")
    expect(panel.get_by_role("alert")).to_contain_text("so it cannot begin later")
    expect(panel.get_by_label("The right wording")).to_have_value("Ana lives in old Olinda.")


def test_saving_unchanged_text_records_no_correction(panel, press, small, user, home):
    press("Correct")
    panel.get_by_label("The right wording").fill(f"{home.text} \n")
    press("Save")
    expect(panel).to_contain_text("nothing was saved")
    assert everything(small.memory, user) == [home]


def test_forgetting_a_struck_out_wording_leaves_the_current_one(
    page, panel, press, small, user, home
):
    small.memory.correct(home.id, "Ana lives in Recife.", user_id=user)
    page.reload()
    press("Forget")
    going = panel.get_by_label("What would go").get_by_role("listitem")
    expect(going).to_have_text([re.compile(f"this one.*corrected.*{home.text}")])
    expect(panel).not_to_contain_text("A current memory goes too")
    press("Keep it")
    assert len(everything(small.memory, user)) == 2

    press("Forget")
    press("Erase for good")
    expect(panel.get_by_role("status")).to_have_text("Erased 1 fact.")
    expect(page.locator("body")).not_to_contain_text("Olinda")
    assert texts(everything(small.memory, user)) == ["Ana lives in Recife."]


def test_nothing_is_erased_that_was_not_shown(page, panel, press, small, user, home):
    corrected = small.memory.correct(home.id, "Ana lives in Recife.", user_id=user)
    page.reload()
    press("Forget")
    expect(panel).to_contain_text("This erases 1 fact:")
    small.memory.undo(corrected.id, user_id=user)  # a current wording takes its others along
    press("Erase for good")
    expect(panel.get_by_label("What would go")).to_contain_text("Recife")
    assert len(everything(small.memory, user)) == 2


def test_a_memory_can_be_pinned_and_unpinned(page, panel, press, small, user, home):
    press("Pin")
    expect(page.get_by_label("Pinned", exact=True)).to_contain_text(home.text)
    assert current(small, user).pinned
    press("Unpin")
    expect(page.get_by_label("Lasting")).to_contain_text(home.text)
    assert not current(small, user).pinned


def test_an_instruction_can_be_given_and_is_in_the_briefing(page, small, user):
    small.memory.add("Hello", user_id=user)
    page.goto(small.at("profile", user=user))
    page.get_by_text("Add a fact or an instruction").click()
    page.get_by_label("Text", exact=True).fill("Answer in Portuguese.")
    page.get_by_role("combobox", name="As").select_option("instruction")
    page.get_by_role("button", name="Remember").click()
    expect(page.get_by_label("Instructions")).to_contain_text("Answer in Portuguese.")
    page.get_by_role("link", name="Digest").click()
    expect(page.locator("pre")).to_contain_text("Answer in Portuguese.")


def test_a_message_shows_what_became_of_it(page, panel, small, user, monkeypatch):
    kept = item("I live in Olinda", "The user lives in Olinda.")
    invented = item("my yacht is moored", "The user owns a yacht.")
    monkeypatch.setitem(small.script, "extract", {"memories": [kept, invented]})
    (message,) = small.memory.add(said("Big news. I live in Olinda now."), user_id=user)
    page.goto(small.at("timeline", user=user, record=message.id))
    expect(panel).to_contain_text("is read once its conversation pauses")

    small.served.flush(user_id=user)
    page.reload()
    expect(panel.get_by_label("Refused")).to_contain_text("The user owns a yacht.")
    panel.get_by_label("Memories made from it").get_by_role("link").click()
    expect(panel.get_by_label("Sources").locator("mark")).to_contain_text("I live in Olinda")
    page.go_back()
    expect(panel).to_contain_text("What became of it")
    page.keyboard.press("Escape")
    expect(panel).to_be_hidden()


def test_requests_to_forget_wait_in_jobs_and_can_be_carried_out(page, panel, press, fresh, traces):
    fresh.memory.add("Hello", user_id="ana")
    fresh.memory.add([said("I keep a ferret called Zorro."), said("I like jam.")], user_id="bram")
    fresh.memory.add(
        said("Please forget what I said about the ferret.", "2026-03-11"), user_id="bram"
    )
    page.goto(fresh.at("timeline", user="bram"))
    ferret = page.get_by_role("link", name="Zorro")
    expect(ferret).to_contain_text("hidden: asked to be forgotten")

    page.get_by_label("User").select_option("ana")
    page.get_by_role("link", name="Jobs 1").click()
    request = page.get_by_label("Requests to forget").get_by_role("link")
    expect(request).to_contain_text(
        re.compile("bram.*waiting for erasure.*forget what I said about the ferret")
    )
    request.click()
    press("Erase what it names")
    expect(panel.get_by_label("What would go")).to_contain_text("Zorro")
    press("Erase for good")
    expect(request).to_have_count(0)
    assert texts(everything(fresh.memory, "bram")) == ["I like jam."]
    assert traces("zorro") == []


@pytest.mark.parametrize("width, height", [(1280, 800), (375, 667)])
def test_what_goes_is_in_view_and_a_receipt_follows(
    page, panel, press, small, user, monkeypatch, width, height
):
    words = "I take warfarin every morning"
    plot = " ".join(f"The user takes warfarin, and told of its {n}th effect." for n in range(4, 30))
    episode = {"title": "Warfarin", "plot": plot, "continues": None}
    model = sees(item(words, "The user takes warfarin."), episode=episode)
    monkeypatch.setitem(small.script, "extract", model)
    reply = said("Blood thinners like that one call for regular checks.", role="assistant")
    small.memory.add([said(f"{words}. {'It was a long week. ' * 40}"), reply], user_id=user)
    small.served.flush(user_id=user)
    (drug,) = small.memory.list(user_id=user, kinds=["fact"])
    small.memory.pin(drug.id, user_id=user)

    page.set_viewport_size({"width": width, "height": height})
    page.goto(small.at("profile", user=user, record=drug.id))
    press("Forget")
    losses = panel.locator(".losses > li")
    expect(losses.first).to_have_text(re.compile(f"this one.*current.*pinned.*{drug.text}"))
    expect(losses.filter(has_text="episode")).to_have_count(1)
    for part in [*losses.all(), panel.get_by_role("button", name="Erase for good")]:
        expect(part).to_be_in_viewport(ratio=1)

    press("Erase for good")
    expect(panel.get_by_role("status")).to_contain_text("Erased 1 fact")
    expect(page.locator("main")).not_to_contain_text("warfarin")
    panel.get_by_label("May still tell it").get_by_role("link", name="Blood thinners").click()
    press("Forget")
    press("Erase for good")
    expect(panel.get_by_role("status")).to_contain_text("Erased 1 message")
    page.go_back()
    expect(panel.get_by_role("status")).to_contain_text("Erased 1 fact")
    expect(panel).not_to_contain_text("Blood thinners")


def test_an_instruction_is_ended_and_its_message_stays(
    page, panel, press, small, user, monkeypatch
):
    words = "Always answer in French"
    monkeypatch.setitem(small.script, "extract", sees(item(words, f"{words}.", "instruction")))
    (message,) = small.memory.add(said(f"{words}, please."), user_id=user)
    small.served.flush(user_id=user)
    page.goto(small.at("profile", user=user))
    page.get_by_label("Instructions").get_by_role("link").click()
    press("End")
    expect(panel).to_contain_text("It was ended on")
    expect(page.get_by_label("Instructions")).to_have_count(0)
    assert current(small, user) == message
    press("Undo: make it current again")
    expect(page.get_by_label("Instructions")).to_contain_text(words)
    panel.get_by_label("Sources").get_by_role("link").click()
    expect(panel.get_by_role("button")).to_have_text(["Close", "Forget"])


def test_the_form_is_cleared_for_the_next_fact(page, small, user):
    small.memory.add("Hello", user_id=user)
    page.goto(small.at("profile", user=user))
    page.get_by_text("Add a fact or an instruction").click()
    page.get_by_label("Pin it").check()
    page.get_by_role("combobox", name="As").select_option("instruction")
    for text, part in [("Be brief.", "Instructions"), ("Ana likes jam.", "Lasting")]:
        page.get_by_label("Text", exact=True).fill(text)
        page.keyboard.press("Enter")
        expect(page.get_by_label(part)).to_contain_text(text)
    expect(page.get_by_label("Lasting")).not_to_contain_text("pinned")


def test_a_fact_is_current_until_the_day_of_what_replaces_it(page, panel, press, small, user, home):
    later = fact(small.memory, user, "2026-01-01", "Ana", "lives_in", "Porto")
    page.goto(small.at("profile", user=user, record=later.id))
    press("Correct")
    panel.get_by_label("True since").fill("2099-05-01")
    press("Save")
    expect(panel.locator(".corrected")).to_contain_text("Its date was 2026-01-01.")
    expect(panel).not_to_contain_text("It read:")
    expect(panel.locator(".labels").first).to_contain_text("not yet: from 2099-05-01")
    older = page.get_by_label("Lasting").get_by_role("link", name="Olinda")
    expect(older).to_contain_text("current until 2099-05-01")
    expect(older.locator(".ended")).to_have_count(0)

    page.goto(small.at("profile", user=user, record=home.id))
    expect(panel).to_contain_text("It holds until 2099-05-01, when this takes its place: Ana lives")
    page.goto(small.at("profile", user=user, record=later.id))
    expect(panel.locator(".reason")).to_contain_text("Its date is now 2099-05-01.")


def test_reasons_name_no_call_and_read_as_sentences(page, panel, press, fresh, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "bees.md").write_text("The hive stands by the fence.")
    sync(fresh.memory, folder, user_id="ana")
    (passage,) = fresh.memory.list(user_id="ana")
    (folder / "bees.md").write_text("The hive has moved to the orchard.")
    sync(fresh.memory, folder, user_id="ana")
    page.goto(fresh.at("timeline", user="ana", record=passage.id))
    expect(panel.locator(".reason")).to_contain_text(
        re.compile(r"It was closed on [\d-]+, since what it came from is gone or has changed\.")
    )

    fresh.memory.add("Please forget what I said about the hive.", user_id="ana")
    (request,) = fresh.memory.list(user_id="ana", kinds=["forget_request"])
    page.goto(fresh.at("timeline", user="ana", record=request.id))
    expect(panel.locator(".reason")).to_contain_text("Erase that, or undo the request.")
    press("Undo the request")
    expect(panel.locator(".reason")).to_contain_text("The request was taken back on")
