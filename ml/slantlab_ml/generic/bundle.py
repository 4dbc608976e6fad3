"""What every model version is: generic heads on one encoder. For a language other than English, that is all."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
import safetensors.numpy
from msgspec.structs import replace
from safetensors import SafetensorError

from slantlab_ml.codebook.fields import laid_out, put_probabilities
from slantlab_ml.codebook.variables import BIAS, LEANING, Codebook
from slantlab_ml.document import Document, Prediction
from slantlab_ml.encoder.shared import SharedEncoder, shared_encoder
from slantlab_ml.errors import SlantlabError
from slantlab_ml.generic.features import Features
from slantlab_ml.generic.head import GenericHead
from slantlab_ml.home import written_aside
from slantlab_ml.manifest import MANIFEST, VARIABLES, BaseManifest, GenericManifest
from slantlab_ml.progress import Progress

ONLY_ENGLISH = "The starter's models know only English"


class BaseBundle(ABC):
    manifest: BaseManifest
    encoder: SharedEncoder
    variables: dict[str, GenericHead]

    @property
    def leaning_labels(self) -> tuple[str, ...]:
        return tuple(self.variables[LEANING].card.variable.rules.options) if LEANING in self.variables else ()

    @abstractmethod
    def analyze(self, document: Document) -> Prediction: ...

    @abstractmethod
    def beside(self, other: Self) -> Self:
        """The same heads, on the other's encoder and under its name."""

    def save(self, folder: Path) -> None:
        """`folder` must be new or empty. It appears whole or not at all."""
        with written_aside(folder) as draft:
            draft.mkdir()
            self._write(draft)

    def _write(self, folder: Path) -> None:
        heads = {head.card.variable.name: head for head in self.variables.values()}  # as named at their training
        weights = {f"{name}:{key}": value for name, head in heads.items() for key, value in head.weights.items()}
        if weights:
            safetensors.numpy.save_file(weights, folder / VARIABLES)
        manifest = replace(self.manifest, variables={name: head.card for name, head in heads.items()})
        (folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")

    def as_named_now(self, codebook: Codebook) -> Self:
        """With the heads of only those variables that are still asked, under their present names."""
        renamed = copy(self)
        found = ((codebook.find(name), head) for name, head in self.variables.items())
        renamed.variables = {own.name: head for own, head in found if own and own in codebook.answerable}
        return renamed

    def suggests(self, name: str) -> bool:
        return name in self.variables and self.variables[name].card.check.passed

    def seen_by(self, name: str) -> set[str]:
        """The wording digests of the articles that shaped this head."""
        return self.variables[name].card.seen_digests if name in self.variables else set()

    def trained_on(self, document: Document) -> list[str]:
        """The variables whose heads this article shaped."""
        digest = document.wording_digest
        return [head.card.variable.name for head in self.variables.values() if digest in head.card.seen]

    def take(self, name: str, other: Self) -> None:
        """Puts the other's head in place of its own."""
        if name in other.variables:
            self.variables[name] = other.variables[name]

    def differs(self, other: "BaseBundle", name: str) -> bool:
        """Whether the head's output may differ, by its own weights or by the encoder's."""
        if not self.suggests(name) and not other.suggests(name):
            return False
        return self.has_other_weights(other, name) or self.encoder.fingerprint != other.encoder.fingerprint

    def has_other_weights(self, other: "BaseBundle", name: str) -> bool:
        ours, theirs = self._arrays(name), other._arrays(name)
        return ours.keys() != theirs.keys() or not all(np.array_equal(ours[key], theirs[key]) for key in ours)

    def _arrays(self, name: str) -> dict[str, np.ndarray]:
        return self.variables[name].weights if name in self.variables else {}

    def add_answers(self, features: Features, document: Document, prediction: Prediction) -> None:
        """Those of the generic heads. `features` are of the document's content."""
        count = len(document.sentences)
        for name, head in self.variables.items():
            if not self.suggests(name):
                continue
            variable = head.card.variable
            places = document.content_sentences if variable.by_sentence else [None]
            rows, marks = head.predict(features)
            put_probabilities(variable, prediction, dict(zip(places, rows, strict=True)), count)
            if marks:
                prediction.marks[variable.name] = laid_out(variable, dict(zip(places, marks, strict=True)), count)
            if name == BIAS:
                prediction.threshold = round(head.weights["threshold"].item(), 4)


class GenericBundle(BaseBundle):
    """It has learnt from one project's labels alone, and has no event graph."""

    manifest: GenericManifest

    def __init__(self, manifest: GenericManifest, variables: dict[str, GenericHead]) -> None:
        self.manifest = manifest
        self.variables = variables

    @classmethod
    def load(cls, folder: Path, manifest: GenericManifest, progress: Progress) -> "GenericBundle":
        bundle = cls(manifest, load_variables(manifest, folder / VARIABLES))
        if bundle.has_heads:
            bundle.load_encoder(progress)
            if bundle.encoder.fingerprint != manifest.encoder_fingerprint:
                name = manifest.encoder.name
                raise SlantlabError(f"{folder} was trained on other weights than those of {name} on this machine.")
        return bundle

    @cached_property
    def encoder(self) -> SharedEncoder:  # type: ignore[override]
        """It is a large download, which a version without heads does without."""
        return shared_encoder(self.manifest.encoder)

    @property
    def has_heads(self) -> bool:
        return any(map(self.suggests, self.variables))

    def load_encoder(self, progress: Progress) -> None:
        self.encoder = shared_encoder(self.manifest.encoder, progress)
        self.encoder.get_ready(progress)

    def analyze(self, document: Document) -> Prediction:
        prediction = Prediction(model=self.manifest.name)
        if self.has_heads:
            self.add_answers(Features(self.encoder.read(document.content())), document, prediction)
        why = f"{ONLY_ENGLISH}. In this language, a question gets suggestions once the project's labels have taught it."
        prediction.note = why
        prediction.leaning_note = None if prediction.leaning else why
        return prediction

    def beside(self, other: "GenericBundle") -> "GenericBundle":
        return GenericBundle(replace(other.manifest), dict(self.variables))


def load_variables(manifest: BaseManifest, file: Path) -> dict[str, GenericHead]:
    heads = {name: GenericHead(card, {}) for name, card in manifest.variables.items()}
    if any(card.check.passed for card in manifest.variables.values()):
        with reading_weights(file):
            for stored, value in safetensors.numpy.load_file(file).items():
                name, _, key = stored.partition(":")
                heads[name].weights[key] = value
    return heads


@contextmanager
def reading_weights(file: Path) -> Iterator[Path]:
    try:
        yield file
    except (OSError, SafetensorError, RuntimeError, KeyError) as error:
        raise SlantlabError(f"{file} is missing or damaged: {str(error).splitlines()[0]}") from error
