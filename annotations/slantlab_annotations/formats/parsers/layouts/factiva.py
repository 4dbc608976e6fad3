"""Factiva's exports: as text, as a saved page and as XML. Each may have the codes of its fields, or not."""

import re
from collections.abc import Iterator

from slantlab_annotations.formats.dates import written_date
from slantlab_annotations.formats.markup import Element, one_line, paragraphs_in
from slantlab_annotations.formats.parsers.layouts.cutting import Lines, Placed, cut, is_mark
from slantlab_annotations.formats.reading import Record

# An accession number begins with its source's code, and holds the day on which it was added.
_END = re.compile(r"(?:AN ?)?(?:Do[ck]umento?|Документ|文書|文件) ?(?=\w*\d{8})(\w{18,30})")
_LENGTH = re.compile(r"\d[\d,. ]*(?:words|mots|Wörter|palabras|parole|palavras|woorden|слов|語|字)")
_TIME = re.compile(r"\d{1,2}:\d\d(?::\d\d)?(?: [AP]M)?(?: [A-Z]{2,4})?")
_COPYRIGHT = re.compile(r"copyright|©|\(c\)|all rights reserved", re.IGNORECASE)
_BYLINE = re.compile(r"(?:By|BY|Von|VON|Par|Por|Door) .*|(?:[A-ZÀ-Þ][\w.'’-]* ?,? ?(?:and )?){2,3}")
_PUBLISHER = re.compile(r".{0,80}(?:[^.!?…\"”’»)。]|\b(?:Inc|Ltd|Co|Corp|LLC|[A-Z]\.[A-Z])\.)")
_KEPT = {"HD": "title", "BY": "byline", "WC": "length", "PD": "date", "SN": "source", "SE": "section", "ED": "edition"}
_KEPT |= {"PG": "pages", "LA": "language", "PUB": "publisher"}
_CODES = "|".join([*_KEPT, *"CLM CR ET SC NGC GC VOL CY LP TD CX CT RF ART CO IN NS RE IPC IPD AN".split()])
_CODED = re.compile(rf"({_CODES})(?: (.*))?")
# Within the text, "IN" or "BY" may begin a paragraph in capitals.
_CODED_AFTER_THE_LEAD = re.compile(rf"(?:{_CODES})|(?:TD|CX|CT|RF|ART|IPC|IPD|PUB|AN) .*|(?:CO|IN|NS|RE) \w+ ?: .*")
_TAGS = {"headline": "title", "byline": "byline", "sectionName": "section", "edition": "edition"}
_TAGS |= {"sourceName": "source", "publicationDate": "date", "accessionNo": "id", "baseLanguage": "language"}


def recognises(lines: Lines) -> bool:
    return any(is_mark(line, _END) for line in lines)


def articles_in(lines: Lines) -> Placed:
    """A summary of the search follows the last article."""
    for start, part in cut(lines, _END):
        paragraphs = list(filter(None, part))
        end = _END.fullmatch(paragraphs[-1]) if paragraphs else None
        if end or any(map(_LENGTH.search, paragraphs)):
            paragraphs = paragraphs[:-1] if end else paragraphs
            is_coded = {"PD", "SN"} <= {paragraph.partition(" ")[0] for paragraph in paragraphs}
            record = _coded(paragraphs) if is_coded else _plain(paragraphs)
            yield start, record | {"id": end[1] if end else ""}


def articles_on_a_page(root: Element) -> Iterator[Record]:
    for article in root.xpath("//div[starts-with(@class, 'article ') and contains(@class, 'Article')]"):
        paragraphs = article.find_class("articleParagraph")
        rows = {
            one_line(code): code.getnext() for code in article.xpath(".//td[@class='index'][following-sibling::td]")
        }
        headlines = article.xpath(".//span[contains(@class, 'Headline')]")
        if rows:
            record = {name: one_line(rows[code]) for code, name in _KEPT.items() if code in rows}
        elif paragraphs or headlines:
            record = _page_heading(article, headlines)
        else:
            continue
        if paragraphs or "PD" in rows or "length" in record:  # or else another site has classes of these names
            end = _END.fullmatch(paragraphs_in(article)[-1]) if article.text_content().strip() else None
            text = "\n\n".join(filter(None, map(one_line, paragraphs)))
            yield _with_day(record) | {"id": end[1] if end else "", "text": text}


def articles_in_xml(root: Element) -> Iterator[Record]:
    for article in root.iter("{*}article"):
        if article.find(".//{*}sourceName") is not None:
            found = {name: article.find(f".//{{*}}{tag}") for tag, name in _TAGS.items()}
            record = {name: " ".join(_texts_in(own)) for name, own in found.items() if own is not None}
            parts = article.iter("{*}leadParagraph", "{*}tailParagraphs")
            yield record | {"text": "\n\n".join(text for part in parts for text in _texts_in(part))}


def _texts_in(element: Element) -> list[str]:
    return paragraphs_in(element, {own.tag for own in element.iter("{*}paragraph")})


def _page_heading(article: Element, headlines: list[Element]) -> Record:
    lines = [one_line(line) for line in article.xpath("./div[not(@id or @class)]")]
    record = {"title": one_line(headlines[0])} if headlines else {}
    for name, path in (("byline", "./div[@class='author']"), ("section", "./div[@id='hd']/preceding-sibling::div")):
        if found := article.xpath(path):
            record[name] = one_line(found[-1])
    length = next((index for index, line in enumerate(lines) if _LENGTH.fullmatch(line)), None)
    return record if length is None else record | _after_the_length(lines[length:])


def _coded(paragraphs: list[str]) -> Record:
    values: dict[str, list[str]] = {}
    code = ""
    for paragraph in paragraphs:
        coded = _CODED.fullmatch(paragraph)
        in_the_text = code in ("LP", "TD") and not _CODED_AFTER_THE_LEAD.fullmatch(paragraph)
        if coded and coded[1] not in values and not in_the_text:
            code, paragraph = coded[1], coded[2]
        values.setdefault(code, []).extend(filter(None, [paragraph]))
    record = {name: " ".join(values[code]) for code, name in _KEPT.items() if code in values}
    return _with_day(record) | {"text": "\n\n".join(values.get("LP", []) + values.get("TD", []))}


def _plain(paragraphs: list[str]) -> Record:
    """A section, the headline and a byline; the length, date and source; a copyright line; the text; the publisher."""
    length = next((index for index, paragraph in enumerate(paragraphs) if _LENGTH.fullmatch(paragraph)), None)
    if length is None:
        return {"text": ""}
    heading, rest = paragraphs[max(length - 3, 0) : length], paragraphs[length:]
    record = _after_the_length(rest)
    if len(heading) > 1 and _BYLINE.fullmatch(heading[-1][:100]) and not _is_headline_after_a_section(heading):
        record["byline"] = heading.pop()
    if heading:
        title = max(range(len(heading)), key=lambda index: len(heading[index]))
        record["title"] = heading[title]
        record |= {"section": heading[title - 1]} if title else {}
        record |= {"byline": " ".join(heading[title + 1 :])} if heading[title + 1 :] and "byline" not in record else {}
    first = next((index + 1 for index, line in enumerate(rest[:12]) if index > 2 and _COPYRIGHT.search(line)), 5)
    text = rest[first:]
    if len(text) > 1 and _PUBLISHER.fullmatch(text[-1]):
        record["publisher"] = text.pop()
    return _with_day(record) | {"text": "\n\n".join(text)}


def _is_headline_after_a_section(heading: list[str]) -> bool:
    """A headline of three capitalised words looks like a name."""
    return len(heading) == 2 and len(heading[0]) < len(heading[1]) and not heading[1].startswith(("By ", "BY ", "Von "))


def _after_the_length(lines: list[str]) -> Record:
    without_the_time = [line for line in lines[:5] if not _TIME.fullmatch(line)]
    return dict(zip(("length", "date", "source"), without_the_time, strict=False))


def _with_day(record: Record) -> Record:
    return record | {"date": str(day)} if (day := written_date(record.get("date", ""))) else record
