"""The rows of a delimited file, however it treats quotation marks."""

import csv
from collections.abc import Iterator
from itertools import islice
from typing import Literal

from slantlab_annotations.formats.reading import PlacedError
from slantlab_annotations.formats.text import LONGEST_LINE, InputFile

Row = tuple[int, list[str]]  # its number and its cells
Quoting = Literal["doubled", "escaped", "none"]  # by the standard, by R's `write.table`, and by Stata or a script

csv.field_size_limit(LONGEST_LINE)


def numbered(file: InputFile, delimiter: str, after: int = 0, quoting: Quoting = "doubled") -> Iterator[Row]:
    lines: Iterator[str] = islice(file.lines(), after, None)
    if quoting == "escaped":
        lines = (line.replace('\\"', '""') for line in lines)  # R escapes no backslash
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_NONE if quoting == "none" else csv.QUOTE_MINIMAL,
    )
    line = after + 1
    for cells in reader:
        yield line, cells
        line = after + reader.line_num + 1


def rows_after(file: InputFile, delimiter: str, header: int, columns: int) -> Iterator[Row]:
    """Nearly every file follows the standard, so another way is tried only from the row where that fails."""
    last = header
    try:
        for line, cells in numbered(file, delimiter, header):
            yield line, cells
            last = line + sum(cell.count("\n") for cell in cells)
    except csv.Error as error:
        ways: list[Quoting] = ["escaped", "none"] if delimiter == "\t" else ["escaped"]
        quoting = next((way for way in ways if _fits(numbered(file, delimiter, header, way), columns, way)), None)
        if not quoting:
            raise PlacedError(f"line {last + 1}", f"a quotation mark is unclosed or not doubled ({error})") from error
        yield from numbered(file, delimiter, last, quoting)


def _fits(rows: Iterator[Row], columns: int, quoting: Quoting) -> bool:
    """A doubled quotation mark shows a standard file that is damaged."""
    try:
        for _, cells in rows:
            if cells and (len(cells) not in (columns, columns + 1) or (quoting == "none" and '""' in "\t".join(cells))):
                return False
    except csv.Error:
        return False
    return True
