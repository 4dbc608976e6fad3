"""Whether a backup is whole, which is asked before anything is written from it."""

import hashlib
import os
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path, PurePosixPath
from subprocess import CompletedProcess
from typing import IO, cast

import msgspec

from slantlab_ml.errors import SlantlabError
from slantlab_ml.manifest import MODEL_FILES, folder_name

DUMP, FORMAT_1_DUMP = "slantlab-backup-2.dump", "slantlab-backup-1.dump"  # the number is the format's
CHECKSUMS = "checksums.json"
STORES = ("models", "snapshots")

ReadDump = Callable[..., CompletedProcess[str]]


class DamagedBackupError(SlantlabError):
    def __init__(self, file: Path, fault: str) -> None:
        super().__init__(f"{file} is damaged: {fault}. Nothing was restored.")


@dataclass(frozen=True)
class Backup:
    file: Path
    checksums: dict[str, str]  # of its members, as they are now

    @property
    def dump(self) -> str:
        return DUMP if DUMP in self.checksums else FORMAT_1_DUMP

    @property
    def stored(self) -> list[str]:
        """The members that go into the store."""
        paths = map(PurePosixPath, self.checksums)
        return [
            str(path) for path in paths if len(path.parts) > 1 and path.parts[0] in STORES and ".." not in path.parts
        ]


def verified(file: Path) -> Backup:
    """Format 1 has no checksums of its own. It gets the rest of its checks from `check_format_1`."""
    try:
        with tarfile.open(file, "r:") as archive:
            checksums = {}
            for entry in archive:
                if content := entry.isfile() and archive.extractfile(entry):
                    checksums[entry.name] = checksum_of(content)
            listing = archive.extractfile(CHECKSUMS) if checksums.pop(CHECKSUMS, None) else None
            listed = msgspec.json.decode(listing.read(), type=dict[str, str]) if listing else None
            end = archive.offset
    except (tarfile.TarError, msgspec.DecodeError, UnicodeError) as error:
        raise SlantlabError(f"{file} is not a backup, or is damaged ({error}). Nothing was restored.") from error
    if DUMP not in checksums and FORMAT_1_DUMP not in checksums:
        raise SlantlabError(f"{file} is not a backup that this Slantlab can read.")
    _check_ending(file, end)
    if DUMP in checksums:
        if listed is None:
            raise DamagedBackupError(file, "its end is missing")
        if wrong := sorted(name for name, _ in set(listed.items()) ^ set(checksums.items())):
            raise DamagedBackupError(file, f"{wrong[0]} is missing, or does not match its checksum")
    return Backup(file, checksums)


def checksum_of(content: IO[bytes]) -> str:
    return hashlib.file_digest(cast(BufferedReader, content), "sha256").hexdigest()


def check_format_1(backup: Backup, read_dump: ReadDump) -> None:
    """The dump's data is compressed with checksums, and it names each stored file after that file's content."""
    if (read := read_dump(f"--file={os.devnull}")).returncode:
        raise DamagedBackupError(backup.file, f"its database cannot be read ({read.stderr.strip()[-200:]})")
    for folder in {row["folder"] for row in _rows(read_dump, "versions_modelversion")} - {""}:
        digests = [bytes.fromhex(backup.checksums.get(f"models/{folder}/{name}", "")) for name in MODEL_FILES]
        if folder_name(digests) != folder:
            raise DamagedBackupError(backup.file, f"the model {folder} is missing, or does not match its checksum")
    for row in _rows(read_dump, "datasets_snapshot"):
        if row["file"] and backup.checksums.get(f"snapshots/{row['file']}") != row["checksum"]:
            raise DamagedBackupError(
                backup.file, f"the snapshot {row['file']} is missing, or does not match its checksum"
            )


def _check_ending(file: Path, end: int) -> None:
    """A tar file ends in two blocks of zeros, filled up to a whole record. Its reader stops at any one such block."""
    with file.open("rb") as content:
        content.seek(end)
        rest = content.read(2 * tarfile.RECORDSIZE)
    marker = 2 * tarfile.BLOCKSIZE
    if any(rest) or not marker <= len(rest) < marker + tarfile.RECORDSIZE:
        raise DamagedBackupError(file, "it was cut short, or part of it was overwritten")


def _rows(read_dump: ReadDump, table: str) -> list[dict[str, str]]:
    """From the COPY statement that fills the table."""
    script = read_dump("--data-only", f"--table={table}", "--file=-").stdout
    statement, _, data = script.partition("\nCOPY ")[2].partition("\n")
    columns = statement.partition("(")[2].partition(")")[0].split(", ")
    lines = f"\n{data}".partition("\n\\.")[0].split("\n")
    return [dict(zip(columns, line.split("\t"), strict=True)) for line in lines if line]
