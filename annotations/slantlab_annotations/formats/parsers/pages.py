"""Saved web pages, alone or in a crawl. Nothing that they link to is fetched."""

import warnings
import zlib
from collections.abc import Iterator
from email.message import Message
from typing import Any

from charset_normalizer.utils import any_specified_encoding

from slantlab_annotations.formats.markup import Element, paragraphs_in, parsed
from slantlab_annotations.formats.parsers.layouts import factiva
from slantlab_annotations.formats.parsers.layouts.unknown import looks_like_many
from slantlab_annotations.formats.parsers.plain import MANY, articles_among
from slantlab_annotations.formats.reading import Choices, PlacedError, Record, Records, left_out
from slantlab_annotations.formats.text import LONGEST_LINE, InputFile, checked_encoding, encoding_of

_EXTRACTED_BLOCKS = ("p", "head", "item", "quote", "lb", "row", "list", "table", "div", "ab")  # trafilatura's tags
_WHOLE_ARTICLE = 1500  # characters; a teaser or a comment has fewer
_MANY_ARTICLES = 3


def parse_page(file: InputFile, choices: Choices) -> Records:
    root = parsed(markup := file.text())
    if found := list(factiva.articles_on_a_page(root)):
        return ((f"article {number}", record) for number, record in enumerate(found, 1))
    return articles_among(paragraphs_in(root), choices, lambda: _only_article(markup, root, choices))


def parse_crawl(file: InputFile, choices: Choices) -> Records:
    """Every page of a WARC file that was served without an error."""
    from warcio.archiveiterator import ArchiveIterator
    from warcio.exceptions import ArchiveLoadFailed

    number = 0
    try:
        with file.path.open("rb") as opened:
            for number, entry in enumerate(ArchiveIterator(opened), 1):
                yield from ((f"record {number}", record) for record in _crawled(entry, choices))
    except (ArchiveLoadFailed, zlib.error, EOFError, ValueError, AttributeError) as error:
        raise PlacedError(f"record {number + 1}", "not a WARC file, or a damaged one") from error


def _crawled(entry: Any, choices: Choices) -> Iterator[Record]:
    if entry.format != "warc":  # the library takes any five words for the older ARC
        raise ValueError(entry.format)
    if entry.rec_type != "response" or not entry.http_headers or entry.http_headers.get_statuscode() != "200":
        return
    header = Message()
    header["Content-Type"] = entry.http_headers.get_header("Content-Type", "")
    if "html" not in header.get_content_subtype():
        return
    content = entry.content_stream().read(LONGEST_LINE)
    if len(content) >= LONGEST_LINE:
        yield left_out(f"a page may have up to {LONGEST_LINE / 1e6:g} MB")
        return
    declared = any_specified_encoding(f"charset={header.get_content_charset('')} ".encode(errors="ignore") + content)
    try:
        encoding = choices.encoding or encoding_of(content, declared)
    except PlacedError:
        yield left_out("the page is not text in the encoding that it names")
        return
    found = _main_text(content.decode(checked_encoding(encoding), "replace"))
    yield found | {"url": entry.rec_headers.get_header("WARC-Target-URI", "").strip("<>")}


def _only_article(markup: str, root: Element, choices: Choices) -> Record:
    if choices.one_article:
        return _main_text(markup)
    marked = root.xpath("//article[not(.//article or ancestor-or-self::*[contains(@class, 'comment-')])]")
    whole = [own for own in marked if sum(map(len, paragraphs_in(own))) > _WHOLE_ARTICLE]
    if len(whole) >= _MANY_ARTICLES:
        return left_out(MANY)
    found = _main_text(markup)
    return left_out(MANY) if looks_like_many(found["text"].split("\n")) else found


def _main_text(markup: str) -> Record:
    with warnings.catch_warnings(action="ignore"):  # it misses a proxy library, which nothing here needs
        import trafilatura  # slow to import

    found = trafilatura.extract_with_metadata(
        markup,
        include_comments=False,
        include_tables=False,
        date_extraction_params={"extensive_search": False, "original_date": True},
    )
    if not found:
        return {"text": ""}
    known = {
        "title": found.title,
        "source": found.sitename,
        "url": found.url,
        "date": found.date,
        "author": found.author,
    }
    paragraphs = paragraphs_in(found.body, _EXTRACTED_BLOCKS) if found.raw_text else []
    if paragraphs[:1] == [found.title]:
        del paragraphs[0]
    return {"text": "\n\n".join(paragraphs)} | {name: value for name, value in known.items() if value}
