import os
import signal
import stat
from contextlib import suppress
from urllib.error import URLError
from urllib.request import urlopen

import psutil
import pytest

from slantlab_annotations.imports.importing import DEMO
from tests.system.running import wait_for

pytestmark = pytest.mark.faults


def healthy(server):
    with suppress(URLError, ConnectionError), urlopen(f"{server.url}/healthz", timeout=60) as response:
        return response.status == 200


def gone(processes):
    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return not any(map(alive, processes))


def test_up_restarts_what_dies_and_stops_everything(installation):
    with installation.up() as server:
        assert len(server.password) == 20
        assert "already running" in installation.run("up", "--port", 0).stderr
        for private in ("secrets", "postgres"):
            assert stat.S_IMODE((installation.home / private).stat().st_mode) == 0o700

        launcher = psutil.Process(server.process.pid)
        for process in (*launcher.children(), installation.postmaster()):
            process.kill()
        wait_for(lambda: healthy(server))
        assert installation.run("import", "demo", DEMO).returncode == 0
        wait_for(lambda: all(article["prediction"] for article in installation.exported("demo")))
        started = [*launcher.children(recursive=True), installation.postmaster()]
    assert server.process.returncode == 0
    wait_for(lambda: gone(started))


def test_up_works_again_after_being_killed(installation):
    with installation.up() as server:
        started = psutil.Process(server.process.pid).children(recursive=True)
        os.kill(server.process.pid, signal.SIGKILL)
    wait_for(lambda: gone(started))
    with installation.up() as server:
        assert healthy(server)
        assert "password" not in server.printed
