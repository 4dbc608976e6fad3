"""PostgreSQL's programs: the machine's own, or else conda-forge's build."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from slantlab_ml.errors import SlantlabError
from slantlab_ml.home import home

OLDEST, INSTALLED = 14, 17
_USUAL_PLACES = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql@*/bin",
    "usr/local/opt/postgresql@*/bin",
)


def find_binaries(major: int | None, run_as: dict[str, Any], program: str = "postgres") -> Path:
    """The folder of that program and its fellows. A cluster opens only with the major version that made it."""
    for folder in _candidates():
        found = _major_version(folder / program, run_as)
        if found and (found == major if major else found >= OLDEST):
            return folder
    return _install(major or INSTALLED)


def _candidates() -> Iterator[Path]:
    yield from home().glob("postgresql-*/bin")
    if initdb := shutil.which("initdb"):
        yield Path(initdb).resolve().parent
    for pattern in _USUAL_PLACES:
        yield from sorted(Path("/").glob(pattern), reverse=True)


def _major_version(program: Path, run_as: dict[str, Any]) -> int | None:
    try:
        answer = subprocess.run([program, "--version"], capture_output=True, text=True, cwd="/", **run_as)
    except OSError:
        return None
    version = re.search(r"\) (\d+)", answer.stdout)
    return int(version[1]) if version else None


def _install(major: int) -> Path:
    import rattler  # needed only on a machine without PostgreSQL

    prefix = home() / f"postgresql-{major}"
    sys.stderr.write(f"PostgreSQL {major} is not on this machine. Installing it from conda-forge into {prefix}\n")

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"], [f"postgresql {major}.*"], virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, prefix, show_progress=sys.stderr.isatty())

    umask = os.umask(0o022)  # the programs may have to run as another user
    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors share no base class
        shutil.rmtree(prefix, ignore_errors=True)
        raise SlantlabError(
            f"PostgreSQL {major} could not be installed ({error}). Install it yourself, or set DATABASE_URL."
        ) from error
    finally:
        os.umask(umask)
    return prefix / "bin"
