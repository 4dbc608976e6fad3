"""Training the leaning model on AllSides, the same way for the starter and for its evaluation."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from slantlab_ml.corpora.allsides import read_allsides
from slantlab_ml.corpora.model_labelled.bias import RatedArticle
from slantlab_ml.document import Document
from slantlab_ml.encoder.shared import SharedEncoder
from slantlab_ml.leaning.examples import LeaningExample, leaning_examples, unit_spans, unseen_outlets, without_furniture
from slantlab_ml.leaning.linear import LinearPart, Scores
from slantlab_ml.leaning.model import LeaningModel
from slantlab_ml.leaning.settings import LeaningSettings
from slantlab_ml.leaning.train import gold_of, new_leaning_model, train_network
from slantlab_ml.leaning.words import Lexicon
from slantlab_ml.progress import Progress
from slantlab_ml.training.loop import Run
from slantlab_ml.training.schedule import Epoch, Schedule

_PER_OUTLET, _PER_UNSEEN_OUTLET = 1000, 40  # more from the largest outlets only teaches the network their house style


def allsides_for_training(root: Path) -> list[Document]:
    """Its own validation part is mostly one outlet, so it is pooled with the training part and split afresh."""
    return [document for split in ("train", "valid") for document in read_allsides(root, split)]


@dataclass
class ByOutlet:
    """The linear part learns from every article. The network leaves some outlets out, which then calibrate both."""

    examples: list[LeaningExample]
    _linear: tuple[LinearPart, Scores] | None = None  # the same for every variant of the network

    @classmethod
    def of(
        cls,
        documents: list[Document],
        rated: Mapping[str, RatedArticle],
        encoder: SharedEncoder,
        settings: LeaningSettings,
        progress: Progress,
    ) -> "ByOutlet":
        """With `rated` articles, their slants are the labels, and the others' outlets only help the linear part."""
        documents = without_furniture(documents)
        examples = leaning_examples(documents, Lexicon(encoder, settings), settings, None, progress)
        if rated:
            examples = [
                _as_rated(example, document, rated[document.id], settings)
                if document.id in rated
                else replace(example, hearsay=True)
                for example, document in zip(examples, documents, strict=True)
            ]
        return cls(examples)

    def train(self, settings: LeaningSettings, schedule: Schedule, run: Run) -> tuple[LeaningModel, list[Epoch]]:
        seen: Counter[str] = Counter()
        capped = []
        for example in (example for example in self.examples if not example.hearsay):
            seen[example.outlet] += 1
            if seen[example.outlet] <= _PER_OUTLET:
                capped.append(example)
        train, validation = unseen_outlets(capped, _PER_UNSEEN_OUTLET)
        model, linear = new_leaning_model(settings, train, schedule), None
        if settings.linear:
            run.progress("Weighing the vocabulary", 0, 1)
            self._linear = self._linear or (
                model.linear,
                model.linear.fit(self.examples, gold_of(model, self.examples)),
            )
            model.linear, unseen = self._linear
            row_of = {id(example): row for row, example in enumerate(self.examples)}
            linear = unseen[[row_of[id(example)] for example in validation]]
        return model, train_network(model, train, validation, schedule, run, linear)


def _as_rated(
    example: LeaningExample, document: Document, rated: RatedArticle, settings: LeaningSettings
) -> LeaningExample:
    example = replace(example, label=rated.leaning, strength=max(1, abs(rated.rating.slant)))
    if sides := rated.sides:
        sentences = [rated.document.sentence_at(unit.start) for unit in unit_spans(document, settings, None)]
        example = replace(example, unit_labels=np.array([settings.labels.index(sides[one]) for one in sentences]))
    return example
