"""What the readers of event corpora share."""

import re
import zlib
from collections.abc import Iterator, Sequence
from typing import Literal

from slantlab_ml.document import Document, Span
from slantlab_ml.events.examples import EventExample

Split = Literal["train", "validation", "test"]
Examples = Iterator[tuple[Split, EventExample]]

_TREEBANK = {"``": '"', "''": '"', "-LRB-": "(", "-RRB-": ")"}
_JOINS_LEFT = re.compile(r"[.,;:!?%)\]-]|['’](s|re|ve|ll|d|m)|n['’]t")
_JOINS_RIGHT = ("(", "[", "$", "-")


def from_tokens(name: str, sentences: Sequence[Sequence[str]]) -> tuple[Document, list[list[Span]]]:
    """Tokens put back together as text is written, with the span of each."""
    text = ""
    spans: list[list[Span]] = []
    for tokens in sentences:
        spans.append([])
        for position, token in enumerate(tokens):
            joined = position and (_JOINS_LEFT.fullmatch(token) or tokens[position - 1] in _JOINS_RIGHT)
            text += "" if joined or not text else " "
            word = _TREEBANK.get(token, token)
            spans[-1].append(Span(len(text), len(text) + len(word)))
            text += word
    bounds = [covering(tokens) for tokens in spans if tokens]
    return Document(id=name, text=text, sentences=bounds), spans


def covering(spans: Sequence[Span]) -> Span:
    return Span(spans[0].start, spans[-1].end)


def every_sentence(document: Document) -> range:
    return range(len(document.sentences))


def train_or_validation(name: str, one_in: int) -> Split:
    """For corpora without a validation part."""
    return "train" if zlib.crc32(name.encode()) % one_in else "validation"
