"""Word, RTF and PDF files."""

import json
import re
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Iterator
from itertools import pairwise

from slantlab_annotations.formats import pdf_text
from slantlab_annotations.formats.parsers.plain import articles_among, one_article
from slantlab_annotations.formats.reading import Choices, PlacedError, Records, left_out
from slantlab_annotations.formats.text import InputFile

LARGEST_DOCUMENT = 150 * 10**6  # bytes, unpacked
_PARAGRAPHS = "./w:p | ./w:tbl//w:p | ./w:sdt//w:p"
_RUNS = ".//w:r[not(ancestor::w:txbxContent or ancestor::w:moveFrom)]"  # tracked insertions and links too
_LINK_TARGET = re.compile(r'\("[^"\s]*"\)')  # which striprtf writes after a link's words
_CELL_END = re.compile(r"\\(?:nest)?cell\b")
_PAGE_NUMBER = re.compile(r"(?:Page|Seite) \d+ (?:of|von|sur) \d+(?: ©.{0,60})?|© \d{4} Factiva, Inc\..{0,40}")
_FULL_LINE = 0.75  # of the usual width
_NARROWEST_PAGE = 70  # characters; an export of short articles is mostly short fields
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\b[A-Z][a-z]{2})[.!?][\"”’)]?$")  # not "Mr." or "Sen."


def parse_docx(file: InputFile, choices: Choices) -> Records:
    import docx  # slow to import

    try:
        with zipfile.ZipFile(file.path) as packed:
            if sum(entry.file_size for entry in packed.infolist()) > LARGEST_DOCUMENT:
                raise PlacedError("page 1", f"unpacks to over {LARGEST_DOCUMENT / 1e6:g} MB")
        with file.path.open("rb") as opened:
            body = docx.Document(opened).element.body
        paragraphs = ["".join(run.text for run in own.xpath(_RUNS)) for own in body.xpath(_PARAGRAPHS)]
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
        SyntaxError,
        RuntimeError,
    ) as error:
        raise PlacedError("page 1", "not a Word document, or a damaged or encrypted one") from error
    return _articles(paragraphs, file, choices)


def parse_rtf(file: InputFile, choices: Choices) -> Records:
    """Nexis names its RTF files .DOC too."""
    from striprtf.striprtf import rtf_to_text

    file.check_size()
    content = file.path.read_bytes().decode("cp1252", "replace").lstrip()  # it is ASCII, and escapes all else
    if not content.startswith("{\\rtf"):
        return iter([("page 1", left_out("it is not RTF; save a Word document as .docx"))])
    try:
        text = rtf_to_text(_CELL_END.sub(r"\\par", content), errors="replace")  # type: ignore[no-untyped-call]
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise PlacedError("page 1", "a damaged RTF file") from error
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # an emoji comes as two escapes
    return _articles(_LINK_TARGET.sub("", text).split("\n"), file, choices)


def parse_pdf(file: InputFile, choices: Choices) -> Records:
    """In a process of its own, since a small PDF can take any amount of time and memory."""
    command = [sys.executable, "-P", pdf_text.__file__, str(file.path.resolve())]
    try:
        done = subprocess.run(command, capture_output=True, timeout=pdf_text.MOST_SECONDS, check=True)
    except subprocess.TimeoutExpired:
        raise PlacedError("page 1", f"reading it takes over {pdf_text.MOST_SECONDS} seconds; split it") from None
    except subprocess.CalledProcessError:
        problem = f"not a PDF, or one that is damaged, encrypted or unpacks to over {pdf_text.MOST_MEMORY / 1e9:g} GB"
        raise PlacedError("page 1", problem) from None
    lines = list(_without_running_heads(json.loads(done.stdout)))
    if not lines:
        return iter(
            [("page 1", left_out("it holds only pictures of its pages; run text recognition (OCR) on it first"))]
        )
    return _articles(_reflowed(lines), file, choices)


def _articles(paragraphs: list[str], file: InputFile, choices: Choices) -> Records:
    text = "\n\n".join(filter(None, map(str.strip, paragraphs)))
    return articles_among(paragraphs, choices, lambda: one_article(text, file, choices))


def _without_running_heads(pages: list[str]) -> Iterator[str]:
    """The archives number each page, and Nexis repeats the headline below that."""
    seen = set[str]()
    for page in pages:
        lines = [" ".join(words) for line in page.splitlines() if (words := line.split())]
        if len(lines) > 1 and _PAGE_NUMBER.fullmatch(lines[0]) and lines[1] in seen:
            del lines[1]
        seen.update(lines)
        yield from (line for line in lines if not _PAGE_NUMBER.fullmatch(line))


def _reflowed(lines: list[str]) -> list[str]:
    """A PDF has only lines. One goes on in the next if it is full and ends no sentence, or the next begins small."""
    width = max(sorted(map(len, lines))[len(lines) * 9 // 10], _NARROWEST_PAGE)
    paragraphs = [[lines[0]]]
    for line, following in pairwise(lines):
        is_full = len(line) >= _FULL_LINE * width and " " in line
        if following[0].islower() or (is_full and not _SENTENCE_END.search(line)):
            paragraphs[-1].append(following)
        else:
            paragraphs.append([following])
    return [" ".join(paragraph) for paragraph in paragraphs]
