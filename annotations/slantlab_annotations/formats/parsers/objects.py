"""JSON and JSONL, under either name."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ijson

from slantlab_annotations.formats.reading import Choices, PlacedError, Record, Records
from slantlab_annotations.formats.records import DEEPEST_NESTING, match_fields, names_an_article
from slantlab_annotations.formats.text import lines_of, pieces_of, text_of

_READ_WHOLE = 20_000_000  # bytes; a larger array is streamed
_PIECE = 2**16


def parse_json(path: Path, choices: Choices) -> Records:
    is_array = next((piece.lstrip() for piece in pieces_of(path, _PIECE) if piece.strip()), "").startswith("[")
    if is_array and path.stat().st_size > _READ_WHOLE:
        yield from _items(_streamed(path))
    elif is_array or not _is_jsonl(path):
        yield from _items(_unwrapped(_json(text_of(path), 1), choices))
    else:
        for number, line in enumerate(lines_of(path), 1):
            if line.strip():
                record = _record(_json(line.rstrip(), number), f"line {number}")
                inner = _unwrapped(record, choices)
                yield from [(f"line {number}", record)] if inner[0] is record else _items(inner)


def _is_jsonl(path: Path) -> bool:
    """Whether its first line is a value in itself."""
    try:
        _json(next((line for line in lines_of(path) if line.strip()), "{}"), 1)
    except PlacedError:
        return False
    return True


def _items(values: Iterator[Any] | list[Any]) -> Records:
    for number, value in enumerate(values, 1):
        yield f"item {number}", _record(value, f"item {number}")


def _unwrapped(value: Any, choices: Choices) -> list[Any]:
    """An API's answer holds its articles in a list beside a status and a count."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    is_another_tools = {"tokens", "annotations", "predictions", "label"} & set(value)
    if not names_an_article(match_fields(value, choices), choices) and not is_another_tools:
        lists = [inner for inner in value.values() if isinstance(inner, list) and inner and isinstance(inner[0], dict)]
        if len(lists) == 1:
            return lists[0]
    return [value]


def _streamed(path: Path) -> Iterator[Any]:
    count, source = 0, ijson.from_iter(map(str.encode, pieces_of(path, _PIECE)))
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
