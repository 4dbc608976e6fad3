"""Partly labelled event graphs. Corpora and annotators' corrections both take this form."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import combinations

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
    rejected_events: set[Span] = field(default_factory=set)
    complete_sentences: Iterable[int] = ()  # where a word that is no listed event is known not to be one
    pairs: dict[tuple[Span, Span], dict[str, tuple[str, ...]]] = field(default_factory=dict)
    listed: list[tuple[Span, Span]] = field(default_factory=list)  # the pairs that were labelled before `close`

    @classmethod
    def from_labels(cls, document: Document, labels: Labels) -> "EventExample":
        example = cls(document, events=set(labels.events), rejected_events=set(labels.rejected_events))
        for edge in labels.relations:
            example.label(labels.events[edge.source], labels.events[edge.target], edge.family, edge.type)
        return example

    def label(self, source: Span, target: Span, family: str, *kinds: str) -> None:
        """State that the relation is one of `kinds`."""
        if source > target:
            source, target, kinds = target, source, tuple(map(inverse, kinds))
        if source != target:
            self.pairs.setdefault((source, target), {})[family] = kinds

    def close(self, *families: str) -> None:
        """State that the corpus marked every relation of these families, so the other pairs have none."""
        self.listed = list(self.pairs)
        for pair in combinations(sorted(self.events), 2):
            for family in families:
                self.pairs.setdefault(pair, {}).setdefault(family, (NONE,))

    def allowed(self, *, implied: bool) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """[pairs, 2] indices into the sorted events, and [pairs, classes]. Unknown allows every class."""
        index = {event: position for position, event in enumerate(sorted(self.events))}
        pairs = np.array([(index[a], index[b]) for a, b in self.pairs], dtype=np.int64).reshape(-1, 2)
        rows: dict[object, list[bool]] = {}
        table = []
        for stated in self.pairs.values():
            key = tuple(stated.items())
            if key not in rows:
                known = (_implications(stated) if implied else {}) | stated
                rows[key] = [kind in known.get(family, (NONE, *FAMILIES[family])) for family, kind in CLASSES]
            table.append(rows[key])
        return pairs, np.array(table, dtype=np.bool_).reshape(-1, len(CLASSES))


def _implications(stated: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    implied: dict[str, tuple[str, ...]] = {}
    for kinds in stated.values():
        options = [_IMPLIED.get(kind, {}) for kind in kinds]
        for family in set.intersection(*map(set, options)):
            implied[family] = tuple(kind for option in options for kind in option[family])
    return implied
