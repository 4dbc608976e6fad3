"""The command lines of the web server, the workers and the scheduler, for `up` and for running each alone."""

import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress

QUEUES = ("interactive", "data", "bulk", "training")
_CELERY = ["celery", "--app=slantlab.celery", "--quiet"]
SCHEDULER = [*_CELERY, "beat"]
# Celery objects to root because of pickled messages, which are never accepted here.
ENVIRONMENT = {"C_FORCE_ROOT": "1", "PYTHONWARNINGS": "ignore:You're running the worker with superuser"}


def web(address: str, processes: int = 2) -> list[str]:
    options = [
        f"--bind={address}",
        f"--workers={processes}",
        "--threads=8",
        "--keep-alive=150",  # longer than proxies and clients keep a connection, or one closes under a request
        "--graceful-timeout=3",
        "--no-control-socket",
    ]
    return ["gunicorn", "slantlab.wsgi", "--log-level=warning", *options]


def worker(queues: Sequence[str], name: str) -> list[str]:
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    return [*_CELERY, "worker", *quiet, f"--queues={','.join(queues)}", f"--hostname={name}@%h"]


def worker_plan(gpus: Sequence[str]) -> dict[str, tuple[list[str], str]]:
    """Each worker's queues and its GPU. A GPU gets one process, and interactive work never waits behind it."""
    if not gpus:
        return {queue: ([queue], "") for queue in QUEUES}
    on_gpus = {f"gpu{n}": (["bulk"] if n else ["bulk", "training"], gpu) for n, gpu in enumerate(gpus)}
    return {"interactive": (["interactive"], ""), "data": (["data"], ""), **on_gpus}


def find_gpus() -> list[str]:
    """Without importing torch, which the launcher should not keep in memory."""
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu for gpu in visible.split(",") if gpu not in ("", "-1")]
    with suppress(OSError, subprocess.SubprocessError):
        query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        return subprocess.check_output(query, text=True, stderr=subprocess.DEVNULL, timeout=20).split()
    return []
