"""Articles inside an API's answer or a data frame's JSON, and fields inside an article."""

from collections.abc import Iterator
from typing import Any

from slantlab_annotations.formats.reading import Choices, Record
from slantlab_annotations.formats.records import SUMMARY_ONLY, match_fields, names_an_article

_DEEPEST_LIST = 4
_OF_OTHER_TOOLS = {"tokens", "annotations", "predictions", "label", "responses"}
_WRAPPERS = ("name", "main", "rendered")  # as NewsAPI, the New York Times and WordPress wrap a field's value
_SUMMARY = "lead_paragraph"


def articles_within(value: Any, choices: Choices) -> list[Any]:
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if rows := _rows_of_a_frame(value, choices):
        return rows
    if _OF_OTHER_TOOLS & set(value) or _is_an_article(value, choices):
        return [value]
    lists = list(_lists_of_objects(value, 1))
    with_articles = [inner for inner in lists if _is_an_article(inner[0], choices)]
    return (with_articles or lists)[0] if len(with_articles or lists) == 1 else [value]


def flattened(record: Record, choices: Choices) -> Record:
    """Where the text is a level further down, the fields beside it come up too."""
    fields = match_fields(record, choices)
    if not names_an_article(fields, choices):
        record = _lifted(record)
        if _SUMMARY in record and "text" not in match_fields(record, choices):
            record = {"text": record.pop(_SUMMARY), SUMMARY_ONLY: True} | record
        fields = match_fields(record, choices)
    for name in fields.values():
        if isinstance(record[name], dict):
            inner = next((record[name][key] for key in _WRAPPERS if isinstance(record[name].get(key), str)), None)
            record = record if inner is None else record | {name: inner}
    return record


def _lifted(record: Record) -> Record:
    lifted = {name: value for name, value in record.items() if not isinstance(value, dict)}
    for outer, inner in record.items():
        if not isinstance(inner, dict):
            continue
        if any(key in inner for key in ("main", "rendered")) or outer == "source":
            lifted[outer] = inner
        else:
            lifted |= {f"{outer}.{name}" if name in lifted else name: value for name, value in inner.items()}
    return {name: value for name, value in lifted.items() if name in record or not name.startswith("\0")}


def _is_an_article(record: Record, choices: Choices) -> bool:
    if names_an_article(match_fields(record, choices), choices):
        return True
    return names_an_article(match_fields(flattened(record, choices), choices), choices)


def _lists_of_objects(value: Record, depth: int) -> Iterator[list[Record]]:
    for inner in value.values():
        if isinstance(inner, list) and inner and isinstance(inner[0], dict):
            yield inner
        elif isinstance(inner, dict) and depth < _DEEPEST_LIST:
            yield from _lists_of_objects(inner, depth + 1)


def _rows_of_a_frame(value: Record, choices: Choices) -> list[Record]:
    """pandas writes a table by column unless it is told otherwise, and can also write it by index or split."""
    parts = list(value.values())
    if not parts or not all(isinstance(part, dict | list) for part in parts):
        return []
    names, rows = value.get("columns"), value.get("data")
    if isinstance(names, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        return [dict(zip(map(str, names), row, strict=False)) for row in rows]
    is_by_column = names_an_article(match_fields(value, choices), choices)
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):  # as R writes a list
        is_a_table = is_by_column and len(parts) > 1
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)] if is_a_table else []
    if not all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
        return []
    if is_by_column and not set(_WRAPPERS) & set(parts[0]):
        return [{name: column[key] for name, column in value.items()} for key in parts[0]]
    return parts if len(parts) > 1 and _is_an_article(parts[0], choices) else []
