"""A file of any size as lines of text."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import charset_normalizer

from slantlab_annotations.formats.reading import PlacedError

LONGEST_LINE = 50_000_000  # characters; also the limit for a kind of file that is read whole
_SAMPLE = 2**18
_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]  # of English text, the likeliest first
_ENDING = re.compile(r"\r\r?\n|\r")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def pieces_of(path: Path, size: int = LONGEST_LINE) -> Iterator[str]:
    """Lines, with their endings as they were saved, in pieces of at most `size`."""
    encoding = _encoding_of(path)
    try:
        with path.open(encoding="utf_8_sig" if encoding == "utf_8" else encoding, newline="\n") as file:
            yield from iter(partial(file.readline, size), "")
    except UnicodeError as error:
        raise PlacedError("further down", f"the file begins in {encoding} but goes on in another encoding") from error


def lines_of(path: Path) -> Iterator[str]:
    """Cut at line ends only: `splitlines` also cuts at characters that are legal inside a JSON string."""
    for number, line in enumerate(pieces_of(path), 1):
        if len(line) == LONGEST_LINE:
            raise PlacedError(f"line {number}", f"longer than {LONGEST_LINE:,} characters")
        yield from _LINE.findall(_ENDING.sub("\n", line)) if "\r" in line else (line,)


def text_of(path: Path) -> str:
    if path.stat().st_size > LONGEST_LINE:
        raise PlacedError("line 1", f"this kind of file may have up to {LONGEST_LINE / 1e6:g} MB")
    return "".join(lines_of(path))


def _encoding_of(path: Path) -> str:
    """Judged by the first block that is not plain ASCII, less any character that its end cuts."""
    with path.open("rb") as file:
        sample = next((b for b in iter(partial(file.read, _SAMPLE), b"") if not b.isascii() or b"\0" in b), b"")
    end = len(sample)
    while _SAMPLE >= end > _SAMPLE // 2 and len(sample) == _SAMPLE and not sample[end - 2 : end].isascii():
        end -= 4
    found = charset_normalizer.from_bytes(
        sample[:end], cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False
    )
    if not found:
        raise PlacedError("line 1", "this is not text in UTF-8, UTF-16 or Windows-1252")
    # Its own ranking can prefer a misreading of UTF-8 that holds unusual characters.
    return min((match.encoding for match in found), key=_ENCODINGS.index)
