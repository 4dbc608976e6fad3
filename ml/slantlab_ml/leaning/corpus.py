"""Training the leaning model on AllSides, the same way for the starter and for its evaluation."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from slantlab_ml.corpora.allsides import read_allsides
from slantlab_ml.document import Document
from slantlab_ml.encoder.shared import SharedEncoder
from slantlab_ml.leaning.examples import LeaningExample, leaning_examples, unseen_outlets, without_furniture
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
        cls, documents: list[Document], encoder: SharedEncoder, settings: LeaningSettings, progress: Progress
    ) -> "ByOutlet":
        lexicon = Lexicon(encoder, settings.glove)
        return cls(leaning_examples(without_furniture(documents), lexicon, settings, None, progress))

    def train(self, settings: LeaningSettings, schedule: Schedule, run: Run) -> tuple[LeaningModel, list[Epoch]]:
        seen: Counter[str] = Counter()
        capped = []
        for example in self.examples:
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
