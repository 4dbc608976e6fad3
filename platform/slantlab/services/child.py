"""Runs a module, such as gunicorn or celery, for as long as the launcher lives."""

import os
import runpy
import signal
import sys
import threading
import time

GRACE_SECONDS = 5


def _follow_launcher() -> None:
    os.read(0, 1)  # returns when the launcher closes its end, as the system does for a killed one
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_follow_launcher, daemon=True).start()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
