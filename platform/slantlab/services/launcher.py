"""Starts the web server, the workers and the scheduler, and restarts whichever dies."""

import fcntl
import logging
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException

from slantlab.services.child import GRACE_SECONDS
from slantlab.services.cluster import Cluster, lock
from slantlab_ml.errors import SlantlabError
from slantlab_ml.home import home

logger = logging.getLogger(__name__)

HOST = "127.0.0.1"
QUEUES = ("interactive", "bulk", "training")
_START_SECONDS = 90


class Child:
    def __init__(self, name: str, arguments: list[str], shared: tuple[int, ...] = ()) -> None:
        self.name, self._arguments, self._shared = name, arguments, shared
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "slantlab.services.child", *self._arguments],
            stdin=subprocess.PIPE,
            stdout=sys.stderr,
            pass_fds=self._shared,
            start_new_session=True,
            # Celery objects to root because of pickled messages, which are never accepted here.
            env=os.environ | {"C_FORCE_ROOT": "1", "PYTHONWARNINGS": "ignore:You're running the worker with superuser"},
        )

    def ask_to_stop(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()

    def reap(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(GRACE_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)  # also whatever it started
        self.process.wait()


@contextmanager
def sole_listener(port: int) -> Iterator[socket.socket]:
    """Claim the home and the port before any slow work, and keep the port across restarts of the web server."""
    with ExitStack() as stack:
        try:
            stack.enter_context(lock("up", fcntl.LOCK_EX | fcntl.LOCK_NB))
        except BlockingIOError as error:
            raise SlantlabError(f"Slantlab is already running on {home()}.") from error
        listener = stack.enter_context(socket.socket())
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            listener.bind((HOST, port))
        except OSError as error:
            raise SlantlabError(
                f"Port {port} is taken or not allowed ({error.strerror}). Choose one with --port."
            ) from error
        yield listener


@contextmanager
def running(listener: socket.socket) -> Iterator[list[Child]]:
    celery = ["celery", "--app=slantlab.celery", "--quiet"]
    worker = [*celery, "worker", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    web = ["gunicorn", "slantlab.wsgi", f"--bind=fd://{listener.fileno()}", "--workers=2", "--threads=8"]
    web += ["--log-level=warning", "--graceful-timeout=3", "--no-control-socket"]
    children: list[Child] = []
    try:
        children.append(Child("web server", web, (listener.fileno(),)))
        for queue in QUEUES:
            children.append(Child(f"{queue} worker", [*worker, f"--queues={queue}", f"--hostname={queue}@%h"]))
        children.append(Child("scheduler", [*celery, "beat"]))
        _await_web(children[0], listener.getsockname()[1])
        yield children
    finally:
        for child in children:
            child.ask_to_stop()
        for child in children:
            child.reap()


def supervise(children: list[Child], cluster: Cluster | None) -> None:
    """Runs until interrupted."""
    while True:
        time.sleep(2)
        try:
            if cluster:
                cluster.ensure_running()
        except SlantlabError as error:
            logger.error("%s", error)
        for child in children:
            if (status := child.process.poll()) is not None:
                logger.warning("The %s ended with status %s, and is being restarted", child.name, status)
                child.ask_to_stop()
                child.reap()
                child.start()


def _await_web(web: Child, port: int) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while web.process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError, HTTPException), closing(HTTPConnection(HOST, port, timeout=2)) as probe:
            probe.request("GET", "/healthz")
            if probe.getresponse().status == 200:
                return
        time.sleep(0.1)
    raise SlantlabError("The web server did not start; its messages are above.")
