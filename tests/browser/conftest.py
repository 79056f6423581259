"""A plain server, a browser, and tabs that fail their test on any console error or any request to another origin."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright
from tests.browser.support import PATIENCE_SECONDS, Server, Tab


@pytest.fixture(scope="session")
def site():
    with Server(os.environ["RDDLAB_SITE"]) as server:
        yield server


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])


@pytest.fixture
def visit(browser, site):
    """Opens an address, or a part of the site, as a person would who has never been there."""
    contexts, problems = [], []

    def check(request):
        if not request.url.removeprefix("blob:").startswith((f"{site.origin}/", "data:")):
            problems.append(f"a request to {request.url}")

    def open_tab(address="", size=(1280, 808), motion="reduce"):
        context = browser.new_context(
            viewport={"width": size[0], "height": size[1]},
            # Playback would spend the test's time on drawing.
            reduced_motion=motion,
            permissions=["clipboard-read", "clipboard-write"],
        )
        contexts.append(context)
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        context.on("request", check)
        context.on("console", lambda message: message.type == "error" and problems.append(message.text))
        context.on("weberror", lambda error: problems.append(str(error.error)))
        page = context.new_page()
        page.goto(address if "://" in address else site.url + address)
        return Tab(page, problems)

    yield open_tab
    for context in contexts:
        context.close()
    assert problems == []
