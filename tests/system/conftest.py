"""The product as users run it: real processes, each test module with a home of its own."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from slantlab_ml.home import private_folder

PATIENCE = 120  # seconds


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.2)
    return result


class Installation:
    def __init__(self, home):
        self.home = home
        self.environment = os.environ | {"SLANTLAB_HOME": str(home)}

    def run(self, *arguments, **environment):
        command = [sys.executable, "-m", "slantlab", *map(str, arguments)]
        return subprocess.run(command, env=self.environment | environment, capture_output=True, text=True)

    @contextmanager
    def up(self):
        command = [sys.executable, "-m", "slantlab", "up", "--port", "0"]
        with subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE, text=True) as self.process:
            try:
                self.printed = ""
                while "is ready" not in self.printed:
                    self.printed += (line := self.process.stdout.readline())
                    assert line, "`up` ended before it was ready"
                self.url = re.search(r"http://127\.0\.0\.1:\d+", self.printed)[0]
                self.password = "".join(re.findall(r"password: (\w+)", self.printed))
                yield self
            finally:
                self.process.terminate()


@pytest.fixture(scope="module")
def installation():
    with tempfile.TemporaryDirectory(prefix="slantlab tests é ") as home:
        Path(home, "encoders").symlink_to(private_folder("encoders"))  # prepared once for all tests
        yield Installation(Path(home))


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
def sign_in(browser, server):
    errors, contexts = [], []

    def sign_in(username, password):
        contexts.append(browser.new_context(base_url=server.url, viewport={"width": 1360, "height": 860}))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto("/")
        page.get_by_label("Username").fill(username)
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("heading", name="Projects")).to_be_visible()
        return page

    yield sign_in
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture(scope="module")
def server(installation):
    with installation.up():
        yield installation
