"""Each kind of file as records, with the place that each starts at."""

from collections.abc import Callable

from slantlab_annotations.formats.parsers import documents, feeds, objects, pages, plain, tables
from slantlab_annotations.formats.reading import Choices, Records
from slantlab_annotations.formats.text import InputFile

PARSERS: dict[str, Callable[[InputFile, Choices], Records]] = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), objects.parse_json),
    **dict.fromkeys((".csv", ".tsv"), tables.parse_csv),
    ".xlsx": tables.parse_xlsx,
    ".parquet": tables.parse_parquet,
    ".txt": plain.parse_text,
    ".docx": documents.parse_docx,
    **dict.fromkeys((".rtf", ".doc"), documents.parse_rtf),
    ".pdf": documents.parse_pdf,
    **dict.fromkeys((".html", ".htm"), pages.parse_page),
    ".warc": pages.parse_crawl,
    **dict.fromkeys((".rss", ".atom", ".xml"), feeds.parse_xml),
}
