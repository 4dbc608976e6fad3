"""Sentence boundaries for English news."""

import re
from collections.abc import Iterable
from itertools import pairwise

import sentencex

from slantlab_ml.document import Span

_LINE = re.compile(r"\S[^\r\n\u2028\u2029]*")
_OPENING_QUOTE = re.compile(r"(?<!\S)[“\"‘'](?=\w)")
_CLOSING_QUOTES = re.compile(r"(?<=[.!?])[”\"’']+")
_QUOTES = str.maketrans(dict.fromkeys("“”\"‘’'", "_"))
_TITLE = re.compile(r"\b(?:Mrs?|Ms|Dr|Sens?|Reps?|Gov|Gen|Lt|Col|Sgt|Capt|Adm|Rev|Prof)\.\s+$")
_FINISHED = re.compile(r"[.!?:][”\"’')\]]*\s*$")
_WRAPPED_WIDTHS = range(50, 121)


def split_sentences(text: str) -> list[Span]:
    return [
        _trimmed(text, start + first, start + last)
        for start, end in _paragraphs(text)
        for first, last in pairwise([0, *_boundaries(text[start:end]), end - start])
    ]


def join_sentences(paragraphs: Iterable[Iterable[str]]) -> tuple[str, list[Span]]:
    """The text and the offsets of sentences that come already split."""
    pieces: list[str] = []
    spans: list[Span] = []
    for paragraph in paragraphs:
        for position, sentence in enumerate(paragraph):
            gap = "" if not spans else " " if position else "\n\n"
            start = (spans[-1].end if spans else 0) + len(gap)
            spans.append(Span(start, start + len(sentence)))
            pieces += [gap, sentence]
    return "".join(pieces), spans


def _trimmed(text: str, start: int, end: int) -> Span:
    return Span(start, start + len(text[start:end].rstrip()))


def _paragraphs(text: str) -> list[tuple[int, int]]:
    """A line is a paragraph, unless the text was wrapped to a fixed width."""
    lines = list(_LINE.finditer(text))
    width = max((len(line[0]) for line in lines), default=0)
    continues = [
        width in _WRAPPED_WIDTHS
        and len(line[0]) + 1 + len(following[0].split(None, 1)[0]) > 0.85 * width
        and text.count("\n", line.end(), following.start()) <= 1
        and not _FINISHED.search(line[0])
        for line, following in pairwise(lines)
    ]
    # A list of headlines also has unfinished lines, but none of them goes on in lower case.
    wrapped = any(joined and line[0][0].islower() for joined, line in zip(continues, lines[1:], strict=True))
    paragraphs: list[tuple[int, int]] = []
    for index, line in enumerate(lines):
        start = paragraphs.pop()[0] if wrapped and index and continues[index - 1] else line.start()
        paragraphs.append((start, line.end()))
    return paragraphs


def _boundaries(paragraph: str) -> list[int]:
    # sentencex never splits inside a quotation, and news quotations run for many sentences: hide the marks.
    masked = _OPENING_QUOTE.sub("A", paragraph.replace("\r", " ").replace("\n", " "))
    masked = _CLOSING_QUOTES.sub(lambda marks: " " * len(marks[0]), masked).translate(_QUOTES)
    starts = (
        found["start_index"] + len(found["text"]) - len(found["text"].lstrip())
        for found in sentencex.get_sentence_boundaries("en", masked)
        if found["text"].strip()
    )
    return [
        start
        for start in starts
        if start
        and paragraph[start - 1].isspace()
        and not (paragraph[start].islower() or paragraph[start] in ".…" or paragraph[start].isspace())
        and not _TITLE.search(paragraph, max(0, start - 12), start)
    ]
