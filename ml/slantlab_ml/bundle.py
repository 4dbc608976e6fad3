"""A model version: its heads, their manifest, and the analysis that they make together."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy
import torch
from msgspec.structs import replace
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from slantlab_ml.bias.inputs import BiasInput
from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.reasons.predict import reasons_for
from slantlab_ml.codebook.fields import laid_out
from slantlab_ml.codebook.variables import BIAS, LEANING, Codebook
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
from slantlab_ml.generic.features import Features
from slantlab_ml.generic.head import GenericHead
from slantlab_ml.home import written_aside
from slantlab_ml.leaning.inputs import Units
from slantlab_ml.leaning.model import LeaningModel
from slantlab_ml.leaning.predict import leaning_and_tree
from slantlab_ml.leaning.settings import NO_CLEAR_LEANING, is_clear, too_short
from slantlab_ml.manifest import ADAPTERS, HEADS, MANIFEST, VARIABLES, Component, Manifest, read_manifest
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
    variables: dict[str, GenericHead] = field(default_factory=dict)  # a project's own, by name

    @classmethod
    def load(cls, folder: Path, progress: Progress = silent) -> "Bundle":
        manifest = read_manifest(folder)
        with _reading(folder / ADAPTERS) as file:
            adapters = Adapters.load(file) if manifest.adapters else None
        encoder = shared_encoder(manifest.extractor.encoder, progress, adapters)
        bundle = cls(
            manifest,
            encoder,
            new_extractor(encoder, manifest.extractor.settings),
            BiasModel(encoder, manifest.bias.settings),
            Segmenter(encoder, manifest.segmenter.settings),
            LeaningModel(encoder, manifest.leaning.settings),
            _load_variables(manifest, folder / VARIABLES),
        )
        for name in HEADS:
            _load_weights(getattr(bundle, name), getattr(manifest, name), encoder, folder / f"{name}.safetensors")
        encoder.get_ready(progress)
        return bundle

    def save(self, folder: Path) -> None:
        """`folder` must be new or empty. It appears whole or not at all."""
        with written_aside(folder) as draft:
            draft.mkdir()
            for name in HEADS:
                save_file(self._weights(name), draft / f"{name}.safetensors")
            if self.encoder.adapters:
                self.encoder.adapters.save(draft / ADAPTERS)
            heads = {head.card.variable.name: head for head in self.variables.values()}  # as named at their training
            own = {f"{name}:{key}": value for name, head in heads.items() for key, value in head.weights.items()}
            if own:
                safetensors.numpy.save_file(own, draft / VARIABLES)
            manifest = replace(self.manifest, variables={name: head.card for name, head in heads.items()})
            (draft / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")

    def round_as_stored(self) -> None:
        for name in HEADS:
            getattr(self, name).load_state_dict(self._weights(name))

    def on_encoder(self, encoder: SharedEncoder) -> "Bundle":
        """The same heads, on an encoder with other adapters."""
        cards = {name: replace(getattr(self.manifest, name), encoder_fingerprint=encoder.fingerprint) for name in HEADS}
        leaning = copy(self.leaning)
        leaning.encoder = encoder
        manifest = replace(self.manifest, **cards)
        return Bundle(manifest, encoder, self.extractor, self.bias, self.segmenter, leaning, dict(self.variables))

    def as_named_now(self, codebook: Codebook) -> "Bundle":
        """With the heads of only those variables that are still asked, under their present names."""
        renamed = copy(self)
        found = ((codebook.find(name), head) for name, head in self.variables.items())
        renamed.variables = {own.name: head for own, head in found if own and own in codebook.learnable}
        return renamed

    def suggests(self, name: str) -> bool:
        return name in HEADS or (name in self.variables and self.variables[name].card.check.passed)

    def seen_by(self, name: str) -> set[str]:
        """The wording digests of the articles that shaped this head."""
        if name in HEADS:
            seen: set[str] = getattr(self.manifest, name).seen_digests
            return seen
        return self.variables[name].card.seen_digests if name in self.variables else set()

    def trained_on(self, document: Document) -> list[str]:
        """The variables whose heads this article shaped."""
        digest = document.wording_digest
        seen = {BIAS: self.manifest.bias.seen, LEANING: self.manifest.leaning.seen}
        seen |= {head.card.variable.name: head.card.seen for head in self.variables.values()}
        return [name for name, digests in seen.items() if digest in digests]

    def take(self, name: str, other: "Bundle") -> None:
        """Puts the other's head in place of its own."""
        if name in HEADS:
            setattr(self, name, getattr(other, name))
            setattr(self.manifest, name, getattr(other.manifest, name))
        elif name in other.variables:
            self.variables[name] = other.variables[name]

    def encoder_for(self, spec: EncoderSpec, progress: Progress) -> SharedEncoder:
        """Its own, with its adapters, if `spec` names that one."""
        return self.encoder if spec == self.encoder.spec else shared_encoder(spec, progress)

    def differs(self, other: "Bundle", name: str) -> bool:
        """Whether the head's output may differ, by its own weights or by the encoder's."""
        if not self.suggests(name) and not other.suggests(name):
            return False
        return self.encoder.fingerprint != other.encoder.fingerprint or self.has_other_weights(other, name)

    def has_other_weights(self, other: "Bundle", name: str) -> bool:
        ours, theirs = self._weights(name), other._weights(name)
        return ours.keys() != theirs.keys() or not all(torch.equal(ours[key], theirs[key]) for key in ours)

    def _weights(self, name: str) -> dict[str, torch.Tensor]:
        if name in HEADS:
            return stored_weights(getattr(self, name))
        weights = self.variables[name].weights if name in self.variables else {}
        return {key: torch.from_numpy(np.array(value)) for key, value in weights.items()}

    def analyze(self, document: Document) -> Prediction:
        """Page furniture is not read, and scores zero."""
        passage = self.encoder.read(document.content())
        prediction = self.graph_and_bias(passage)
        self.add_leaning(passage, prediction)
        scores = dict(zip(document.content_sentences, prediction.bias, strict=True))
        prediction.bias = [scores.get(index, 0.0) for index in range(len(document.sentences))]
        self.add_answers(Features(passage), document, prediction)
        return prediction

    def add_answers(self, features: Features, document: Document, prediction: Prediction) -> None:
        """To the project's own variables. `features` are those of the document's content."""
        count = len(document.sentences)
        for name, head in self.variables.items():
            if self.suggests(name):
                variable = head.card.variable
                places = document.content_sentences if variable.by_sentence else [None]
                rows, marks = head.predict(features)
                prediction.answers[name] = laid_out(variable, dict(zip(places, rows, strict=True)), count)
                if marks:
                    prediction.marks[name] = laid_out(variable, dict(zip(places, marks, strict=True)), count)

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
    with _reading(file):
        head.load_state_dict(load_file(file))
    head.to(best_device()).eval()


def _load_variables(manifest: Manifest, file: Path) -> dict[str, GenericHead]:
    heads = {name: GenericHead(card, {}) for name, card in manifest.variables.items()}
    if any(card.check.passed for card in manifest.variables.values()):
        with _reading(file):
            for stored, value in safetensors.numpy.load_file(file).items():
                name, _, key = stored.partition(":")
                heads[name].weights[key] = value
    return heads


@contextmanager
def _reading(file: Path) -> Iterator[Path]:
    try:
        yield file
    except (OSError, SafetensorError, RuntimeError, KeyError) as error:
        raise SlantlabError(f"{file} is missing or damaged: {str(error).splitlines()[0]}") from error
