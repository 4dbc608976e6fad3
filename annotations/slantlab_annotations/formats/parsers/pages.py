"""Saved web pages and feeds. Nothing that they link to is fetched."""

import io
import re
import time
import warnings
from pathlib import Path

from slantlab_annotations.formats.reading import Choices, PlacedError, Records
from slantlab_annotations.formats.records import SUMMARY_ONLY
from slantlab_annotations.formats.text import text_of

_BLOCKS = ("p", "div", "br", "li", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6", "tr", "figcaption")


def parse_page(path: Path, choices: Choices) -> Records:
    with warnings.catch_warnings(action="ignore"):  # it misses a proxy library, which nothing here needs
        import trafilatura  # slow to import

    found = trafilatura.extract_with_metadata(
        text_of(path),
        include_comments=False,
        include_tables=False,
        date_extraction_params={"extensive_search": False, "original_date": True},
    )
    if not found:
        yield "the page", {"text": ""}
        return
    known = {
        "title": found.title,
        "source": found.sitename,
        "url": found.url,
        "date": found.date,
        "author": found.author,
    }
    paragraphs = (found.raw_text and ["".join(block.itertext()).strip() for block in found.body]) or []
    if paragraphs[:1] == [found.title]:
        del paragraphs[0]
    yield "the page", {"text": "\n\n".join(filter(None, paragraphs))} | {k: v for k, v in known.items() if v}


def parse_feed(path: Path, choices: Choices) -> Records:
    import feedparser  # slow to import

    content = io.BytesIO(text_of(path).strip().encode())  # given a string, it would take it for an address
    feed = feedparser.parse(content, response_headers={"content-type": "application/xml; charset=utf-8"})
    if not feed.entries and not feed.get("version"):
        raise PlacedError("line 1", "not an RSS or Atom feed")
    for number, entry in enumerate(feed.entries, 1):
        whole = max((part.value for part in entry.get("content", [])), key=len, default="")
        text, moment = (
            _plain(whole or entry.get("summary", "")),
            entry.get("published_parsed") or dict(entry).get("updated_parsed"),
        )
        written = entry.get("published") or dict(entry).get("updated") or ""
        known = {
            "id": entry.get("id"),
            "title": _plain(entry.get("title", "")),
            "source": entry.get("source", {}).get("title") or feed.feed.get("title"),
            "url": entry.get("link"),
            "date": written if re.search(r"\d{4}", written) or not moment else time.strftime("%Y-%m-%d", moment),
            "author": entry.get("author"),
            SUMMARY_ONLY: not whole,
        }
        yield f"item {number}", {"text": text} | {key: value for key, value in known.items() if value}


def _plain(markup: str) -> str:
    import lxml.html

    root = lxml.html.fragment_fromstring(re.sub(r"[\0-\x08\x0b\x0c\x0e-\x1f]", " ", markup), create_parent="div")
    for block in root.iter(*_BLOCKS):
        block.text, block.tail = f"\n\n{block.text or ''}", f"\n\n{block.tail or ''}"
    paragraphs = (" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", root.text_content()))
    return "\n\n".join(filter(None, paragraphs))
