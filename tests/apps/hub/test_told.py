"""The views of what the agent is told: the digest, threads, tasks and lessons."""

import re

import pytest
from playwright.sync_api import expect

from tests.apps.hub.stores import complain, converse, long_history
from tests.helpers import texts
from tests.scripted import item, sees

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "view, words",
    [
        ("digest", "Nothing to tell yet"),
        ("threads", "No threads yet"),
        ("tasks", "Nothing to do"),
        ("lessons", "No lessons yet"),
    ],
)
def test_an_empty_view_says_what_would_be_there(page, small, user, view, words):
    small.memory.remember("It runs on Heroku.", user_id=user, scope="shop")
    page.goto(small.at(view, user=user, scope="blog"))
    expect(page.locator(".empty")).to_contain_text(words)


def test_a_condensed_line_opens_to_its_memories_and_those_to_the_words(page, fresh, open_memory):
    long_history(open_memory, "ana")
    page.goto(fresh.at("digest", user="ana"))
    assert page.locator("pre").text_content() == fresh.memory.briefing(user_id="ana")
    page.get_by_label("History").get_by_role("link", name=re.compile(r"from \d+ rec")).first.click()
    sources = page.get_by_role("dialog").get_by_label("Sources")
    sources.get_by_role("link").filter(has_text="The user billed").first.click()
    expect(sources.locator("mark")).to_contain_text("I billed")


def test_a_thread_shows_what_each_turn_was_told(page, small, user):
    small.memory.remember("Ana keeps bees.", user_id=user)
    thread = converse(small.memory, user, "a & b", "Hello")
    small.memory.remember("Answer in French.", user_id=user, kind="instruction")
    converse(small.memory, user, "a & b", "What now?", after=thread)
    page.goto(small.at("threads", user=user))
    page.get_by_role("link", name="a & b").click()
    first, second = page.locator(".turns > li").first, page.locator(".turns > li").last
    first.get_by_text("At the start of the prompt").click()
    expect(first.locator("pre").first).to_contain_text("Ana keeps bees.")
    expect(second).to_contain_text(re.compile("What now.*Memory added.*French.*Noted", re.S))
    expect(first).not_to_contain_text("French")
    page.reload()
    page.get_by_role("link", name="All threads").click()
    expect(page.get_by_role("list", name="Threads")).to_contain_text("4 messages")


def test_long_lists_of_threads_and_of_turns_have_pages(page, small, user):
    small.memory.add([f"Line {n}." for n in range(45)], user_id=user)
    for n in range(31):
        small.memory.add(f"Chat {n}.", user_id=user, session_id=f"s{n}")
    page.goto(small.at("threads", user=user))
    page.get_by_role("link", name="Earlier").click()
    page.get_by_role("link", name="Talk with no session id").click()
    turns = page.locator(".turns > li")
    expect(turns.last).to_contain_text(re.compile("Turn 45 of 45.*Line 44"))
    page.get_by_role("link", name="First").click()
    expect(turns.first).to_contain_text("Line 0.")
    page.get_by_role("link", name="Later").first.click()
    expect(turns.first).to_contain_text("Line 20.")


def test_a_withdrawn_branch_is_shown_where_it_left_with_its_memories(page, small, user):
    thread = converse(small.served, user, "trip", "Plan a trip", "I am moving to Oslo")
    converse(small.served, user, "other", "Hello")
    small.served.flush(user_id=user)
    converse(small.served, user, "trip", "I am staying in Lima", after=thread[:2])
    page.goto(small.at("threads", user=user))
    page.get_by_label("Only those with a withdrawn branch").check()
    expect(page.get_by_role("list", name="Threads").get_by_role("link")).to_contain_text(
        ["2 withdrawn"]
    )
    page.get_by_role("link", name="trip").click()
    branch = page.locator(".turns > li").first.locator(".branch")
    expect(branch.get_by_label("Memories withdrawn with it")).to_contain_text("The user is moving")
    expect(branch).not_to_contain_text("Lima")

    branch.get_by_role("link", name="I am moving to Oslo").click()
    expect(page.locator(".reason")).to_contain_text("its conversation took another branch.")
    page.get_by_role("button", name="Undo: bring it back").click()
    expect(page.locator(".turns > li")).to_have_count(3)
    assert texts(small.memory.list(user_id=user, kinds=["fact"])) == ["The user is moving to Oslo."]


@pytest.fixture(autouse=True)
def reads_of_oslo(small, monkeypatch):
    moving = item("I am moving to Oslo", "The user is moving to Oslo.")
    monkeypatch.setitem(small.script, "extract", sees(moving))


def test_tasks_are_done_cancelled_and_reopened(page, small, user):
    def press(task, name):
        card = page.get_by_role("listitem").filter(has_text=task)
        card.get_by_role("button", name=name).dblclick(delay=150)

    rent, call, bees = (
        small.memory.remember(text, user_id=user, kind="task", due=due)
        for text, due in [("Pay rent.", "2020-01-01"), ("Call Rui.", "2099-01-01"), ("Bees.", None)]
    )
    page.goto(small.at("tasks", user=user))
    expect(page.get_by_label("Overdue")).to_contain_text("was due 2020-01-01")
    expect(page.get_by_label("To do, with no date")).to_contain_text("Bees.")
    press("Pay rent", "Done")
    expect(page.get_by_label("Last closed")).to_contain_text(re.compile("done .*Pay rent"))
    press("Call Rui", "Cancel")
    expect(page.get_by_label("Last closed")).to_contain_text(re.compile("cancelled .*Call Rui"))
    expect(page.get_by_role("status")).to_be_in_viewport()
    reasons = [small.memory.get(own.id, user_id=user).reason for own in (rent, call, bees)]
    assert reasons == ["done", "cancelled", None]
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_label("To do", exact=True)).to_contain_text("Call Rui.")


def test_a_task_is_added_and_one_that_repeats_is_done_for_one_time(page, small, user):
    small.memory.remember(
        "Water it.", user_id=user, kind="task", due="2099-01-01", repeats="FREQ=WEEKLY"
    )
    page.goto(small.at("tasks", user=user))
    page.get_by_role("button", name="Done").click()
    expect(to_do := page.get_by_label("To do", exact=True)).to_contain_text("next on 2099-01-08")
    page.get_by_role("button", name="Undo").click()
    expect(to_do).to_contain_text("next on 2099-01-01")

    page.get_by_text("Add a task").click()
    page.get_by_label("Due").fill("2099-03-04")
    page.get_by_label("Task", exact=True).fill("Renew the passport.")
    page.keyboard.press("Enter")
    expect(to_do).to_contain_text(re.compile("due 2099-03-04.*Renew the passport"))
    expect(page.get_by_label("Due")).to_have_value("")


def test_a_lesson_is_listed_and_a_task_can_be_tried(page, small, user):
    complain(small.memory, user, "Export the March report", "No, it should be cash basis")
    page.goto(small.at("lessons", user=user))
    expect(page.get_by_role("list", name="Lessons")).to_contain_text(
        re.compile("it was wrong.*March report.*accrual.*cash basis")
    )
    page.get_by_label("Task", exact=True).fill("Export the report for June")
    page.keyboard.press("Enter")
    expect(page.locator("pre")).to_contain_text('Feedback: "No, it should be cash basis"')
    page.get_by_label("Task", exact=True).fill("Book a flight to Oslo")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("No lesson or skill fits that task.")
