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
from ipaddress import IPv4Address, IPv6Address
from urllib.parse import urlsplit

from slantlab.services import processes
from slantlab.services.child import GRACE_SECONDS
from slantlab.services.cluster import Cluster, lock
from slantlab_ml.errors import SlantlabError
from slantlab_ml.home import home

logger = logging.getLogger(__name__)

Address = IPv4Address | IPv6Address
_START_SECONDS = 90


class Child:
    def __init__(self, name: str, arguments: list[str], gpu: str = "", shared: tuple[int, ...] = ()) -> None:
        self.name, self._arguments, self._gpu, self._shared = name, arguments, gpu, shared
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "slantlab.services.child", *self._arguments],
            stdin=subprocess.PIPE,
            stdout=sys.stderr,
            pass_fds=self._shared,
            start_new_session=True,
            env=os.environ | processes.ENVIRONMENT | {"CUDA_VISIBLE_DEVICES": self._gpu},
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
def sole_use() -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(lock("up", fcntl.LOCK_EX | fcntl.LOCK_NB))
        except BlockingIOError as error:
            raise SlantlabError(f"Slantlab is already running on {home()}.") from error
        yield


@contextmanager
def sole_listener(host: Address, port: int) -> Iterator[socket.socket]:
    """Claim the home and the port before any slow work, and keep the port across restarts of the web server."""
    with sole_use(), socket.socket(socket.AF_INET6 if host.version == 6 else socket.AF_INET) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            listener.bind((str(host), port))
        except OSError as error:
            raise SlantlabError(
                f"Port {port} is taken or not allowed on {host} ({error.strerror}). Choose one with --port."
            ) from error
        yield listener


def local_url(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def running(listener: socket.socket) -> Iterator[list[Child]]:
    children: list[Child] = []
    try:
        children.append(Child("web server", processes.web(f"fd://{listener.fileno()}"), shared=(listener.fileno(),)))
        _await_web(children[0], local_url(listener))  # first, so that it does not share the processor
        for name, (queues, gpu) in processes.worker_plan(processes.find_gpus()).items():
            children.append(Child(f"{name} worker", processes.worker(queues, name), gpu))
        children.append(Child("scheduler", processes.SCHEDULER))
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


def _await_web(web: Child, url: str) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while web.process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError, HTTPException), closing(HTTPConnection(urlsplit(url).netloc, timeout=2)) as probe:
            probe.request("GET", "/healthz", headers={"Host": "localhost"})
            if probe.getresponse().status == 200:
                return
        time.sleep(0.1)
    raise SlantlabError("The web server did not start; its messages are above.")
