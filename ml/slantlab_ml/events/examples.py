"""Partly labelled event graphs. Corpora and annotators' corrections both take this form."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from slantlab_ml.document import Document, Labels, Span
from slantlab_ml.relations import CLASSES, FAMILIES, NONE, inverse

# What a relation leaves possible in the other families. No corpus labels them all, so this fills gaps.
_IMPLIED: dict[str, dict[str, tuple[str, ...]]] = {
    "coreference": {"causal": (NONE,), "subevent": (NONE,), "temporal": (NONE, "overlap")},
    "before": {"coreference": (NONE,), "causal": (NONE, "causes"), "subevent": (NONE,)},
    "causes": {"coreference": (NONE,), "temporal": ("before", "overlap")},
    "contains": {"coreference": (NONE,), "temporal": ("overlap",)},
}
_IMPLIED |= {
    inverse(kind): {family: tuple(map(inverse, kinds)) for family, kinds in implied.items()}
    for kind, implied in _IMPLIED.items()
}


@dataclass
class EventExample:
    """For each labelled pair and family, the set of classes that the truth may be."""

    document: Document
    corpus: str = ""
    events: set[Span] = field(default_factory=set)
    context: set[Span] = field(default_factory=set)  # other events to read them beside, which are no labels
    rejected_events: set[Span] = field(default_factory=set)
    complete_sentences: Iterable[int] = ()  # where a word that is no listed event is known not to be one
    pairs: dict[tuple[Span, Span], dict[str, tuple[str, ...]]] = field(default_factory=dict)
    closed: tuple[str, ...] = ()  # families that are marked in full, so that a pair without a label has no link
    roles: dict[str, set[Span]] = field(default_factory=dict)  # for each role that is marked, the events that have it

    @classmethod
    def from_labels(cls, document: Document, labels: Labels) -> "EventExample":
        example = cls(document, events=set(labels.events), rejected_events=set(labels.rejected_events))
        for edge in labels.relations:
            example.label(labels.events[edge.source], labels.events[edge.target], edge.family, edge.type)
        return example

    @property
    def mentions(self) -> list[Span]:
        return sorted(self.events | self.context)

    def label(self, source: Span, target: Span, family: str, *kinds: str) -> None:
        """State that the relation is one of `kinds`."""
        if source > target:
            source, target, kinds = target, source, tuple(map(inverse, kinds))
        if source != target:
            self.pairs.setdefault((source, target), {})[family] = kinds

    def allowed(self, *, implied: bool) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """[pairs, 2] indices into `mentions`, and [pairs, classes]. Unknown allows every class."""
        index = {event: position for position, event in enumerate(self.mentions)}
        unlinked = dict.fromkeys(self.closed, (NONE,))
        pairs = np.array([(index[a], index[b]) for a, b in self.pairs], dtype=np.int64).reshape(-1, 2)
        rows = [_allowed_classes(tuple((unlinked | stated).items()), implied) for stated in self.pairs.values()]
        table = np.array(rows, dtype=np.bool_).reshape(-1, len(CLASSES))
        if not self.closed:
            return pairs, table
        square = np.tile(_allowed_classes(tuple(unlinked.items()), implied), (len(index), len(index), 1))
        square[pairs[:, 0], pairs[:, 1]] = table
        first, second = np.triu_indices(len(index), 1)
        return np.stack([first, second], axis=1), square[first, second]


@functools.cache
def _allowed_classes(labels: tuple[tuple[str, tuple[str, ...]], ...], implied: bool) -> list[bool]:
    stated = dict(labels)
    known = (_implications(stated) if implied else {}) | stated
    return [kind in known.get(family, (NONE, *FAMILIES[family])) for family, kind in CLASSES]


def _implications(stated: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    implied: dict[str, tuple[str, ...]] = {}
    for kinds in stated.values():
        options = [_IMPLIED.get(kind, {}) for kind in kinds]
        for family in set.intersection(*map(set, options)):
            implied[family] = tuple(kind for option in options for kind in option[family])
    return implied
