"""The product as users run it: real processes, each test module with a home of its own."""

import os
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.samples import TEXT, jsonl
from tests.system.running import PATIENCE, Api, new_installation


@pytest.fixture(scope="module")
def installation():
    with new_installation() as made:
        yield made


@pytest.fixture(scope="module")
def server(installation):
    with installation.up():
        yield installation


@pytest.fixture(scope="module")
def api(server):
    """As the first admin."""
    with Api.signed_in(server.url, "admin", server.password) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("SLANTLAB_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visitor(browser, server):
    """Opens a browser of its own. A script's error or a breach of the content security policy fails the test."""
    errors, contexts = [], []

    def visitor(**options):
        contexts.append(
            browser.new_context(base_url=server.url, **{"viewport": {"width": 1360, "height": 860}} | options)
        )
        contexts[-1].on("weberror", lambda error: errors.append(error.error))
        contexts[-1].on("console", lambda message: errors.extend([message.text] * ("Content Security" in message.text)))
        return contexts[-1].new_page()

    yield visitor
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def sign_in(visitor, server):
    def sign_in(page=None, **options):
        page = page or visitor(**options)
        page.goto("/login/")
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill(server.password)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("heading", name="Projects")).to_be_visible()
        return page

    return sign_in


@pytest.fixture
def bench(api, sign_in, write, request):
    def bench(text=TEXT, title="", **settings):
        file = write("a.jsonl", jsonl({"text": text, "title": title}))
        project = api.new_project(request.node.name[-40:], file, **settings)
        page = sign_in()
        page.goto(f"/{project}annotate/")
        expect(page.locator("#saved")).to_have_text("Saved")
        return page, project

    return bench
