"""One browser and two servers, which the tests share. A test that writes has its own user."""

import os
import shutil
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from memgraph import Memory
from tests.apps.hub import stores
from tests.scripted import capable

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
DESKTOP = {"width": 1360, "height": 800}


@dataclass
class Hub:
    url: str
    memory: Memory  # with no model, for a test to write and read
    served: Memory
    script: dict  # of the served memory's model

    def at(self, view, **address):
        return f"{self.url}/#{view}?{urlencode(address)}"


@contextmanager
def hub(store, model=None, **options):
    served = Memory(store, model=model, background=False, **options)
    with Memory(store, background=False, **options) as memory, stores.serving(served) as url:
        yield Hub(url, memory, served, model.script if model else {})


# Not for the session: Playwright keeps an event loop running, beside which no async test can.
@pytest.fixture(scope="package")
def browser():
    if not (chromium := os.environ.get("CHROMIUM") or shutil.which("chromium")):
        pytest.skip("No Chromium: put it on PATH, or name it in CHROMIUM")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport=DESKTOP, locale="en-US") as context:
        page, errors = context.new_page(), []
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
        yield page
        assert errors == []


@pytest.fixture(scope="package")
def small(tmp_path_factory):
    """With the real embedder."""
    with hub(tmp_path_factory.mktemp("small") / "memory.db", capable()) as small:
        yield small


@pytest.fixture(scope="package")
def large(tmp_path_factory):
    """300 users and 3,000 messages."""
    store = tmp_path_factory.mktemp("large") / "memory.db"
    with hub(store, stores.unreliable(), embeddings=stores.Words()) as large:
        stores.well_connected(large.memory, "ana")
        stores.crowd(large.served)
        yield large


@pytest.fixture
def fresh(store):
    """An empty store with no model, for the tests that are about a whole store."""
    with hub(store, embeddings=stores.Words()) as fresh:
        yield fresh


@pytest.fixture
def user(request):
    return request.node.name
