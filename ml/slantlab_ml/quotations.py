"""Which words are quoted, to judge by the marks around them."""

import re
from collections.abc import Iterator

from slantlab_ml.document import Document, Labels, Span

_MARK_OR_END = re.compile(r"(?P<mark>[\"“”„«»「」])|\n\s*\n|\n(?=[\"“„«「])|$")
_CLOSED_BY = {"«": "»", "»": "«", "「": "」"}
_LEAST_QUOTED = 0.3  # of a sentence


def quotations(text: str) -> Iterator[Span]:
    """A quotation that is never closed ends with its paragraph."""
    opened = None
    for found in _MARK_OR_END.finditer(text):
        place, mark = found.start(), found["mark"]
        if opened is None:
            opened = place if mark and _opens(text, place) else None
        elif not mark or _closes(text, place, opened):
            yield Span(opened, found.end())
            opened = None


def _opens(text: str, place: int) -> bool:
    mark, before = text[place], text[place - 1 : place]
    if mark in "„「" or (mark == "“" and before >= "\u3000"):  # Chinese and Japanese have no spaces
        return True
    if mark == "」" or (mark == "»" and not text[place + 1 : place + 2].isalnum()):  # » also parts a site's menu
        return False
    return not before.strip(" \t\r\n\u00a0\u202f([—")


def _closes(text: str, place: int, opened: int) -> bool:
    if closing := _CLOSED_BY.get(text[opened]):
        return text[place] == closing or text[place] == text[opened] == "»"
    return text[place] in '"“”' and not _opens(text, place)


def quoted_sentences(document: Document, labels: Labels | None = None) -> list[bool]:
    """Whether each sentence speaks in a quoted voice: as `labels` say, or else by its share of quoted text."""
    letters, sentences = [0] * len(document.sentences), document.sentences
    for span in quotations(document.text):
        for index in range(document.sentence_at(span.start), document.sentence_at(span.end) + 1):
            letters[index] += max(0, min(span.end, sentences[index].end) - max(span.start, sentences[index].start))
    said = (labels and labels.quoted) or [None] * len(sentences)
    return [
        count >= _LEAST_QUOTED * (sentence.end - sentence.start) if label is None else label
        for count, sentence, label in zip(letters, sentences, said, strict=True)
    ]
