"""Unpacks ZIP, tar and gzip files, within limits."""

import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from slantlab_ml.errors import SlantlabError

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".gz")
LARGEST_UNPACKED = 8 * 10**9
MOST_FILES = 1_000_000
_ALWAYS_UNPACKED, _TIGHTEST_PACKING = 200 * 10**6, 200  # text packs to about a quarter

_Member = tuple[str, int, Callable[[], IO[bytes] | gzip.GzipFile | None]]


def unpack(archive: Path, folder: Path, known_as: str) -> None:
    """Only plain files are written, and only inside `folder`."""
    total = 0
    try:
        for count, (name, size, opener) in enumerate(_members(archive), 1):
            _check(total + size, count, archive, known_as)
            target = folder.joinpath(*(part for part in PurePosixPath(name).parts if part.strip("/.")))
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("xb") as copy:
                source = opener()
                while source and (block := source.read(2**20)):
                    total += copy.write(block)
                    _check(total, count, archive, known_as)  # gzip does not state a size
    except (
        zipfile.BadZipFile,
        tarfile.TarError,
        zlib.error,
        lzma.LZMAError,
        EOFError,
        RuntimeError,
        ValueError,
        gzip.BadGzipFile,
    ) as error:
        raise SlantlabError(f"{known_as}: the archive is damaged or encrypted ({error!r:.100}).") from error


def _check(size: int, files: int, archive: Path, known_as: str) -> None:
    if (
        size > min(LARGEST_UNPACKED, max(_ALWAYS_UNPACKED, _TIGHTEST_PACKING * archive.stat().st_size))
        or files > MOST_FILES
    ):
        raise SlantlabError(
            f"{known_as}: unpacks to over {LARGEST_UNPACKED / 1e9:g} GB, {_TIGHTEST_PACKING} times its size, "
            f"or {MOST_FILES:,} files."
        )


def _members(archive: Path) -> Iterator[_Member]:
    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    yield entry.filename, entry.file_size, partial(zipped.open, entry)
    elif archive.suffix.lower() == ".gz" and not archive.stem.lower().endswith(".tar"):
        with gzip.open(archive) as single:
            yield archive.stem, 0, lambda: single
    else:
        with tarfile.open(archive) as packed:
            for member in packed:
                if member.isfile():
                    yield member.name, member.size, partial(packed.extractfile, member)
