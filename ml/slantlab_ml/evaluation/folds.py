"""Cross-validation of the bias model, which takes up where an earlier run stopped."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec

from slantlab_ml.bias.settings import BiasSettings
from slantlab_ml.bias.train import BiasExample, new_bias_model, train_bias
from slantlab_ml.document import Document
from slantlab_ml.encoder.shared import SharedEncoder
from slantlab_ml.events.predict import Extraction
from slantlab_ml.home import private_folder, written_aside
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.training.loop import Run
from slantlab_ml.training.schedule import Schedule

Flags = list[list[bool]]  # by article, then by sentence


def saved_as(inputs: object) -> Path:
    """Where the result for these inputs is kept. A change to the models' code gives another place."""
    digest = hashlib.sha256(msgspec.json.encode(inputs))
    for package in ("bias", "events", "explain", "leaning", "training"):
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

    def examples(self, settings: BiasSettings) -> list[BiasExample]:
        return [
            BiasExample.of(self.encoder.read(document), document.known, extraction, settings)
            for document, extraction in zip(self.documents, self.extractions, strict=True)
        ]

    def flags(self, settings: BiasSettings, schedule: Schedule, folds: Sequence[int], stage: str) -> Flags:
        """Each fold is tested once, while the fold before it chooses the epoch and the threshold."""
        count, examples = max(folds) + 1, self.examples(settings)
        flags: dict[int, list[bool]] = {}
        for tested in tracked(range(count), stage, self.progress):
            saved = saved_as([self._digest, settings, schedule, folds, tested])
            if not saved.exists():
                # 0 tests, 1 validates, and the rest train.
                roles = [(tested - fold) % count for fold in folds]
                train = [example for example, role in zip(examples, roles, strict=True) if role > 1]
                validation = [example for example, role in zip(examples, roles, strict=True) if role == 1]
                model = new_bias_model(settings, train, schedule)
                train_bias(model, train, validation, schedule, Run())
                result = {
                    index: (model.probabilities([examples[index].input]) > float(model.threshold)).tolist()
                    for index, role in enumerate(roles)
                    if role == 0
                }
                with written_aside(saved) as draft:
                    draft.write_bytes(msgspec.json.encode(result))
            flags |= msgspec.json.decode(saved.read_bytes(), type=dict[int, list[bool]])
        return [flags[index] for index in range(len(folds))]

    @cached_property
    def _digest(self) -> str:
        """Of everything that a fold's result depends on besides its settings."""
        digest = hashlib.sha256(msgspec.json.encode([self.documents, self.encoder.spec, self.encoder.fingerprint]))
        for extraction in self.extractions:
            digest.update(msgspec.json.encode(extraction.graph))
        return digest.hexdigest()
