import re
from collections.abc import Iterable, Iterator

from slantlab_annotations.formats.reading import PlacedError, Record
from slantlab_annotations.formats.text import LONGEST_LINE

Lines = Iterable[str]
Placed = Iterator[tuple[int, Record]]  # each with the line that it starts at

LONGEST_MARK = 200  # characters of a line that parts two articles, with the spaces that centre it


def is_mark(line: str, mark: re.Pattern[str]) -> bool:
    return len(line) <= LONGEST_MARK and bool(mark.fullmatch(" ".join(line.split())))


def cut(lines: Lines, mark: re.Pattern[str]) -> Iterator[tuple[int, list[str]]]:
    """The lines between two marks, with single spaces. Each part but the last ends with its mark."""
    start, part, size = 1, list[str](), 0
    for number, line in enumerate(lines, 1):
        part.append(" ".join(line.split()))
        size += len(line)
        if size > LONGEST_LINE:
            raise PlacedError(f"line {start}", f"no article ends within {LONGEST_LINE:,} characters")
        if is_mark(line, mark):
            yield start, part
            start, part, size = number, [], 0
    yield start, part


def paragraphs_of(lines: list[str]) -> list[str]:
    """Blank lines part them."""
    return [" ".join(part.split()) for part in "\n".join(lines).split("\n\n") if part.strip()]
