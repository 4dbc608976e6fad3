"""Python runs this in every process that has its folder on PYTHONPATH. Only the fault tests put it there."""

import errno
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from slantlab_ml.document import Document

_DISK_IS_FULL = os.path.join(os.environ["SLANTLAB_HOME"], "the disk is full")  # noqa: PTH118
_WORKERS = {"features": "--queues=bulk", "checkpoints": "--queues=training"}


def _no_new_files(event, arguments):
    creating = event == "os.mkdir" or (event == "open" and isinstance(arguments[0], str) and arguments[2] & os.O_CREAT)
    if creating and os.path.exists(_DISK_IS_FULL) and not os.path.exists(arguments[0]):  # noqa: PTH110
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def _die_on_request(event, arguments):
    """A file called "kill at features" ends the next analysis at its cache, and one for "checkpoints" a training."""
    folder = {"os.utime": "features", "os.rename": "checkpoints"}.get(event)
    if folder and f"/{folder}/" in str(arguments[0]) and _WORKERS[folder] in sys.orig_argv:
        with suppress(FileNotFoundError):
            Path(os.environ["SLANTLAB_HOME"], f"kill at {folder}").unlink()
            os.kill(os.getpid(), signal.SIGKILL)


def _content(document, content=Document.content):
    if document.title == "Poison":
        os.kill(os.getpid(), signal.SIGKILL)
    return content(document)


sys.addaudithook(_no_new_files)
sys.addaudithook(_die_on_request)
if {"--queues=bulk", "--queues=interactive"} & set(sys.orig_argv):
    Document.content = _content
