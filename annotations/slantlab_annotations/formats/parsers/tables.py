"""CSV, TSV, xlsx and Parquet."""

import csv
import datetime
import json
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from slantlab_annotations.formats.reading import Choices, PlacedError, Records
from slantlab_annotations.formats.records import NoTextError, match_fields, names_an_article
from slantlab_annotations.formats.text import LONGEST_LINE, lines_of

Row = tuple[int, list[str]]  # its number and its cells

LARGEST_WORKBOOK = 10**9  # bytes, unpacked
WHOLE_RECORD = "slantlab"  # the column of our Parquet files that holds each article's JSON, less its text
_HEADER_WITHIN = 30  # rows
csv.field_size_limit(LONGEST_LINE)


def parse_csv(path: Path, choices: Choices) -> Records:
    candidates = []
    for delimiter in "\t,;|":  # with a single column, a tab is the least likely to occur in it
        with suppress(csv.Error):
            for row in islice(_numbered(path, delimiter), _HEADER_WITHIN):
                names = [cell for cell in row[1] if delimiter != "\t" or not re.search("[,;|]", cell)]
                candidates.append((_header_rank((row[0], names), choices), len(row[1]), delimiter, row))
    if not candidates:
        raise PlacedError("line 1", "there is no header row")
    *_, delimiter, header = max(candidates, key=lambda candidate: candidate[:2])
    last = header[0]

    def rows() -> Iterator[tuple[str, list[str]]]:
        nonlocal last
        for row, (line, cells) in enumerate(_numbered(path, delimiter, after=header[0]), header[0] + 1):
            yield str(line) if row == line else f"{line} (row {row})", cells  # a spreadsheet shows rows
            last = line + "".join(cells).count("\n")

    try:
        yield from _records("line", header, rows(), choices, f"; put a text that holds {delimiter!r} in quotes")
    except csv.Error as error:
        raise PlacedError(f"line {last + 1}", f"a quotation mark is unclosed or not doubled ({error})") from error


def parse_xlsx(path: Path, choices: Choices) -> Records:
    """Every sheet that has a column of text."""
    import openpyxl  # slow to import

    try:
        with zipfile.ZipFile(path) as packed:
            if sum(entry.file_size for entry in packed.infolist()) > LARGEST_WORKBOOK:
                raise PlacedError("sheet 1", f"unpacks to over {LARGEST_WORKBOOK / 1e9:g} GB; save it as CSV")
        with path.open("rb") as file, closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
            sheets = []
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                rows = enumerate(([_cell(value) for value in row] for row in sheet.iter_rows(values_only=True)), 1)
                top = list(islice(rows, _HEADER_WITHIN))
                header = max(top, key=lambda row: _header_rank(row, choices), default=(1, []))
                sheets.append((f"sheet {sheet.title!r}, row", header, chain(top[header[0] :], rows)))
            for unit, header, rest in [s for s in sheets if _header_rank(s[1], choices)[0]] or sheets[:1]:
                yield from _records(unit, header, rest, choices, None)
    except (zipfile.BadZipFile, LookupError, ValueError, TypeError, SyntaxError) as error:
        raise PlacedError("sheet 1", f"not a workbook, or a damaged or encrypted one ({error})") from error


def parse_parquet(path: Path, choices: Choices) -> Records:
    import pyarrow.parquet  # slow to import

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            rows = chain.from_iterable(batch.to_pylist() for batch in file.iter_batches(256))
            for number, row in enumerate(rows, 1):
                ours = isinstance(row.get(WHOLE_RECORD), str)
                yield f"row {number}", json.loads(row[WHOLE_RECORD]) | {"text": row.get("text")} if ours else row
    except (pyarrow.ArrowException, ValueError, TypeError, OSError, OverflowError) as error:
        raise PlacedError("row 1", f"not a Parquet file, or a damaged one ({error})") from error


def _numbered(path: Path, delimiter: str, after: int = 0) -> Iterator[Row]:
    reader = csv.reader(islice(lines_of(path), after, None), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = after + 1
    for cells in reader:
        yield line, cells
        line = after + reader.line_num + 1


def _header_rank(row: Row, choices: Choices) -> tuple[bool, int, int]:
    """The header is the row that names the text and the most other known columns."""
    fields = match_fields((cell for cell in row[1] if len(cell) < 200), choices)
    return names_an_article(fields, choices), len(fields), -row[0] if any(row[1]) else -_HEADER_WITHIN - 1


def _records(
    unit: str, header: Row, rows: Iterable[tuple[object, list[str]]], choices: Choices, advice: str | None
) -> Records:
    """With `advice`, cells beyond the header are a fault; in a workbook they are columns without a name."""
    place, titles = f"{unit} {header[0]}", header[1]
    if not names_an_article(match_fields(titles, choices), choices):
        raise NoTextError(place, titles, choices)
    if repeated := [name for name, count in Counter(map(str.strip, titles)).items() if name and count > 1]:
        raise PlacedError(place, f"two columns are called {repeated[0]!r}")
    for number, cells in rows:
        if not any(map(str.strip, cells)) or cells == titles:
            continue
        if advice and any(map(str.strip, cells[len(titles) :])):
            raise PlacedError(f"{unit} {number}", f"{len(cells)} cells under {len(titles)} columns{advice}")
        columns = enumerate(zip_longest(map(str.strip, titles), map(str.strip, cells), fillvalue=""), 1)
        yield f"{unit} {number}", {title or f"column {n}": cell for n, (title, cell) in columns if title or cell}


def _cell(value: Any) -> str:
    """As a CSV file would spell it."""
    from openpyxl.utils.escape import unescape

    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else re.sub(r"\r\n?", "\n", unescape(str(value)))
