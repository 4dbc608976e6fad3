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
from typing import Any

from slantlab_annotations.formats.parsers.quoting import Row, numbered, rows_after
from slantlab_annotations.formats.peers import webanno
from slantlab_annotations.formats.reading import Choices, PlacedError, Records
from slantlab_annotations.formats.records import NoTextError, match_fields, names_an_article
from slantlab_annotations.formats.table_columns import SENTENCE_COLUMNS
from slantlab_annotations.formats.text import InputFile

LARGEST_WORKBOOK = 10**9  # bytes, unpacked
WHOLE_RECORD = "slantlab"  # the column of our Parquet files that holds each article's JSON, less its text
_HEADER_WITHIN = 30  # rows
_LONGEST_TITLE = 60  # characters of a column's name
_QUOTED_NAMES = re.compile(r'"[^"]{0,60}" "')
_MISSING = {"NA", "<NA>", "NaN", "nan", "NULL", "#N/A", "."}  # as R, pandas, SQL, Excel and Stata write it


def parse_csv(file: InputFile, choices: Choices) -> Records:
    if webanno.recognises(file):
        yield "line 1", webanno.record_of(file)
        return
    delimiter, (line, titles) = _header_in(file, choices)
    if _has_row_names(file, delimiter, (line, titles)):
        titles = ["", *titles]

    def placed() -> Iterator[tuple[str, list[str]]]:
        for row, (number, cells) in enumerate(rows_after(file, delimiter, line, len(titles)), line + 1):
            yield str(number) if row == number else f"{number} (row {row})", cells  # a spreadsheet shows rows

    advice = f"; put a text that holds {delimiter!r} in quotes"
    yield from _records("line", (line, titles), placed(), choices, advice)


def looks_like_a_table(file: InputFile, choices: Choices) -> bool:
    """For a file under another name. Its header names the text and another column, or its lines have like tabs."""
    opening = [line for line in islice(file.lines(), _HEADER_WITHIN) if line.strip()]
    if len(opening) < 2:
        return False
    tabs = [line.strip().count("\t") for line in opening]
    if len(opening) > 2 and tabs[0] > 1 and tabs.count(tabs[0]) > 0.8 * len(tabs):
        return True
    try:
        _, (line, titles) = _header_in(file, choices)
    except PlacedError:
        return False
    fields = match_fields(titles, choices)
    return "text" in fields and (len(fields) > 1 or (line == 1 and len(titles) > 1 and " " not in "".join(titles)))


def _header_in(file: InputFile, choices: Choices) -> tuple[str, Row]:
    """With the delimiter."""
    candidates = []
    # With a single column, a tab is the least likely to occur in it. R's `write.table` parts quoted cells by spaces.
    for delimiter in "\t,;|" + " " * bool(_QUOTED_NAMES.match(next(file.lines(), ""))):
        top: list[Row] = []
        with suppress(csv.Error):
            top.extend(islice(numbered(file, delimiter), _HEADER_WITHIN))
        for row, next_row in zip_longest(top, top[1:]):
            names = [cell for cell in row[1] if delimiter != "\t" or not re.search("[,;|]", cell)]
            candidates.append((_header_rank((row[0], names), next_row, choices), len(row[1]), delimiter, row))
    if not candidates:
        raise PlacedError("line 1", "there is no header row")
    *_, delimiter, header = max(candidates, key=lambda candidate: candidate[:2])
    return delimiter, header


def _has_row_names(file: InputFile, delimiter: str, header: Row) -> bool:
    """R leaves their column out of the header, and quotes the other names or numbers the rows."""
    top: list[list[str]] = []
    with suppress(PlacedError):
        rows = rows_after(file, delimiter, header[0], len(header[1]) + 1)
        top.extend(cells for _, cells in islice(rows, _HEADER_WITHIN) if cells)
    if not top or any(len(cells) != len(header[1]) + 1 for cells in top) or not any(cells[-1] for cells in top):
        return False
    first_row = next(islice(file.lines(), header[0], None))
    is_quoted = next(islice(file.lines(), header[0] - 1, None)).startswith('"') and first_row.startswith('"')
    return (is_quoted or delimiter == "\t") and all(cells[0].isdecimal() for cells in top)


def parse_xlsx(file: InputFile, choices: Choices) -> Records:
    """Every sheet that has a column of text."""
    import openpyxl  # slow to import

    try:
        with zipfile.ZipFile(file.path) as packed:
            if sum(entry.file_size for entry in packed.infolist()) > LARGEST_WORKBOOK:
                raise PlacedError("sheet 1", f"unpacks to over {LARGEST_WORKBOOK / 1e9:g} GB; save it as CSV")
        with (
            file.path.open("rb") as opened,
            closing(openpyxl.load_workbook(opened, read_only=True, data_only=True)) as book,
        ):
            sheets = []
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                rows = enumerate(([_cell(value) for value in row] for row in sheet.iter_rows(values_only=True)), 1)
                top = list(islice(rows, _HEADER_WITHIN))
                ranked = [(_header_rank(*pair, choices), pair[0]) for pair in zip_longest(top, top[1:])]
                header = max(ranked)[1] if ranked else (1, [])
                sheets.append((f"sheet {sheet.title!r}, row", header, chain(top[header[0] :], rows)))
            for unit, header, rest in [s for s in sheets if _header_rank(s[1], None, choices)[0]] or sheets[:1]:
                yield from _records(unit, header, rest, choices, None)
    except (zipfile.BadZipFile, LookupError, ValueError, TypeError, SyntaxError) as error:
        raise PlacedError("sheet 1", f"not a workbook, or a damaged or encrypted one ({error})") from error


def parse_parquet(file: InputFile, choices: Choices) -> Records:
    import pyarrow.parquet  # slow to import

    try:
        with pyarrow.parquet.ParquetFile(file.path) as table:
            rows = chain.from_iterable(batch.to_pylist() for batch in table.iter_batches(256))
            for number, row in enumerate(rows, 1):
                ours = isinstance(row.get(WHOLE_RECORD), str)
                yield f"row {number}", json.loads(row[WHOLE_RECORD]) | {"text": row.get("text")} if ours else row
    except (pyarrow.ArrowException, ValueError, TypeError, OSError, OverflowError) as error:
        raise PlacedError("row 1", f"not a Parquet file, or a damaged one ({error})") from error


def _header_rank(row: Row, next_row: Row | None, choices: Choices) -> tuple[bool, bool, int, int]:
    """The header names the text and the most other known columns. If no row does, it is the first with its shape."""
    fields = match_fields((cell for cell in row[1] if len(cell) < 200), choices)
    names_the_text = _names_the_text([cell for cell in row[1] if len(cell) < 200], choices)
    filled, below = ([cell for cell in own[1] if cell.strip()] if own else [] for own in (row, next_row))
    has_its_shape = 1 < len(filled) >= len(below) - 1 and bool(below) and max(map(len, filled)) < _LONGEST_TITLE
    return names_the_text, names_the_text or has_its_shape, len(fields), -row[0] if filled else -_HEADER_WITHIN - 1


def _names_the_text(titles: list[str], choices: Choices) -> bool:
    return names_an_article(match_fields(titles, choices), choices) or set(titles) >= set(SENTENCE_COLUMNS)


def _records(
    unit: str, header: Row, rows: Iterable[tuple[object, list[str]]], choices: Choices, advice: str | None
) -> Records:
    """With `advice`, cells beyond the header are a fault; in a workbook they are columns without a name."""
    place, titles = f"{unit} {header[0]}", header[1]
    if not _names_the_text(titles, choices):
        raise NoTextError(place, titles, choices)
    if repeated := [name for name, count in Counter(map(str.strip, titles)).items() if name and count > 1]:
        raise PlacedError(place, f"two columns are called {repeated[0]!r}")
    fields = match_fields(map(str.strip, titles), choices).values()
    for number, cells in rows:
        if not any(map(str.strip, cells)) or cells == titles:
            continue
        if advice and any(map(str.strip, cells[len(titles) :])):
            raise PlacedError(f"{unit} {number}", f"{len(cells)} cells under {len(titles)} columns{advice}")
        columns = enumerate(zip_longest(map(str.strip, titles), map(str.strip, cells), fillvalue=""), 1)
        record = {title or f"column {n}": cell for n, (title, cell) in columns if title or cell}
        yield f"{unit} {number}", record | {name: "" for name in fields if record[name] in _MISSING}


def _cell(value: Any) -> str:
    """As a CSV file would spell it."""
    from openpyxl.utils.escape import unescape

    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else re.sub(r"\r\n?", "\n", unescape(str(value)))
