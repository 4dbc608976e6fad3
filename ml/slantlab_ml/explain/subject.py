"""An article made ready for many small changes, and the two ways to remove its features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import torch
from msgspec import structs

from slantlab_ml.document import Document, Span
from slantlab_ml.encoder.shared import Passage
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.explain.explanation import Feature
from slantlab_ml.leaning.inputs import Grouped, Mask, Units, tokens_of
from slantlab_ml.leaning.model import LeaningModel
from slantlab_ml.leaning.predict import ARCS_AT_ONCE, Probabilities, heads_of, probabilities
from slantlab_ml.leaning.settings import ROOT
from slantlab_ml.outlets import hide_masthead

_SAMPLES_AT_ONCE = 250


@dataclass(frozen=True)
class Removable:
    features: list[Feature]
    score: Callable[[Mask], Probabilities]  # [samples, features] kept, to [samples, labels]
    at_once: int = _SAMPLES_AT_ONCE


class Subject:
    """The article is cut into units and looked up once. The title always stays."""

    def __init__(self, model: LeaningModel, passage: Passage, edus: list[Span]) -> None:
        self.model, self.edus = model, edus
        self.document: Document = passage.document
        self.text = hide_masthead(self.document)
        self.units = Units.of(model.lexicon(), self.document, edus, passage if model.settings.contextual else None)

    @cached_property
    def words(self) -> list[Span]:
        """Those of `units`, in the same order."""
        return [
            Span(edu.start + word.start, edu.start + word.end)
            for edu in self.edus
            for word, _ in self.units.lexicon.words(self.text[edu.start : edu.end])
        ]

    def in_text(self, features: list[Feature]) -> Removable:
        """Removing a feature deletes its spans. A unit goes when it is in one, or has lost all its words."""
        owner = np.full(len(self.text) + 1, -1)  # -1 picks a last column, which is always kept
        for index, feature in enumerate(features):
            for span in feature.spans:
                owner[span.start : span.end] = index
        units = self.units
        of_word, of_unit = owner[_starts(self.words)], owner[_starts(self.edus)]
        unit_of_word = np.arange(len(units)).repeat(sizes := np.diff(units.words.bounds))

        def remaining(kept: Mask) -> Units:
            has_words = np.bincount(unit_of_word, kept[of_word], len(units)) > 0
            kept_units = np.where(sizes > 0, has_words, kept[of_unit])
            rest = replace(units, words=units.words.only(kept_units, kept[of_word]))
            return self._read_again(rest, kept[owner], kept_units) if units.passage else rest

        def score(masks: Mask) -> Probabilities:
            return probabilities(self.model, list(map(remaining, np.pad(masks, [(0, 0), (0, 1)], constant_values=1))))

        return Removable(features, score, 10 if units.passage else _SAMPLES_AT_ONCE)

    def _read_again(self, rest: Units, letters: Mask, units: Mask) -> Units:
        """Every state depends on the words around it. Keeping the whole article's would rank features wrongly."""
        if not units.any():
            return replace(rest, tokens=Grouped.of([]))
        text = "".join(letter if kept else " " for letter, kept in zip(self.document.text, letters, strict=False))
        sentences = [sentence for sentence in self.document.sentences if text[sentence.start : sentence.end].strip()]
        passage = self.model.encoder.read(structs.replace(self.document, text=text, sentences=sentences))
        passage = replace(passage, known=passage.encoder.encode(passage.tokens.windows))
        return replace(rest, passage=passage, tokens=tokens_of(passage, list(compress(self.edus, units))))

    @torch.no_grad()
    def in_tree(self) -> Removable:
        """Removing an arc of the best tree zeroes its marginal, and leaves the text alone."""
        model, size = self.model, len(self.units)
        vectors, present = model.encode_units([self.units])
        structure = model.structure(vectors, present)
        heads = heads_of(structure)
        whole = torch.cat([structure.arcs, structure.roots[:, None]], dim=1)  # ROOT indexes the last row

        @torch.no_grad()
        def score(masks: Mask) -> Probabilities:
            pooled = []
            for batch in torch.from_numpy(masks).to(model.device).split(max(1, ARCS_AT_ONCE // size**2)):
                marginals = whole.repeat(len(batch), 1, 1)
                marginals[:, heads, range(size)] *= batch
                pooled.append(model.pooled(vectors.expand(len(batch), -1, -1), marginals[:, :-1], marginals[:, -1]))
            return probabilities(model, [self.units], torch.cat(pooled))

        ends = [[edu] if head == ROOT else [edu, self.edus[head]] for edu, head in zip(self.edus, heads, strict=True)]
        return Removable([Feature("arc", spans) for spans in ends], score)


def _starts(spans: Sequence[Span]) -> Integers:
    return np.array([span.start for span in spans], dtype=np.int64)
