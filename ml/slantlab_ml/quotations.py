"""Which words are quoted, to judge by the marks around them."""

import re
from collections.abc import Iterator

from slantlab_ml.document import Document, Labels, Span

_MARK_OR_END = re.compile(r"[\"“”]|\n\s*\n|\n(?=[\"“])|$")
_LEAST_QUOTED = 0.3  # of a sentence


def quotations(text: str) -> Iterator[Span]:
    """A quotation that is never closed ends with its paragraph."""
    opened = None
    for mark in _MARK_OR_END.finditer(text):
        place = mark.start()
        if mark[0] in ('"', "“", "”") and not text[place - 1 : place].strip(" \t\r\n\u00a0([—"):
            opened = place if opened is None else opened
        elif opened is not None:
            yield Span(opened, mark.end())
            opened = None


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
