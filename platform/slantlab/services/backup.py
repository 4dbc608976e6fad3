"""One file with everything that is stored: a dump of the database, and the models and snapshots."""

import io
import logging
import os
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

import msgspec
from django.core.files import File
from django.core.files.storage import Storage, storages
from django.db import connection
from psycopg.conninfo import make_conninfo

from slantlab.services.backup_checks import CHECKSUMS, DUMP, STORES, Backup, check_format_1, checksum_of
from slantlab.services.binaries import find_binaries
from slantlab_annotations.articles.words import CONFIGS
from slantlab_ml.errors import SlantlabError
from slantlab_ml.home import written_aside

logger = logging.getLogger(__name__)

_DISPOSABLE = ("pgmq.q_*", "django_session", "jobs_worker", "projects_summary")
_SECRET = ("suggestions_serverkey",)


def back_up(file: Path) -> None:
    """Safe while Slantlab runs: the dump is of one moment, and a stored file never changes."""
    with written_aside(file) as draft:
        dump = draft.with_name(f"{draft.name}.dump")
        _run(
            "pg_dump",
            "--format=custom",
            "--compress=1",
            f"--file={dump}",
            *(f"--exclude-table-data={t}" for t in (*_DISPOSABLE, *_SECRET)),
        )
        draft.touch(0o600)
        with tarfile.open(draft, "w") as archive:
            with dump.open("rb") as content:
                checksums = {DUMP: _add(archive, DUMP, content)}
            for store in STORES:
                for name in _files_in(storages[store]):
                    try:
                        with storages[store].open(name) as content:
                            checksums[f"{store}/{name}"] = _add(archive, f"{store}/{name}", content)
                    except FileNotFoundError:
                        logger.warning("%s/%s was deleted during the backup", store, name)
            _add(archive, CHECKSUMS, io.BytesIO(msgspec.json.encode(checksums)))  # last, so that a cut file lacks it
        with draft.open("rb") as written:
            os.fsync(written.fileno())


def restore(backup: Backup) -> None:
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
        dump = Path(scratch, "dump")
        with tarfile.open(backup.file, "r:") as archive:
            with dump.open("wb") as copy:
                shutil.copyfileobj(_content(archive, backup.dump), copy)
            if backup.dump != DUMP:
                check_format_1(backup, partial(_read_dump, dump))
            for name in backup.stored:
                store, _, path = name.partition("/")
                storages[store].save(path, File(_content(archive, name)))
        with connection.cursor() as cursor:  # a command has set the empty database up
            cursor.execute("DROP SCHEMA IF EXISTS pgmq CASCADE")
            for table in tables:
                cursor.execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)} CASCADE")
            cursor.execute(f"DROP TEXT SEARCH DICTIONARY IF EXISTS {', '.join(CONFIGS)} CASCADE")
        _run("pg_restore", "--single-transaction", "--no-owner", "--no-privileges", str(dump))
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")


def _add(archive: tarfile.TarFile, name: str, content: IO[bytes]) -> str:
    """Returns its SHA-256."""
    checksum = checksum_of(content)
    entry = tarfile.TarInfo(name)
    entry.size = content.seek(0, os.SEEK_END)
    content.seek(0)
    archive.addfile(entry, content)
    return checksum


def _content(archive: tarfile.TarFile, name: str) -> IO[bytes]:
    content = archive.extractfile(name)
    assert content  # `verified` lists only files
    return content


def _read_dump(dump: Path, *options: str) -> "subprocess.CompletedProcess[str]":
    """Has `pg_restore` write SQL, which touches no database."""
    return subprocess.run(
        [_program("pg_restore"), *options, dump], capture_output=True, encoding="utf-8", errors="replace"
    )


def _program(name: str) -> Path:
    return find_binaries(connection.connection.info.server_version // 10_000, {}, "pg_dump") / name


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
    done = subprocess.run(
        [_program(program), f"--dbname={database}", *arguments],
        env=os.environ | password,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SlantlabError(f"{program} failed: {done.stderr.strip()[-600:]}")
