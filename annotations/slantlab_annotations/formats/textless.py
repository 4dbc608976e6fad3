"""Datasets without the articles' text, which is usually someone else's copyright, and putting it back."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from slantlab_annotations.formats.text import InputFile
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError

_LONGEST_KEPT = 300  # characters of a metadata value; a longer one may be another copy of the text


def without_text(document: Document) -> Document:
    meta = {key: value for key, value in document.meta.items() if len(str(value)) <= _LONGEST_KEPT}
    return replace(document, text="", text_sha256=_digest(document.text), meta=meta)


def with_text(export: Path, articles: Iterable[Document]) -> Iterator[Document]:
    """An article whose exact text is not among `articles` stays without, since its offsets would not fit another."""
    wanted = {document.text_sha256 for document in _documents(export)}
    texts = {digest: article.text for article in articles if (digest := _digest(article.text)) in wanted}
    for document in _documents(export):
        text = texts.get(document.text_sha256 or "")
        yield replace(document, text=text, text_sha256=msgspec.UNSET) if text else document


def _documents(export: Path) -> Iterator[Document]:
    for number, line in enumerate(InputFile(export).lines(), 1):
        try:
            yield from [msgspec.json.decode(line, type=Document)] if line.strip() else []
        except (msgspec.DecodeError, RecursionError) as error:
            raise SlantlabError(f"{export}, line {number}: not a line of Slantlab's JSONL ({error}).") from error


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
