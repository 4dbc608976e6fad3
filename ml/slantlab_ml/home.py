"""Where state lives on this machine."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def home() -> Path:
    if chosen := os.environ.get("SLANTLAB_HOME"):
        return Path(chosen).expanduser().resolve()
    if os.geteuid() == 0:
        # PostgreSQL runs as another user, who cannot enter root's own home.
        return Path("/usr/local/var/slantlab" if sys.platform == "darwin" else "/var/lib/slantlab")
    return platformdirs.user_data_path("slantlab")


def private_folder(name: str) -> Path:
    folder = home() / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def written_aside(target: Path) -> Iterator[Path]:
    """Yield a path to fill, as a file or a folder. It becomes `target` only if the block ends well."""
    scratch = Path(tempfile.mkdtemp(dir=target.parent, prefix=".partial-"))
    try:
        yield scratch / target.name
        (scratch / target.name).replace(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
