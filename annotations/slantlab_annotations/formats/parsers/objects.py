"""JSON and JSONL, under either name."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import ijson

from slantlab_annotations.formats.nesting import articles_within
from slantlab_annotations.formats.reading import Choices, PlacedError, Record, Records
from slantlab_annotations.formats.records import DEEPEST_NESTING
from slantlab_annotations.formats.text import InputFile

_READ_WHOLE = 20_000_000  # bytes; a larger array is streamed
_PIECE = 2**16


def parse_json(file: InputFile, choices: Choices) -> Records:
    is_array = _opening(file).startswith("[")
    if is_array and file.path.stat().st_size > _READ_WHOLE:
        yield from _items(_streamed(file))
    elif is_array or not _is_jsonl(file):
        yield from _items(articles_within(_json(file.text(), 1), choices))
    else:
        for number, line in enumerate(file.lines(), 1):
            if line.strip():
                record = _record(_json(line.rstrip(), number), f"line {number}")
                inner = articles_within(record, choices)
                yield from [(f"line {number}", record)] if inner and inner[0] is record else _items(inner)


def looks_like_json(file: InputFile) -> bool:
    """For a file under another name."""
    return bool(re.match(r'\[?\s*\{\s*"', "".join(islice(file.pieces(_PIECE), 4)).lstrip()))


def _opening(file: InputFile) -> str:
    return next((piece.lstrip() for piece in file.pieces(_PIECE) if piece.strip()), "")


def _is_jsonl(file: InputFile) -> bool:
    """Whether its first line is a value in itself."""
    try:
        _json(next((line for line in file.lines() if line.strip()), "{}"), 1)
    except PlacedError:
        return False
    return True


def _items(values: Iterator[Any] | list[Any]) -> Records:
    for number, value in enumerate(values, 1):
        yield f"item {number}", _record(value, f"item {number}")


def _streamed(file: InputFile) -> Iterator[Any]:
    count, source = 0, ijson.from_iter(map(str.encode, file.pieces(_PIECE)))
    try:
        for item in ijson.items(source, "item", use_float=True):
            yield item
            count += 1
    except (ijson.JSONError, UnicodeError) as error:
        raise PlacedError(f"item {count + 1}", f"not valid JSON ({str(error).splitlines()[0]})") from error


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
