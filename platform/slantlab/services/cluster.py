"""The private PostgreSQL cluster under SLANTLAB_HOME. It listens on a Unix socket only."""

import fcntl
import hashlib
import os
import pwd
import shutil
import stat
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from slantlab.services.binaries import find_binaries
from slantlab_ml.errors import SlantlabError
from slantlab_ml.home import home, private_folder

ROLE = "slantlab"
DATABASE = "postgres"
_LONGEST_SOCKET_FOLDER = 93  # bytes


def socket_folder() -> Path:
    folder = home() / "postgres"
    if len(bytes(folder)) <= _LONGEST_SOCKET_FOLDER and not set(str(folder)) & set(",'\"\\"):
        return folder
    return Path("/tmp") / f"slantlab-{hashlib.sha256(bytes(folder)).hexdigest()[:16]}"


def private_connection() -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.postgresql",
        "HOST": str(socket_folder()),
        "PORT": 5432,
        "USER": ROLE,
        "NAME": DATABASE,
    }


@contextmanager
def lock(name: str, mode: int = fcntl.LOCK_EX) -> Iterator[int]:
    """A lock among this home's processes, which the system releases if its holder is killed."""
    with (private_folder("locks") / name).open("w") as file:
        fcntl.flock(file, mode)
        yield file.fileno()


class Cluster:
    def __init__(self) -> None:
        self.folder = home() / "postgres"
        self.data = self.folder / "data"
        self.log = self.folder / "server.log"
        self.owner = _owner(self.folder)
        self._run_as: dict[str, Any] = {}
        if self.owner != os.geteuid():
            self._run_as = {"user": self.owner, "group": pwd.getpwuid(self.owner).pw_gid, "extra_groups": []}

    @contextmanager
    def in_use(self) -> Iterator["Cluster"]:
        """Start the cluster if need be. The last process to leave stops it."""
        with lock("cluster-users", fcntl.LOCK_SH) as users:
            try:
                self.ensure_running()
                yield self
            finally:
                try:
                    fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    pass
                else:
                    self._stop()

    def ensure_running(self) -> None:
        with lock("cluster-start"):
            if not self.data.exists():
                self._create()
            if not self._running():
                self._start()

    @cached_property
    def _binaries(self) -> Path:
        version = self.data / "PG_VERSION"
        return find_binaries(int(version.read_text()) if version.exists() else None, self._run_as)

    def _running(self) -> bool:
        return self.data.exists() and self._run("pg_ctl", "status", "-D", self.data).returncode == 0

    def _create(self) -> None:
        self._own(self.folder)
        if self._run_as:
            self._let_owner_in()
        draft = self.folder / "data.partial"
        shutil.rmtree(draft, ignore_errors=True)
        # Only the folder's owner can reach the socket, so no password is needed.
        made = self._run("initdb", "-D", draft, "-U", ROLE, "--auth=trust", "--encoding=UTF8", "--no-locale")
        if made.returncode:
            raise SlantlabError(f"PostgreSQL could not create its data folder: {made.stderr.strip()}")
        draft.rename(self.data)

    def _start(self) -> None:
        self._own(socket_folder())
        options = f"-p 5432 -c listen_addresses= -c jit=off -c max_connections=200 -k '\"{socket_folder()}\"'"
        started = self._run("pg_ctl", "start", "-D", self.data, "-l", self.log, "-o", options, "-t", "300")
        if started.returncode:
            reason = self.log.read_text(errors="replace")[-600:] if self.log.exists() else started.stderr
            raise SlantlabError(f"PostgreSQL did not start. Its log, {self.log}, ends:\n{reason.strip()}")

    def _stop(self) -> None:
        if self._running():
            self._run("pg_ctl", "stop", "-D", self.data, "-m", "fast")

    def _own(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid not in (self.owner, os.geteuid()):
            raise SlantlabError(f"{folder} is needed for the database, but belongs to someone else.")
        os.chown(folder, self.owner, -1)
        folder.chmod(0o700)

    def _let_owner_in(self) -> None:
        """Let PostgreSQL's user pass through our own folder, but through nobody's home."""
        if all(Path(user.pw_dir) != home() for user in pwd.getpwall()):
            home().chmod(home().stat().st_mode | stat.S_IXOTH)
        if subprocess.run(["test", "-x", self.folder], cwd="/", **self._run_as).returncode:
            raise SlantlabError(
                f"PostgreSQL does not run as root, and the user {pwd.getpwuid(self.owner).pw_name} cannot reach "
                f"{home()}. Set SLANTLAB_HOME to a folder outside private ones, such as /var/lib/slantlab."
            )

    def _run(self, program: str, *arguments: object) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            [self._binaries / program, *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            cwd="/",
            env={"PATH": os.defpath, "LC_ALL": "C"},
            start_new_session=True,  # Ctrl-C is for us, who stop the database last
            **self._run_as,
        )


def _owner(folder: Path) -> int:
    if os.geteuid() != 0:
        return os.geteuid()
    if folder.exists() and folder.stat().st_uid != 0:
        return folder.stat().st_uid
    try:
        return pwd.getpwnam("postgres").pw_uid
    except KeyError:
        return pwd.getpwnam("nobody").pw_uid
