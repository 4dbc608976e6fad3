"""A file of any size as lines of text."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import charset_normalizer
from charset_normalizer.utils import any_specified_encoding

from slantlab_annotations.formats.reading import PlacedError
from slantlab_ml.errors import SlantlabError

LONGEST_LINE = 50_000_000  # characters; also the limit for a kind of file that is read whole
# Those that news is saved in, the likeliest first.
ENCODINGS = {
    "utf_8": "UTF-8",
    "cp1252": "Windows-1252",
    "mac_roman": "Mac Roman",
    "cp1250": "Windows-1250",
    "cp1251": "Windows-1251",
    "cp1253": "Windows-1253",
    "cp1255": "Windows-1255",
    "cp1256": "Windows-1256",
    "gb18030": "GB18030",
    "cp932": "Shift_JIS",
    "cp949": "CP949",
    "big5": "Big5",
    "utf_16": "UTF-16",
    "utf_16_le": "UTF-16LE",
    "utf_16_be": "UTF-16BE",
    "utf_32": "UTF-32",
}
_SAMPLE = 2**18
_DECLARE_THEIRS = (".html", ".htm", ".xml", ".rss", ".atom")
_ENDING = re.compile(r"\r\r?\n|\r")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


@dataclass
class InputFile:
    path: Path
    chosen_encoding: str = ""
    guessed_encoding: str = ""  # its usual name, once text was read in one that nothing in the file vouches for

    @cached_property
    def encoding(self) -> str:
        if self.chosen_encoding:
            return checked_encoding(self.chosen_encoding)
        with self.path.open("rb") as file:
            opening = file.read(_SAMPLE)
            file.seek(0)
            sample = _first_telling_block(iter(partial(file.read, _SAMPLE), b""))
        declared = any_specified_encoding(opening) if self.path.suffix.lower() in _DECLARE_THEIRS else None
        found = encoding_of(sample, declared)
        if not found.startswith("utf") and (declared or "utf").startswith(("utf", "ascii")):
            self.guessed_encoding = ENCODINGS.get(found, found)
        return found

    def pieces(self, size: int = LONGEST_LINE) -> Iterator[str]:
        """Lines, with their endings as they were saved, in pieces of at most `size`."""
        encoding = "utf_8_sig" if self.encoding == "utf_8" else self.encoding
        try:
            with self.path.open(encoding=encoding, newline="\n") as file:
                yield from iter(partial(file.readline, size), "")
        except UnicodeError as error:
            name = ENCODINGS.get(self.encoding, self.encoding)
            raise PlacedError(self._first_undecodable_line(), f"not text in {name}; choose its encoding") from error

    def lines(self) -> Iterator[str]:
        """Cut at line ends only: `splitlines` also cuts at characters that are legal inside a JSON string."""
        for number, line in enumerate(self.pieces(), 1):
            if len(line) == LONGEST_LINE:
                raise PlacedError(f"line {number}", f"longer than {LONGEST_LINE:,} characters")
            yield from _LINE.findall(_ENDING.sub("\n", line)) if "\r" in line else (line,)

    def text(self) -> str:
        self.check_size()
        return "".join(self.lines())

    def check_size(self) -> None:
        """For a kind of file that is read whole."""
        if self.path.stat().st_size > LONGEST_LINE:
            raise PlacedError("line 1", f"this kind of file may have up to {LONGEST_LINE / 1e6:g} MB")

    def _first_undecodable_line(self) -> str:
        number = 1
        with self.path.open(encoding=self.encoding, errors="replace", newline="\n") as file, suppress(UnicodeError):
            for piece in iter(partial(file.readline, _SAMPLE), ""):
                if "\ufffd" in piece:
                    break
                number += piece.endswith("\n")
        return f"line {number}"


def checked_encoding(name: str) -> str:
    try:
        b"x".decode(name, "replace")
        return codecs.lookup(name).name.replace("-", "_").removesuffix("_sig")
    except (LookupError, ValueError):
        raise SlantlabError(f"There is no encoding called {name[:40]!r}. Try UTF-8 or Windows-1252.") from None


def encoding_of(sample: bytes, declared: str | None) -> str:
    """A page keeps its declaration when it is saved again as UTF-8, so that comes first."""
    if declared in ("latin_1", "iso8859_1"):
        declared = "cp1252"  # as browsers read it
    if _is_utf_8(sample):
        return "utf_8"
    is_telling = declared and not declared.startswith(("utf", "ascii"))
    candidates = [str(declared)] if is_telling else list(ENCODINGS)
    matches = charset_normalizer.from_bytes(
        sample, steps=64, cp_isolation=candidates, threshold=1.0, preemptive_behaviour=False
    )
    # Its own ranking breaks ties by the alphabet, and so reads an English file's "£" as "Ł".
    ranked = [
        (round(match.chaos, 2), candidates.index(name), name)
        for match in matches
        for name in match.could_be_from_charset
        if name in candidates
    ]
    if not ranked:
        raise PlacedError("line 1", "this is not text in any usual encoding; if it is text, choose its encoding")
    return min(ranked)[-1]


def _is_utf_8(sample: bytes) -> bool:
    """The library can take unusual UTF-8 for Chinese. A few stray bytes are named later, with their line."""
    text = sample.decode(errors="replace")
    stray = len(text) - len(sample.decode(errors="ignore"))
    sound = len(text) - len(text.encode("ascii", "ignore")) - stray
    is_wider = 20 * sample.count(0) > len(sample)  # UTF-16 or UTF-32
    return not is_wider and sound >= stray


def _first_telling_block(blocks: Iterator[bytes]) -> bytes:
    """The first that is not plain ASCII, less any character that its end cuts."""
    block = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
    end = len(block)
    while len(block) == _SAMPLE and end > _SAMPLE // 2 and not block[end - 2 : end].isascii():
        end -= 4
    return block[:end]
