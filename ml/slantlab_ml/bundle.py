"""A model version with the papers' heads, and the analysis that they make together."""

from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from msgspec.structs import replace
from safetensors.torch import load_file, save_file

from slantlab_ml.bias.inputs import BiasInput
from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.reasons.predict import reasons_for
from slantlab_ml.codebook.variables import BIAS, LEANING
from slantlab_ml.discourse.segmenter import Segmenter
from slantlab_ml.document import Document, Prediction, Span
from slantlab_ml.encoder.adapters import Adapters
from slantlab_ml.encoder.module import best_device
from slantlab_ml.encoder.shared import Passage, SharedEncoder, shared_encoder
from slantlab_ml.encoder.spec import EncoderSpec
from slantlab_ml.errors import SlantlabError
from slantlab_ml.events.extractors import new_extractor
from slantlab_ml.events.model import Extractor
from slantlab_ml.events.predict import predict_graph
from slantlab_ml.generic.bundle import ONLY_ENGLISH, BaseBundle, GenericBundle, load_variables, reading_weights
from slantlab_ml.generic.features import Features
from slantlab_ml.generic.head import GenericHead
from slantlab_ml.languages import ENGLISH, language_of, name_of
from slantlab_ml.leaning.inputs import Units
from slantlab_ml.leaning.model import LeaningModel
from slantlab_ml.leaning.predict import leaning_and_tree
from slantlab_ml.leaning.settings import NO_CLEAR_LEANING, is_clear, too_short
from slantlab_ml.manifest import (
    ADAPTERS,
    HEADS,
    NO_PAPERS_HEADS,
    VARIABLES,
    Component,
    GenericManifest,
    Manifest,
    read_manifest,
)
from slantlab_ml.progress import Progress, silent
from slantlab_ml.training.head import Head


@dataclass
class Bundle(BaseBundle):
    manifest: Manifest
    encoder: SharedEncoder
    extractor: Extractor
    bias: BiasModel
    segmenter: Segmenter
    leaning: LeaningModel
    variables: dict[str, GenericHead] = field(default_factory=dict)  # a project's own, by name

    @classmethod
    def load(cls, folder: Path, progress: Progress = silent) -> "Bundle":
        manifest = read_manifest(folder)
        if not isinstance(manifest, Manifest):
            raise SlantlabError(NO_PAPERS_HEADS)
        with reading_weights(folder / ADAPTERS) as file:
            adapters = Adapters.load(file) if manifest.adapters else None
        encoder = shared_encoder(manifest.extractor.encoder, progress, adapters)
        bundle = cls(
            manifest,
            encoder,
            new_extractor(encoder, manifest.extractor.settings),
            BiasModel(encoder, manifest.bias.settings),
            Segmenter(encoder, manifest.segmenter.settings),
            LeaningModel(encoder, manifest.leaning.settings),
            load_variables(manifest, folder / VARIABLES),
        )
        for name in HEADS:
            _load_weights(getattr(bundle, name), getattr(manifest, name), encoder, folder / f"{name}.safetensors")
        encoder.get_ready(progress)
        return bundle

    @property
    def leaning_labels(self) -> tuple[str, ...]:
        return self.leaning.settings.labels

    def _write(self, folder: Path) -> None:
        for name in HEADS:
            save_file(stored_weights(getattr(self, name)), folder / f"{name}.safetensors")
        if self.encoder.adapters:
            self.encoder.adapters.save(folder / ADAPTERS)
        super()._write(folder)

    def round_as_stored(self) -> None:
        for name in HEADS:
            head = getattr(self, name)
            head.load_state_dict(stored_weights(head))

    def on_encoder(self, encoder: SharedEncoder) -> "Bundle":
        """The same heads, on an encoder with other adapters."""
        cards = {name: replace(getattr(self.manifest, name), encoder_fingerprint=encoder.fingerprint) for name in HEADS}
        leaning = copy(self.leaning)
        leaning.encoder = encoder
        manifest = replace(self.manifest, **cards)
        return Bundle(manifest, encoder, self.extractor, self.bias, self.segmenter, leaning, dict(self.variables))

    def beside(self, other: "Bundle") -> "Bundle":
        moved = self.on_encoder(other.encoder)
        moved.manifest = replace(moved.manifest, name=other.manifest.name, adapters=other.manifest.adapters)
        return moved

    def suggests(self, name: str) -> bool:
        return name in HEADS or super().suggests(name)

    def seen_by(self, name: str) -> set[str]:
        if name in HEADS:
            seen: set[str] = getattr(self.manifest, name).seen_digests
            return seen
        return super().seen_by(name)

    def trained_on(self, document: Document) -> list[str]:
        digest = document.wording_digest
        seen = {BIAS: self.manifest.bias.seen, LEANING: self.manifest.leaning.seen}
        return [name for name, digests in seen.items() if digest in digests] + super().trained_on(document)

    def take(self, name: str, other: "Bundle") -> None:
        if name not in HEADS:
            super().take(name, other)
            return
        for head in (name, "segmenter") if name == LEANING else (name,):  # a leaning model goes with its units
            setattr(self, head, getattr(other, head))
            setattr(self.manifest, head, getattr(other.manifest, head))

    def _arrays(self, name: str) -> dict[str, np.ndarray]:
        if name in HEADS:
            return {key: value.numpy() for key, value in stored_weights(getattr(self, name)).items()}
        return super()._arrays(name)

    def encoder_for(self, spec: EncoderSpec, progress: Progress) -> SharedEncoder:
        """Its own, with its adapters, if `spec` names that one."""
        return self.encoder if spec == self.encoder.spec else shared_encoder(spec, progress)

    def analyze(self, document: Document) -> Prediction:
        """Page furniture is not read, and scores zero."""
        passage = self.encoder.read(document.content())
        if why := why_silent(document):
            prediction = Prediction(model=self.manifest.name, note=why, leaning_note=why)
        else:
            prediction = self.graph_and_bias(passage)
            self.add_leaning(passage, prediction)
            scores = dict(zip(document.content_sentences, prediction.bias, strict=True))
            prediction.bias = [scores.get(index, 0.0) for index in range(len(document.sentences))]
        self.add_answers(Features(passage), document, prediction)
        return prediction

    def segment(self, document: Document) -> list[Span]:
        return self.segmenter.segment(self.encoder.read(document))

    def graph_and_bias(self, passage: Passage) -> Prediction:
        prediction, extraction = predict_graph(self.extractor, passage)
        scores = self.bias.probabilities([BiasInput.of(passage, extraction, self.bias.settings)])
        prediction.bias = [round(score, 4) for score in scores.tolist()]
        prediction.threshold = round(float(self.bias.threshold), 4)
        flagged = [sentence for sentence, flag in enumerate(prediction.flags) if flag]
        prediction.reasons = reasons_for(self.bias, passage, flagged)
        prediction.model = self.manifest.name
        return prediction

    def add_leaning(self, passage: Passage, prediction: Prediction) -> None:
        prediction.edus = self.segmenter.segment(passage)
        units = Units.of(self.leaning.lexicon(), passage.document, prediction.edus, passage)
        leaning, prediction.tree = leaning_and_tree(self.leaning, units)
        prediction.leaning_note = too_short(passage.document.text)
        if not prediction.leaning_note:
            prediction.leaning = leaning
            prediction.leaning_note = None if is_clear(leaning.values()) else NO_CLEAR_LEANING


def load_any(folder: Path, progress: Progress = silent) -> BaseBundle:
    manifest = read_manifest(folder)
    if isinstance(manifest, GenericManifest):
        return GenericBundle.load(folder, manifest, progress)
    return Bundle.load(folder, progress)


def with_papers_heads(bundle: BaseBundle) -> Bundle:
    if not isinstance(bundle, Bundle):
        raise SlantlabError(NO_PAPERS_HEADS)
    return bundle


def why_silent(document: Document) -> str | None:
    """Why the papers' heads say nothing of this article, if they do not."""
    language = language_of(document.text)
    return None if language == ENGLISH else f"{ONLY_ENGLISH}, and this article seems to be in {name_of(language)}."


def stored_weights(head: Head) -> dict[str, torch.Tensor]:
    return {key: _stored(key, value) for key, value in head.state_dict().items()}


def _stored(key: str, value: torch.Tensor) -> torch.Tensor:
    # Fine-tuning moves an encoder's weights by less than half precision resolves.
    halved = value.ndim > 1 and value.is_floating_point() and not key.startswith("private_encoder.")
    return (value.half() if halved else value).cpu().contiguous()


def _load_weights(head: Head, component: Component[Any], encoder: SharedEncoder, file: Path) -> None:
    if component.encoder_fingerprint != encoder.fingerprint:
        adapters = ", with the adapters beside it" if encoder.adapters else ""
        raise SlantlabError(
            f"{file} was trained on other weights than those of {encoder.spec.name} on this machine{adapters}."
        )
    if component.schedule.encoder_rate:
        head.own_encoder()
    with reading_weights(file):
        head.load_state_dict(load_file(file))
    head.to(best_device()).eval()
