"""Cross-validation of the bias model, which takes up where an earlier run stopped."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

import msgspec

from slantlab_ml.bias.before_basil import before_basil
from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.settings import BiasSettings
from slantlab_ml.bias.train import BiasExample, calibrate, judged_logits, new_bias_model, train_bias
from slantlab_ml.bundle import Bundle
from slantlab_ml.document import Document, Prediction
from slantlab_ml.encoder.shared import SharedEncoder
from slantlab_ml.encoder.spec import EncoderSpec
from slantlab_ml.events.predict import Extraction, extract
from slantlab_ml.home import private_folder, written_aside
from slantlab_ml.manifest import STARTER
from slantlab_ml.presets import BASIL_BIAS, QUICK, Preset
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.training.loop import Run
from slantlab_ml.tuning.loop import Lesson, tune_encoder
from slantlab_ml.tuning.objectives import learn_bias

Result = TypeVar("Result")


def saved_as(inputs: object) -> Path:
    """Where the result for these inputs is kept. A change to the models' code gives another place."""
    digest = hashlib.sha256(msgspec.json.encode(inputs))
    for package in ("bias", "events", "explain", "leaning", "retrain", "select", "training", "tuning"):
        for source in sorted((Path(__file__).parents[1] / package).rglob("*.py")):
            digest.update(source.read_bytes())
    return private_folder("evaluations") / digest.hexdigest()[:24]


def resumable(inputs: object, shape: type[Result], work: Callable[[], Result]) -> Result:
    """What `work` gives, unless an earlier run has saved that for the same inputs."""
    saved = saved_as(inputs)
    if not saved.exists():
        with written_aside(saved) as draft:
            draft.write_bytes(msgspec.json.encode(work()))
    return msgspec.json.decode(saved.read_bytes(), type=shape)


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
        return cls(documents, extractions, starter.encoder_for(spec, progress), progress)

    def examples(self, settings: BiasSettings) -> list[BiasExample]:
        return [
            BiasExample.of(self.encoder.read(document), document.known, extraction, settings)
            for document, extraction in zip(self.documents, self.extractions, strict=True)
        ]

    def predictions(self, preset: Preset, seed: int, folds: Sequence[int], stage: str) -> list[Prediction]:
        """Each fold is tested once, while the fold before it chooses the epoch and the threshold."""
        count, examples = max(folds) + 1, self.examples(preset.bias)
        made: dict[int, Prediction] = {}
        for tested in tracked(range(count), stage, self.progress):
            roles = [min((tested - fold) % count, 2) for fold in folds]
            work = partial(self._one_fold, examples, roles, preset, seed)
            made |= resumable([self.digest, preset, BASIL_BIAS, seed, roles], dict[int, Prediction], work)
        return [made[index] for index in range(len(folds))]

    def _one_fold(
        self, examples: Sequence[BiasExample], roles: Sequence[int], preset: Preset, seed: int
    ) -> dict[int, Prediction]:
        """Role 0 tests, 1 validates, and 2 trains."""
        test, validation, train = (
            [e for e, own in zip(examples, roles, strict=True) if own == role] for role in range(3)
        )
        start = before_basil(self.encoder)
        schedule = BASIL_BIAS if start else preset.bias_schedule
        schedule = msgspec.structs.replace(schedule, seed=schedule.seed + seed)
        model = start.varied(self.encoder, preset.bias) if start else new_bias_model(preset.bias, train, schedule)
        train_bias(model, train, validation, schedule, Run())
        if preset.tuning:
            lessons = [Lesson(example.input.passage, [learn_bias(model, example)]) for example in train]
            encoder, _ = tune_encoder(self.encoder, [model], lessons, preset.tuning, Run())
            test, validation = ([_read_by(encoder, example) for example in part] for part in (test, validation))
            calibrate(model, *judged_logits(model, validation))
        tested = [index for index, role in enumerate(roles) if role == 0]
        return {index: _prediction(model, example) for index, example in zip(tested, test, strict=True)}

    @cached_property
    def digest(self) -> str:
        """Of everything that a fold's result depends on besides its settings."""
        digest = hashlib.sha256(msgspec.json.encode([self.documents, self.encoder.spec, self.encoder.fingerprint]))
        for extraction in self.extractions:
            digest.update(msgspec.json.encode(extraction.graph))
        return digest.hexdigest()


def _read_by(encoder: SharedEncoder, example: BiasExample) -> BiasExample:
    return example.on(encoder.read(example.input.passage.document))


def _prediction(model: BiasModel, example: BiasExample) -> Prediction:
    return Prediction(bias=model.probabilities([example.input]).tolist(), threshold=float(model.threshold))


def out_of_fold(documents: Sequence[Document], progress: Progress) -> list[Prediction]:
    """Bias scores from models that never saw the article's story."""
    validation = CrossValidation.of(documents, Bundle.load(STARTER, progress), QUICK.encoder, progress)
    return validation.predictions(QUICK, 0, story_folds(documents), "Scoring out of fold")
