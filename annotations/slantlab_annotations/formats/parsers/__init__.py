"""Each kind of file as records, with the place that each starts at."""

from collections.abc import Callable
from pathlib import Path

from slantlab_annotations.formats.parsers import objects, pages, plain, tables
from slantlab_annotations.formats.reading import Choices, Records

PARSERS: dict[str, Callable[[Path, Choices], Records]] = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), objects.parse_json),
    **dict.fromkeys((".csv", ".tsv"), tables.parse_csv),
    ".xlsx": tables.parse_xlsx,
    ".parquet": tables.parse_parquet,
    ".txt": plain.parse_text,
    **dict.fromkeys((".html", ".htm"), pages.parse_page),
    **dict.fromkeys((".rss", ".atom", ".xml"), pages.parse_feed),
}
