"""One file with everything that is stored: a dump of the database, and the models and snapshots."""

import logging
import os
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from django.core.files import File
from django.core.files.storage import Storage, storages
from django.db import connection
from psycopg.conninfo import make_conninfo

from slantlab.services.binaries import find_binaries
from slantlab_ml.errors import SlantlabError
from slantlab_ml.home import written_aside

logger = logging.getLogger(__name__)

_DUMP = "slantlab-backup-1.dump"  # the number is the format's
_STORES = ("models", "snapshots")
_DISPOSABLE = ("pgmq.q_*", "django_session", "jobs_worker", "projects_summary")


def back_up(file: Path) -> None:
    """Safe while Slantlab runs: the dump is of one moment, and a stored file never changes."""
    with written_aside(file) as draft:
        dump = draft.with_name(f"{draft.name}.dump")
        _run(
            "pg_dump",
            "--format=custom",
            "--compress=1",
            f"--file={dump}",
            *(f"--exclude-table-data={t}" for t in _DISPOSABLE),
        )
        draft.touch(0o600)
        with tarfile.open(draft, "w") as archive:
            archive.add(dump, _DUMP)
            for store in _STORES:
                for name in _files_in(storages[store]):
                    try:
                        with storages[store].open(name) as content:
                            entry = tarfile.TarInfo(f"{store}/{name}")
                            entry.size = content.size
                            archive.addfile(entry, content)
                    except FileNotFoundError:
                        logger.warning("%s/%s was deleted during the backup", store, name)
        with draft.open("rb") as written:
            os.fsync(written.fileno())


def restore(file: Path) -> None:
    tables = connection.introspection.table_names()
    with connection.cursor() as cursor:
        for table in {"accounts_user", "projects_project"} & set(tables):
            cursor.execute(f"SELECT EXISTS (SELECT FROM {table})")
            if cursor.fetchone()[0]:
                raise SlantlabError(
                    "This database already has accounts or projects. Restore into a new home or database."
                )
    if tables and "projects_project" not in tables:
        raise SlantlabError("This database has another program's tables. Restore into an empty one.")
    with tempfile.TemporaryDirectory() as scratch:
        _unpack(file, dump := Path(scratch, _DUMP))
        with connection.cursor() as cursor:  # a command has set the empty database up
            cursor.execute("DROP SCHEMA IF EXISTS pgmq CASCADE")
            for table in tables:
                cursor.execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)} CASCADE")
        _run("pg_restore", "--single-transaction", "--no-owner", "--no-privileges", str(dump))
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")


def _unpack(file: Path, dump: Path) -> None:
    try:
        with tarfile.open(file, "r:") as archive:
            entries = [entry for entry in archive.getmembers() if entry.isfile()]  # this reads to the end, or fails
            for entry in entries if _DUMP in archive.getnames() else ():
                (store, *rest), content = PurePosixPath(entry.name).parts, archive.extractfile(entry)
                if content and entry.name == _DUMP:
                    with dump.open("wb") as copy:
                        shutil.copyfileobj(content, copy)
                elif content and store in _STORES and ".." not in rest:
                    storages[store].save("/".join(rest), File(content))
    except tarfile.TarError as error:
        raise SlantlabError(f"{file} is not a backup, or is damaged ({error}).") from error
    if not dump.exists():
        raise SlantlabError(f"{file} is not a backup that this Slantlab can read.")


def _files_in(storage: Storage, folder: str = "") -> Iterator[str]:
    try:
        folders, files = storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (folder + name for name in sorted(files))
    for inner in sorted(folders):
        yield from _files_in(storage, f"{folder}{inner}/")


def _run(program: str, *arguments: str) -> None:
    given = connection.get_connection_params()
    password = {"PGPASSWORD": given.pop("password")} if "password" in given else {}  # others can read a command line
    database = make_conninfo("", **{key: value for key, value in given.items() if isinstance(value, str | int)})
    binaries = find_binaries(connection.connection.info.server_version // 10_000, {}, "pg_dump")
    done = subprocess.run(
        [binaries / program, f"--dbname={database}", *arguments],
        env=os.environ | password,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SlantlabError(f"{program} failed: {done.stderr.strip()[-600:]}")
