"""The levels of Devatine et al. (2023). Each says only what its features are, and how they are removed."""

from collections.abc import Callable, Iterable
from typing import Literal

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from slantlab_ml.document import Span
from slantlab_ml.explain.connectives import CONNECTIVE
from slantlab_ml.explain.entities import find_entities
from slantlab_ml.explain.explanation import Feature
from slantlab_ml.explain.subject import Removable, Subject


def is_content(word: str) -> bool:
    return len(word) > 1 and word.isalnum() and word.casefold() not in ENGLISH_STOP_WORDS


def words_within(subject: Subject, units: list[Span]) -> Removable:
    return _types(subject, "word", (w for w in subject.words if any(u.start <= w.start < u.end for u in units)))


def _types(subject: Subject, kind: Literal["word", "phrase"], spans: Iterable[Span]) -> Removable:
    """Spans that read alike are one feature, and go together."""
    alike: dict[str, list[Span]] = {}
    for span in spans:
        alike.setdefault(" ".join(subject.text[span.start : span.end].casefold().split()), []).append(span)
    return subject.in_text([Feature(kind, occurrences) for occurrences in alike.values()])


REMOVABLE: dict[str, Callable[[Subject], Removable]] = {
    "edus": lambda s: s.in_text([Feature("unit", [edu]) for edu in s.edus]),
    "sentences": lambda s: s.in_text([Feature("sentence", [sentence]) for sentence in s.document.sentences]),
    "words": lambda s: _types(s, "word", s.words),
    "content-words": lambda s: _types(s, "word", (w for w in s.words if is_content(s.text[w.start : w.end]))),
    "entities": lambda s: _types(s, "phrase", find_entities(s.text, s.document.sentences)),
    "markers": lambda s: _types(s, "phrase", (Span(*found.span()) for found in CONNECTIVE.finditer(s.text))),
    "structure": Subject.in_tree,
    "random": lambda s: s.in_text([Feature("word", [word]) for word in s.words]),
}
MISSING = {"entities": "named entities", "markers": "discourse markers", "content-words": "content words"}
