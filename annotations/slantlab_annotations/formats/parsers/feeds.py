"""RSS and Atom feeds, and Factiva's XML."""

import io
import re
import time

from slantlab_annotations.formats.markup import plain_text
from slantlab_annotations.formats.parsers.layouts import factiva
from slantlab_annotations.formats.reading import Choices, PlacedError, Records
from slantlab_annotations.formats.records import SUMMARY_ONLY
from slantlab_annotations.formats.text import InputFile


def parse_xml(file: InputFile, choices: Choices) -> Records:
    content = file.text().strip().encode()
    return _factiva(content) if b"<sourceName" in content and b"<article" in content else _feed(content)


def _factiva(content: bytes) -> Records:
    import lxml.etree

    try:
        root = lxml.etree.fromstring(content, lxml.etree.XMLParser(encoding="utf-8", resolve_entities=False))
    except lxml.etree.XMLSyntaxError as error:
        raise PlacedError(f"line {error.lineno}", "the XML is damaged, or nested too deeply") from error
    return ((f"article {number}", record) for number, record in enumerate(factiva.articles_in_xml(root), 1))


def _feed(content: bytes) -> Records:
    import feedparser  # slow to import

    # Given a string, it would take it for an address.
    feed = feedparser.parse(io.BytesIO(content), response_headers={"content-type": "application/xml; charset=utf-8"})
    if not feed.entries and not feed.get("version"):
        raise PlacedError("line 1", "not an RSS or Atom feed, or Factiva's XML")
    for number, entry in enumerate(feed.entries, 1):
        whole = max((part.value for part in entry.get("content", [])), key=len, default="")
        moment = entry.get("published_parsed") or dict(entry).get("updated_parsed")
        written = entry.get("published") or dict(entry).get("updated") or ""
        known = {
            "id": entry.get("id"),
            "title": plain_text(entry.get("title", "")),
            "source": entry.get("source", {}).get("title") or feed.feed.get("title"),
            "url": entry.get("link"),
            "date": written if re.search(r"\d{4}", written) or not moment else time.strftime("%Y-%m-%d", moment),
            "author": entry.get("author"),
            SUMMARY_ONLY: not whole,
        }
        text = plain_text(whole or entry.get("summary", ""))
        yield f"item {number}", {"text": text} | {key: value for key, value in known.items() if value}
