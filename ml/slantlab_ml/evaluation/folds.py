"""Cross-validation of the bias model, which takes up where an earlier run stopped."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec

from slantlab_ml.bias.settings import BiasSettings
from slantlab_ml.bias.train import BiasExample, new_bias_model, train_bias
from slantlab_ml.bundle import Bundle
from slantlab_ml.document import Document, Prediction
from slantlab_ml.encoder.shared import SharedEncoder, shared_encoder
from slantlab_ml.encoder.spec import EncoderSpec
from slantlab_ml.events.predict import Extraction, extract
from slantlab_ml.home import private_folder, written_aside
from slantlab_ml.manifest import STARTER
from slantlab_ml.presets import QUICK
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.training.loop import Run
from slantlab_ml.training.schedule import Schedule


def saved_as(inputs: object) -> Path:
    """Where the result for these inputs is kept. A change to the models' code gives another place."""
    digest = hashlib.sha256(msgspec.json.encode(inputs))
    for package in ("bias", "events", "explain", "leaning", "select", "training"):
        for source in sorted((Path(__file__).parents[1] / package).glob("*.py")):
            digest.update(source.read_bytes())
    return private_folder("evaluations") / digest.hexdigest()[:24]


def story_folds(documents: Sequence[Document], most: int = 10) -> list[int]:
    stories = sorted({document.story for document in documents})
    return [stories.index(document.story) % most for document in documents]


@dataclass
class CrossValidation:
    documents: Sequence[Document]
    extractions: Sequence[Extraction]
    encoder: SharedEncoder
    progress: Progress

    @classmethod
    def of(
        cls, documents: Sequence[Document], starter: Bundle, spec: EncoderSpec, progress: Progress
    ) -> "CrossValidation":
        """The starter gives the graphs. Its extractor has seen neither bias corpus."""
        extractions = [
            extract(starter.extractor, starter.encoder.read(document))
            for document in tracked(documents, "Building the event graphs", progress)
        ]
        return cls(documents, extractions, shared_encoder(spec, progress), progress)

    def examples(self, settings: BiasSettings) -> list[BiasExample]:
        return [
            BiasExample.of(self.encoder.read(document), document.known, extraction, settings)
            for document, extraction in zip(self.documents, self.extractions, strict=True)
        ]

    def predictions(
        self, settings: BiasSettings, schedule: Schedule, folds: Sequence[int], stage: str
    ) -> list[Prediction]:
        """Each fold is tested once, while the fold before it chooses the epoch and the threshold."""
        count, examples = max(folds) + 1, self.examples(settings)
        made: dict[int, Prediction] = {}
        for tested in tracked(range(count), stage, self.progress):
            saved = saved_as([self.digest, settings, schedule, folds, tested])
            if not saved.exists():
                # 0 tests, 1 validates, and the rest train.
                roles = [(tested - fold) % count for fold in folds]
                train = [example for example, role in zip(examples, roles, strict=True) if role > 1]
                validation = [example for example, role in zip(examples, roles, strict=True) if role == 1]
                model = new_bias_model(settings, train, schedule)
                train_bias(model, train, validation, schedule, Run())
                result = {
                    index: Prediction(
                        bias=model.probabilities([examples[index].input]).tolist(), threshold=float(model.threshold)
                    )
                    for index, role in enumerate(roles)
                    if role == 0
                }
                with written_aside(saved) as draft:
                    draft.write_bytes(msgspec.json.encode(result))
            made |= msgspec.json.decode(saved.read_bytes(), type=dict[int, Prediction])
        return [made[index] for index in range(len(folds))]

    @cached_property
    def digest(self) -> str:
        """Of everything that a fold's result depends on besides its settings."""
        digest = hashlib.sha256(msgspec.json.encode([self.documents, self.encoder.spec, self.encoder.fingerprint]))
        for extraction in self.extractions:
            digest.update(msgspec.json.encode(extraction.graph))
        return digest.hexdigest()


def out_of_fold(documents: Sequence[Document], progress: Progress) -> list[Prediction]:
    """Bias scores from models that never saw the article's story."""
    validation = CrossValidation.of(documents, Bundle.load(STARTER, progress), QUICK.encoder, progress)
    return validation.predictions(QUICK.bias, QUICK.bias_schedule, story_folds(documents), "Scoring out of fold")
