"""Whose work waits and for what, and what a retry did."""

import re

import pytest
from playwright.sync_api import expect

from memgraph import Memory
from tests.apps.hub import stores
from tests.apps.hub.stores import FAILING, USERS

pytestmark = pytest.mark.slow


def fail(store, users):
    with Memory(
        store, model=stores.unreliable(), embeddings=stores.Words(), background=False
    ) as own:
        for user in users:
            own.add("Some gibberish.", user_id=user, session_id="old")
            own.flush(user_id=user)


def test_jobs_has_the_store_s_failures_with_their_users_and_a_retry(page, large):
    page.goto(large.at("jobs"))
    expect(page.locator("#user option")).to_have_count(USERS)
    failures = page.get_by_label("Failed jobs").locator(".job")
    expect(failures).to_contain_text(FAILING)
    expect(page.locator("main")).not_to_contain_text("nothing has failed")
    calls = large.memory.status().totals["calls"]
    expect(page.locator(".tile", has_text="model calls")).to_have_text(f"{calls}model calls")

    retry = page.get_by_role("button", name=f"Retry for {FAILING[0]}")
    retry.click()
    expect(failures.first).to_contain_text("2 attempts")
    expect(failures.first.get_by_role("alert")).to_have_text("1 job ran, and failed.")
    large.script["extract"] = {"memories": []}
    retry.click()
    expect(failures).to_contain_text(FAILING[1:])
    expect(page.get_by_text(f"The retry for {FAILING[0]} worked.")).to_be_in_viewport()
    assert large.memory.status().failed == 2


def test_among_300_users_those_with_unread_talk_are_named(page, fresh):
    unread = ["user-250", "user-007", "user-120", "user-299"]
    for number in range(USERS):
        fresh.memory.remember("Keeps bees.", user_id=f"user-{number:03}")
    for user in unread:
        fresh.memory.add(f"I am {user}, and I play the oboe.", user_id=user)
    fresh.memory.flush()
    page.goto(fresh.at("jobs"))
    queued = page.get_by_label("Queued jobs").locator(".job")
    waits = r" · Reading messagesWaits for a chat model\.1 job, since \w+ \d+, \d{4}"
    expect(queued).to_contain_text([re.compile(user + waits) for user in unread])
    queued.first.get_by_text("The messages that wait").click()
    expect(queued.first.get_by_role("link")).to_contain_text(["I am user-250"])


def test_a_retry_with_no_model_says_so_beside_its_button(page, fresh, store):
    fail(store, [f"user-{number:02}" for number in range(24)])
    page.goto(fresh.at("jobs"))
    page.get_by_role("button", name="Show all 24").first.click()
    retry = page.get_by_role("button", name="Retry for user-22")
    retry.click()
    told = page.locator(".job", has=retry).get_by_role("alert")
    expect(told).to_have_text("1 job was not tried. It waits for a chat model.")
    expect(page.locator("[aria-busy]")).to_have_count(0)
    expect(told).to_be_in_viewport()
    expect(retry).to_be_focused()

    page.get_by_role("button", name="Run the queue now").click()
    expect(told).to_have_count(0)
    expect(page.get_by_role("alert")).to_have_text(
        "24 jobs were not tried. They wait for a chat model."
    )


def test_a_failed_job_opens_to_the_messages_that_failed(page, fresh, store):
    fresh.memory.add("I keep bees.", user_id="ana")
    fail(store, ["bram"])
    fresh.memory.add(stores.year_of_talk(2026, 60, 30), user_id="bram", session_id="new")
    page.goto(fresh.at("jobs", user="ana"))
    failure = page.get_by_label("Failed jobs")
    failure.get_by_text("The messages that failed").click()
    expect(failure.locator(".text")).to_have_text(["Some gibberish."])
    failure.get_by_role("link").click()
    expect(page.locator(".statement")).to_have_text("Some gibberish.")
    expect(page.locator(".reason")).to_contain_text("failed")
