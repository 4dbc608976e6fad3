"""Starting Slantlab and its neighbours on loopback, and calling its API. The benchmarks use these too."""

import asyncio
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from slantlab_ml.home import private_folder

PATIENCE = 120  # seconds
PASSWORD = "tide tables at noon"
SLANTLAB = [sys.executable, "-m", "slantlab"]


def wait_for(condition, patience=PATIENCE, pause=0.2):
    deadline = time.monotonic() + patience
    while True:
        with suppress(httpx.TransportError, ConnectionError):
            if result := condition():
                return result
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(pause)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listening(port):
    socket.create_connection(("127.0.0.1", port)).close()
    return True


def program(name, package=None):
    """The machine's own, or else conda-forge's, kept in the virtual environment."""
    prefix = Path(sys.prefix, "test-programs", name)
    if not (found := shutil.which(name) or shutil.which(name, path=prefix / "bin")):
        import rattler

        async def install():
            records = await rattler.solve(
                ["conda-forge"], [package or name], virtual_packages=rattler.VirtualPackage.detect()
            )
            await rattler.install(records, prefix, show_progress=False)

        asyncio.run(install())
    return found or str(prefix / "bin" / name)


@contextmanager
def started(*command, **options):
    with subprocess.Popen(list(map(str, command)), **{"stdout": subprocess.DEVNULL} | options) as process:
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(40)
            process.kill()


class Installation:
    def __init__(self, home):
        self.home = home
        self.environment = os.environ | {"SLANTLAB_HOME": str(home)}

    def run(self, *arguments, **environment):
        command = [*SLANTLAB, *map(str, arguments)]
        return subprocess.run(command, env=self.environment | environment, capture_output=True, text=True)

    def exported(self, project):
        return [json.loads(line) for line in self.run("export", project).stdout.splitlines()]

    def postmaster(self):
        return psutil.Process(int((self.home / "postgres/data/postmaster.pid").read_text().split()[0]))

    def child(self, mark):
        """The running process of `up` whose command line has this mark, if it is not being restarted just now."""
        for process in psutil.Process(self.process.pid).children():
            with suppress(psutil.Error):
                if any(mark in word for word in process.cmdline()):
                    return process
        return None

    @contextmanager
    def up(self, *options, **environment):
        command = [*SLANTLAB, "up", "--port", 0, *options]
        with started(*command, env=self.environment | environment, stdout=subprocess.PIPE, text=True) as self.process:
            self.printed = ""
            while "is ready" not in self.printed:
                self.printed += (line := self.process.stdout.readline())
                assert line, "`up` ended before it was ready"
            self.url = re.search(r"ready at (\S+)/ ", self.printed)[1]
            self.password = "".join(re.findall(r"password: (\w+)", self.printed))
            yield self


@contextmanager
def new_installation():
    with tempfile.TemporaryDirectory(prefix="slantlab tests é ") as home:
        Path(home, "encoders").symlink_to(private_folder("encoders"))  # prepared once for all
        yield Installation(Path(home))


class Api(httpx.Client):
    """A program with a token, which it got as a person would."""

    @classmethod
    def signed_in(cls, url, username, password, **options):
        return cls._with_token(url, f"{url}/login/", {"username": username, "password": password}, options)

    @classmethod
    def joined(cls, invitation, username, **options):
        account = {"username": username, "password1": PASSWORD, "password2": PASSWORD}
        return cls._with_token(invitation.partition("/join/")[0], invitation, account, options)

    @classmethod
    def _with_token(cls, url, page, fields, options):
        with httpx.Client(timeout=PATIENCE, trust_env=False, headers={"Origin": url}, **options) as browser:
            browser.get(page)
            assert browser.post(page, data=fields | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}).is_redirect
            made = browser.post(
                f"{url}/api/v1/tokens/", json={"name": "tests"}, headers={"X-CSRFToken": browser.cookies["csrftoken"]}
            )
        headers = {"Authorization": f"Bearer {made.json()['token']}"}
        client = cls(base_url=f"{url}/api/v1/", headers=headers, timeout=PATIENCE, trust_env=False, **options)
        client.session = browser.cookies
        return client

    def call(self, method, route, **body):
        response = self.request(
            method, route, json=None if method == "GET" else body, params=body if method == "GET" else None
        )
        assert response.is_success, (route, response.text)
        return response.json() if response.content else None

    def new_project(self, name, file, **settings):
        """Returns its route, once its articles are in and nothing is left to do for them."""
        route = f"projects/{self.call('POST', 'projects/', name=name)['slug']}/"
        self.call(
            "PATCH", f"{route}settings/", **{"blind_share": 0, "held_out_share": 0, "overlap_share": 0} | settings
        )
        assert self.post(f"{route}imports/", files={"file": (file.name, file.read_bytes())}).is_success
        self.wait_until_idle()
        return route

    def invite(self, project, username, role="annotator"):
        return Api.joined(self.call("POST", f"{project}invitations/", role=role)["url"], username)

    def wait_until_idle(self, patience=PATIENCE):
        wait_for(lambda: not any(q["waiting"] or q["running"] for q in self.call("GET", "status/")["queues"]), patience)

    def exported(self, project):
        return [json.loads(line) for line in self.get(f"{project}export/").content.splitlines()]
