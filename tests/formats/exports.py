"""Two invented articles in each archive's layout, and in each kind of file that those come in."""

import datetime
import io
import textwrap
from html import escape

import docx

PARAGRAPHS = (
    [
        "The harbour board voted on Monday to close the old pier, which has stood for ninety years and has needed "
        "repairs for the last twenty of them, and to build a new one further south.",
        "IN THE END it was close: five to four.",
    ],
    ["The café at the station will open again this spring.", "UPDATE: Its owner now says June."],
)
ARTICLES = [
    ("Board shuts the old pier", "Lantern", datetime.date(2026, 3, 14), "Local", "Kim Vale", PARAGRAPHS[0]),
    ("Station café to reopen", "Beacon", datetime.date(2026, 5, 2), "Business", "Ari Stone", PARAGRAPHS[1]),
]
EXPECTED = [(*fields, "\n\n".join(paragraphs)) for *fields, paragraphs in ARTICLES]
GERMAN_MONTHS = {3: "März", 5: "Mai"}


def nexis_classic():
    yield "Download Request: Selected Items: 1-2"
    for number, (title, source, day, section, byline, text) in enumerate(ARTICLES, 1):
        yield from (f"{number} of 2 DOCUMENTS", source, f"{day:%B} {day.day}, 2026 {day:%A}", "Late Edition", title)
        yield from (f"BYLINE: {byline}", f"SECTION: {section}", "LENGTH: 40 words", *text)
        yield from ("LOAD-DATE: June 1, 2026", "LANGUAGE: ENGLISH", f"Copyright 2026 {source}")


def nexis_classic_in_german():
    for number, (title, source, day, section, byline, text) in enumerate(ARTICLES, 1):
        yield from (f"Dokument {number} von 2", source, f"Samstag {day.day}. {GERMAN_MONTHS[day.month]} 2026", title)
        yield from (f"AUTOR: {byline}", f"RUBRIK: {section}", "LÄNGE: 40 Wörter", *text)
        yield from ("UPDATE: 1. Juni 2026", "SPRACHE: GERMAN; DEUTSCH", f"Copyright 2026 {source}")


def nexis_uni():
    yield from (
        "Date and Time: Monday, June 1, 2026",
        "Documents (2)",
        "1. Board shuts the old pier",
        "Search Terms: a",
    )
    for title, source, day, section, byline, text in ARTICLES:
        yield from (title, source, f"{day:%B} {day.day}, 2026 {day:%A}", "Final Edition", f"Copyright 2026 {source}")
        yield from (f"Section:\xa0{section}", "Length:\xa040 words", f"Byline:\xa0{byline}", "Body", *text)
        yield from ("Classification", "Language: ENGLISH", "Load-Date: June 1, 2026", "End of Document")


def factiva():
    for number, (title, source, day, section, byline, text) in enumerate(ARTICLES):
        yield from (section, title, byline, "1,040 words", f"{day.day} {day:%B} 2026", "09:30", source, "CODE")
        yield from (
            "English",
            f"© 2026 {source}",
            *text,
            "Pier Press Ltd.",
            f"Document CODE000020260314em3e0000{number}",
        )
    yield from ("Search Summary", "Text pier")


def factiva_with_codes():
    for number, (title, source, day, section, byline, (lead, tail)) in enumerate(ARTICLES):
        yield from (f"SE {section}", f"HD {title}", f"BY {byline}", "WC 40 words", f"PD {day.day} {day:%B} 2026")
        yield from (f"SN {source}", "LA English", "LP", lead, "TD", tail, "IN i764 : Ports", "PUB Pier Press")
        yield f"AN Document CODE000020260314em3e0000{number}"


def proquest():
    yield from ("_" * 60, "Report Information from ProQuest", "_" * 60)
    for number, (title, source, day, section, byline, text) in enumerate(ARTICLES, 1):
        yield from (f"Document {number} of 2", title, f"Author: {byline}", "Abstract: None available.")
        yield from (f"Full text: {text[0]}", text[1], "Subject: Piers", f"Publication title: {source}; Port Town")
        yield from (f"Publication date: {day:%b} {day.day}, 2026", f"Section: {section}", "Publisher: Pier Press")
        yield from (f"ProQuest document ID: 10{number}", "_" * 60)
    yield "Contact ProQuest"


LAYOUTS = [nexis_classic, nexis_classic_in_german, nexis_uni, factiva, factiva_with_codes, proquest]


def as_txt(paragraphs):
    return "\r\n\r\n".join(paragraphs).encode("utf-8-sig")


def as_html(paragraphs):
    return "".join(f"<BR><DIV><P><SPAN>{escape(own)}</SPAN></P>\n</DIV>" for own in paragraphs).encode()


def as_docx(paragraphs):
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph[:4]).add_run(paragraph[4:]).bold = True
    document.save(file := io.BytesIO())
    return file.getvalue()


def as_rtf(paragraphs):
    escaped = ("".join(c if c.isascii() else f"\\u{ord(c)}?" for c in paragraph) for paragraph in paragraphs)
    return (
        "{\\rtf1\\ansi{\\fonttbl{\\f0 Arial;}}" + "".join(f"{{\\f0 {own}}}\\par\n" for own in escaped) + "}"
    ).encode()


def as_pdf(paragraphs, lines_a_page=12):
    lines = [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, 80)]
    pages = [lines[start : start + lines_a_page] for start in range(0, len(lines), lines_a_page)] or [[]]
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    objects.append("<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>")
    for number, page in enumerate(pages):
        shown = [*page, f"Page {number + 1} of {len(pages)}"] if page else []
        stream = "BT /F1 10 Tf 14 TL 40 750 Td " + " ".join(f"({line}) Tj T*" for line in shown) + " ET"
        resources = "/MediaBox[0 0 612 792]/Resources<</Font<</F1 3 0 R>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R{resources}/Contents {5 + 2 * number} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    body = "".join(f"{number} 0 obj\n{own}\nendobj\n" for number, own in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode("cp1252")


KINDS = {"txt": as_txt, "html": as_html, "docx": as_docx, "rtf": as_rtf, "pdf": as_pdf}


def factiva_page():
    articles = (
        f'<div id="article-{number}" class="article"><div class="article enArticle"><p></p><div>{section}</div>'
        f'<div id="hd"><span class="enHeadline">{title}</span></div><div class="author">{byline}</div>'
        f"<div>40 Wörter</div><div>{day.day} {GERMAN_MONTHS[day.month]} 2026</div><div>{source}</div><div>CODE</div>"
        + "".join(f'<p class="articleParagraph enarticleParagraph"><b>{own[:2]}</b>{own[2:]}</p>' for own in text)
        + f"<p>Pier Press</p><p>Dokument CODE000020260314em3e0000{number}</p></div></div>"
        for number, (title, source, day, section, byline, text) in enumerate(ARTICLES)
    )
    return f"<html><body>{''.join(articles)}</body></html>"


def factiva_xml():
    articles = (
        f"<ppsarticle><article><headline><paragraph>{title}</paragraph></headline><byline>{byline}</byline>"
        f"<sectionName>{section}</sectionName><publicationDate><date>{day}</date></publicationDate>"
        f"<leadParagraph><paragraph><hlt>{lead[:2]}</hlt>{lead[2:]}</paragraph></leadParagraph>"
        f"<sourceName>{source}</sourceName><tailParagraphs><paragraph>{tail}</paragraph></tailParagraphs>"
        "</article></ppsarticle>"
        for title, source, day, section, byline, (lead, tail) in ARTICLES
    )
    return f'<PPSResponse><results xmlns="urn:example">{"".join(articles)}</results></PPSResponse>'


def crawl(*pages):
    """Each page is its status, its media type and its bytes."""
    records = []
    for number, (status, kind, content) in enumerate(pages):
        block = f"HTTP/1.1 {status} Said\r\nContent-Type: {kind}\r\n\r\n".encode() + content
        head = f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: https://example.org/{number}\r\n"
        records.append(f"{head}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n")
    return b"".join(records)
