"""Each kind of file as records, with the line that each starts on."""

import csv
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any

from slantlab_annotations.formats.records import DEEPEST_NESTING, Record, match_fields, no_text_field
from slantlab_ml.errors import SlantlabError

Records = Iterator[tuple[str, Record]]

_HEADER_WITHIN = 30  # rows
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
csv.field_size_limit(2**31 - 1)  # the length of a text has its own limit and message


class PlacedError(SlantlabError):
    def __init__(self, place: str, problem: object) -> None:
        super().__init__(f"{place}: {problem}")


def parse_text(text: str) -> Records:
    yield "line 1", {"text": text.strip()}


def parse_jsonl(text: str) -> Records:
    if re.match(r"\s*\[", text):  # one array, under the other extension
        yield from parse_json(text)
        return
    for number, line in enumerate(_lines(text), 1):
        if line.strip():
            yield f"line {number}", _record(_json(line.rstrip(), number), f"line {number}")


def parse_json(text: str) -> Records:
    if re.match(r"\s*\{[^\n]*\}[ \t]*\n\s*\{", text):
        yield from parse_jsonl(text)
        return
    value = _json(text, 1)
    for number, item in enumerate(value if isinstance(value, list) else [value], 1):
        yield f"item {number}", _record(item, f"item {number}")


def parse_table(text: str) -> Records:
    delimiter, header_line, header = _find_header(text)
    names = [name.strip() or f"column {number}" for number, name in enumerate(header, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise PlacedError(f"line {header_line}", f"two columns are called {repeated[0]!r}")
    for line, cells in _rows(text, delimiter, after=header_line):
        if not "".join(cells).strip() or cells == header:
            continue
        if "".join(cells[len(names) :]).strip():
            problem = f"{len(cells)} cells under {len(names)} columns; put a text that holds {delimiter!r} in quotes"
            raise PlacedError(f"line {line}", problem)
        columns = zip_longest(names, header, cells[: len(names)], fillvalue="")
        yield f"line {line}", {name: cell.strip() for name, title, cell in columns if (title + cell).strip()}


PARSERS: dict[str, Callable[[str], Records]] = {
    ".jsonl": parse_jsonl,
    ".ndjson": parse_jsonl,
    ".json": parse_json,
    ".csv": parse_table,
    ".tsv": parse_table,
    ".txt": parse_text,
}


def _lines(text: str) -> Iterator[str]:
    """Lazily, and at line feeds only: `splitlines` also cuts at characters that are legal inside a JSON string."""
    return (match[0] for match in _LINE.finditer(text))


def _json(text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        problem = f"not valid JSON at column {error.colno} ({error.msg})"
        raise PlacedError(f"line {first_line + error.lineno - 1}", problem) from error
    except RecursionError as error:
        raise PlacedError(f"line {first_line}", f"values are nested more than {DEEPEST_NESTING} deep") from error
    except ValueError as error:
        raise PlacedError(f"line {first_line}", "a number is too long") from error


def _record(value: Any, place: str) -> Record:
    if not isinstance(value, dict):
        raise PlacedError(place, 'expected an object such as {"text": "..."}')
    return value


def _rows(text: str, delimiter: str, after: int = 0) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(islice(_lines(text), after, None), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = after + 1
    try:
        for cells in reader:
            yield line, cells
            line = after + reader.line_num + 1
    except csv.Error as error:
        raise PlacedError(f"line {line}", f"a quotation mark is unclosed or not doubled ({error})") from error


def _find_header(text: str) -> tuple[str, int, list[str]]:
    """The separator and the row that name the most known columns, among them the text."""
    candidates = []
    for delimiter in "\t,;|":  # with a single column, a tab is the least likely to occur in it
        with suppress(PlacedError):
            for line, cells in islice(_rows(text, delimiter), _HEADER_WITHIN):
                fields = match_fields(cell for cell in cells if delimiter != "\t" or not re.search("[,;|]", cell))
                candidates.append((("text" in fields, len(fields), -line, len(cells)), delimiter, line, cells))
    if not candidates:
        raise PlacedError("line 1", "there is no header row")
    (has_text, *_), delimiter, line, cells = max(candidates, key=lambda candidate: candidate[0])
    if not has_text:
        raise PlacedError(f"line {line}", no_text_field(cells))
    return delimiter, line, cells
