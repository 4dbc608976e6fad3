"""Unpacks ZIP and tar archives, within limits."""

import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from slantlab_ml.errors import SlantlabError

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
LARGEST_UNPACKED = 8 * 10**9
MOST_FILES = 1_000_000

_Member = tuple[str, int, Callable[[], IO[bytes] | None]]


def unpack(archive: Path, folder: Path) -> None:
    """Only plain files are written, and only inside `folder`."""
    total = 0
    try:
        for count, (name, size, opener) in enumerate(_members(archive), 1):
            total += size
            if total > LARGEST_UNPACKED or count > MOST_FILES:
                raise SlantlabError(f"unpacks to over {LARGEST_UNPACKED / 1e9:g} GB or {MOST_FILES:,} files")
            target = folder.joinpath(*(part for part in PurePosixPath(name).parts if part.strip("/.")))
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("xb") as copy:
                if source := opener():
                    shutil.copyfileobj(source, copy)
    except (
        zipfile.BadZipFile,
        tarfile.TarError,
        zlib.error,
        lzma.LZMAError,
        EOFError,
        RuntimeError,
    ) as error:
        raise SlantlabError(f"the archive is damaged or encrypted ({str(error).splitlines()[0]})") from error


def _members(archive: Path) -> Iterator[_Member]:
    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    yield entry.filename, entry.file_size, partial(zipped.open, entry)
    else:
        with tarfile.open(archive) as packed:
            for member in packed:
                if member.isfile():
                    yield member.name, member.size, partial(packed.extractfile, member)
