"""A model version: its heads, their manifest, and the analysis that they make together."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from slantlab_ml.bias.inputs import BiasInput
from slantlab_ml.bias.model import BiasModel
from slantlab_ml.discourse.segmenter import Segmenter
from slantlab_ml.document import Document, Prediction, Span
from slantlab_ml.encoder.module import best_device
from slantlab_ml.encoder.shared import Passage, SharedEncoder, shared_encoder
from slantlab_ml.errors import SlantlabError
from slantlab_ml.events.extractors import new_extractor
from slantlab_ml.events.model import Extractor
from slantlab_ml.events.predict import predict_graph
from slantlab_ml.home import written_aside
from slantlab_ml.leaning.inputs import Units
from slantlab_ml.leaning.model import LeaningModel
from slantlab_ml.leaning.predict import leaning_and_tree
from slantlab_ml.leaning.settings import too_short
from slantlab_ml.manifest import HEADS, MANIFEST, Component, Manifest, read_manifest
from slantlab_ml.progress import Progress, silent
from slantlab_ml.training.head import Head


@dataclass
class Bundle:
    manifest: Manifest
    encoder: SharedEncoder
    extractor: Extractor
    bias: BiasModel
    segmenter: Segmenter
    leaning: LeaningModel

    @classmethod
    def load(cls, folder: Path, progress: Progress = silent) -> "Bundle":
        manifest = read_manifest(folder)
        encoder = shared_encoder(manifest.extractor.encoder, progress)
        bundle = cls(
            manifest,
            encoder,
            new_extractor(encoder, manifest.extractor.settings),
            BiasModel(encoder, manifest.bias.settings),
            Segmenter(encoder, manifest.segmenter.settings),
            LeaningModel(encoder, manifest.leaning.settings),
        )
        for name in HEADS:
            _load_weights(getattr(bundle, name), getattr(manifest, name), encoder, folder / f"{name}.safetensors")
        return bundle

    def save(self, folder: Path) -> None:
        """`folder` must be new or empty. It appears whole or not at all."""
        with written_aside(folder) as draft:
            draft.mkdir()
            for name in HEADS:
                save_file(self._weights(name), draft / f"{name}.safetensors")
            (draft / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(self.manifest)) + b"\n")

    def round_as_stored(self) -> None:
        for name in HEADS:
            getattr(self, name).load_state_dict(self._weights(name))

    def differs(self, other: "Bundle", name: str) -> bool:
        ours, theirs = self._weights(name), other._weights(name)
        return ours.keys() != theirs.keys() or not all(torch.equal(ours[key], theirs[key]) for key in ours)

    def _weights(self, name: str) -> dict[str, torch.Tensor]:
        return {key: _stored(key, value) for key, value in getattr(self, name).state_dict().items()}

    def analyze(self, document: Document) -> Prediction:
        """Page furniture is not read, and scores zero."""
        passage = self.encoder.read(document.content())
        prediction = self.graph_and_bias(passage)
        self.add_leaning(passage, prediction)
        scores = dict(zip(document.content_sentences, prediction.bias, strict=True))
        prediction.bias = [scores.get(index, 0.0) for index in range(len(document.sentences))]
        return prediction

    def segment(self, document: Document) -> list[Span]:
        return self.segmenter.segment(self.encoder.read(document))

    def graph_and_bias(self, passage: Passage) -> Prediction:
        prediction, extraction = predict_graph(self.extractor, passage)
        scores = self.bias.probabilities([BiasInput.of(passage, extraction, self.bias.settings)])
        prediction.bias = [round(score, 4) for score in scores.tolist()]
        prediction.threshold = round(float(self.bias.threshold), 4)
        prediction.model = self.manifest.name
        return prediction

    def add_leaning(self, passage: Passage, prediction: Prediction) -> None:
        prediction.edus = self.segmenter.segment(passage)
        units = Units.of(self.leaning.lexicon(), passage.document, prediction.edus, passage)
        leaning, prediction.tree = leaning_and_tree(self.leaning, units)
        prediction.leaning_note = too_short(passage.document.text)
        prediction.leaning = None if prediction.leaning_note else leaning


def _stored(key: str, value: torch.Tensor) -> torch.Tensor:
    # Fine-tuning moves an encoder's weights by less than half precision resolves.
    halved = value.ndim > 1 and value.is_floating_point() and not key.startswith("private_encoder.")
    return (value.half() if halved else value).cpu().contiguous()


def _load_weights(head: Head, component: Component[Any], encoder: SharedEncoder, file: Path) -> None:
    if component.encoder_fingerprint != encoder.fingerprint:
        raise SlantlabError(f"{file} was trained on other weights than those of {encoder.spec.name} on this machine.")
    if component.schedule.encoder_rate:
        head.own_encoder()
    try:
        head.load_state_dict(load_file(file))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise SlantlabError(f"{file} is missing or damaged: {str(error).splitlines()[0]}") from error
    head.to(best_device()).eval()
