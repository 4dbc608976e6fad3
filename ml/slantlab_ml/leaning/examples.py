"""Labelled articles for the leaning model, arranged so that it learns the writing rather than the outlet."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from slantlab_ml.codebook.variables import LEANING
from slantlab_ml.discourse.rules import segment_by_rule
from slantlab_ml.document import Document, Span
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.leaning.inputs import Units
from slantlab_ml.leaning.settings import LeaningSettings
from slantlab_ml.leaning.words import Lexicon
from slantlab_ml.outlets import outlet_of
from slantlab_ml.progress import Progress, tracked

_FURNITURE_REPEATS = 4
_LARGEST_KEPT = 4
_RAKING_ROUNDS, _RAKING_PRIOR = 3, 10


@dataclass(frozen=True)
class LeaningExample:
    units: Units
    label: str
    outlet: str
    circumstances: tuple[str, str]  # its topic and its year, where known
    strength: float = 1.0  # of its leaning; the linear part aims this high
    weight: float = 1.0  # less where a machine gave the label
    hearsay: bool = False  # the label is its outlet's, and stands beside labels that came from reading
    unit_labels: Integers | None = None  # for each unit, the index of the label that it speaks for


def unseen_outlets(examples: Sequence[LeaningExample], most: int) -> tuple[list[LeaningExample], list[LeaningExample]]:
    """Split off every second one of each label's smaller outlets, and keep up to `most` articles of each of those."""
    by_outlet: dict[str, list[LeaningExample]] = {}
    for example in examples:
        by_outlet.setdefault(example.outlet, []).append(example)
    by_label: dict[str, list[list[LeaningExample]]] = {}
    for own in sorted(by_outlet.values(), key=len, reverse=True):
        by_label.setdefault(Counter(example.label for example in own).most_common(1)[0][0], []).append(own)
    held = [own for outlets in by_label.values() for own in outlets[_LARGEST_KEPT::2]]
    names = {own[0].outlet for own in held}
    return [e for e in examples if e.outlet not in names], [example for own in held for example in own[:most]]


def without_furniture(documents: Sequence[Document]) -> list[Document]:
    """Drop the sentences that one outlet prints again and again, which would give its label away."""

    def keys(document: Document) -> list[int]:
        outlet = outlet_of(document)
        return [hash((outlet, re.sub(r"\d+", "", document.quote(sentence)))) for sentence in document.sentences]

    keyed = list(map(keys, documents))
    repeats = Counter(key for own in keyed for key in set(own))
    return [
        replace(
            document,
            sentences=[s for s, key in zip(document.sentences, own, strict=True) if repeats[key] < _FURNITURE_REPEATS]
            or document.sentences,
        )
        for document, own in zip(documents, keyed, strict=True)
    ]


def unit_spans(
    document: Document, settings: LeaningSettings, segment: Callable[[Document], list[Span]] | None
) -> list[Span]:
    return document.sentences if settings.units == "sentences" else (segment or segment_by_rule)(document)


def leaning_examples(
    documents: Sequence[Document],
    lexicon: Lexicon,
    settings: LeaningSettings,
    segment: Callable[[Document], list[Span]] | None,
    progress: Progress,
) -> list[LeaningExample]:
    """Without `segment`, EDUs come from rules, and a model without context needs no encoder pass at all."""
    examples = []
    for document in tracked(documents, f"Reading {len(documents):,} articles for their leaning", progress):
        passage = lexicon.encoder.read(document) if settings.contextual else None
        units = Units.of(lexicon, document, unit_spans(document, settings, segment), passage)
        circumstances = str(document.meta.get("topic", "")), str(document.date and document.date.year)
        label, weight = document.known.leaning or "", document.known.weight_of(LEANING)
        examples.append(LeaningExample(units, label, outlet_of(document), circumstances, weight=weight))
    return examples


def balanced(examples: Sequence[LeaningExample]) -> NDArray[np.float64]:
    """Weights with a mean of one. Labels count alike, also within a topic or a year, and a large outlet counts less."""
    label = _numbered([example.label for example in examples])
    group = _numbered([f"{example.label} {example.outlet}" for example in examples])
    circumstances = [_numbered(values) for values in zip(*(e.circumstances for e in examples), strict=True)]
    weights = np.bincount(group)[group] ** -0.65
    for _ in range(_RAKING_ROUNDS):
        for rows in circumstances:
            totals = np.full((rows.max() + 1, label.max() + 1), _RAKING_PRIOR * weights.mean())
            np.add.at(totals, (rows, label), weights)
            weights *= (totals.mean(axis=1, keepdims=True) / totals)[rows, label]
        weights /= np.bincount(label, weights)[label]
    weights *= [example.weight for example in examples]
    return np.asarray(weights / weights.mean())


def _numbered(values: Sequence[str]) -> NDArray[np.intp]:
    return np.unique(values, return_inverse=True)[1]
