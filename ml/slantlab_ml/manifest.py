"""What a model folder says about its weights. The web process reads this, so it must not import torch."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct

from slantlab_ml.bias.settings import BiasSettings
from slantlab_ml.codebook.variables import LEANING
from slantlab_ml.discourse.settings import SegmenterSettings
from slantlab_ml.document import Document
from slantlab_ml.encoder.spec import EncoderSpec
from slantlab_ml.errors import SlantlabError
from slantlab_ml.events.settings import ExtractorSettings
from slantlab_ml.generic.card import Card
from slantlab_ml.leaning.settings import LeaningSettings
from slantlab_ml.training.schedule import Epoch, Schedule

FORMAT = 2
MANIFEST = "manifest.json"
HEADS = ("extractor", "bias", "segmenter", "leaning")
ADAPTERS = "adapters.safetensors"  # only where the encoder was tuned
VARIABLES = "variables.safetensors"  # only where a project's own variables were learnt
MODEL_FILES = (MANIFEST, *(f"{head}.safetensors" for head in HEADS), ADAPTERS, VARIABLES)
STARTER = Path(__file__).parent / "starter"
BLANK_STARTER = Path(__file__).parent / "generic/starter"  # for other languages: it names an encoder, and has no heads

NO_PAPERS_HEADS = "Explanations and the model's event graph are only for English, and this is for another language."
# Format 1 took the encoder's fingerprint from its embeddings alone, and every such model was trained on one encoder.
_FULL_FINGERPRINTS = {"06aee1fb45fe741b": "d2cd932e3688757c"}

Settings = TypeVar("Settings")


class Component(Struct, Generic[Settings], kw_only=True):
    encoder: EncoderSpec
    encoder_fingerprint: str
    settings: Settings
    schedule: Schedule
    data: str
    history: list[Epoch] = []
    scores: dict[str, float] = {}
    seen: str = ""  # wording digests of the articles that shaped it, which can never score it, with spaces between

    @property
    def seen_digests(self) -> set[str]:
        return set(self.seen.split())

    def saw_none_of(self, documents: Iterable[Document]) -> bool:
        return self.seen_digests.isdisjoint(document.wording_digest for document in documents)


def seen_list(documents: Iterable[Document], earlier: str = "") -> str:
    return " ".join(sorted({*earlier.split(), *(document.wording_digest for document in documents)}))


class Tuning(Struct, kw_only=True):
    """How the encoder's adapters were last trained."""

    schedule: Schedule
    data: str
    history: list[Epoch] = []


class BaseManifest(Struct, kw_only=True):
    format: int = FORMAT
    name: str
    variables: dict[str, Card] = {}

    @property
    def leaning_labels(self) -> tuple[str, ...]:
        return tuple(self.variables[LEANING].variable.rules.options) if LEANING in self.variables else ()


class GenericManifest(BaseManifest, kw_only=True):
    """Of a version for a language other than English. Bias and leaning are among its `variables`."""

    encoder: EncoderSpec
    encoder_fingerprint: str = ""  # none until it has a head


class Manifest(BaseManifest, kw_only=True):
    """Of a version with the papers' heads."""

    extractor: Component[ExtractorSettings]
    bias: Component[BiasSettings]
    segmenter: Component[SegmenterSettings]
    leaning: Component[LeaningSettings]
    adapters: Tuning | None = None

    @property
    def leaning_labels(self) -> tuple[str, ...]:
        return self.leaning.settings.labels


class _Header(Struct):
    format: int
    encoder: EncoderSpec | None = None


def folder_name(digests: Iterable[bytes]) -> str:
    """A stored model is named after the SHA-256 of each of the `MODEL_FILES` that it has."""
    return hashlib.sha256(b"".join(digests)).hexdigest()[:24]


def read_manifest(folder: Path) -> Manifest | GenericManifest:
    try:
        content = (folder / MANIFEST).read_bytes()
        header = msgspec.json.decode(content, type=_Header)
        if header.format > FORMAT:
            raise SlantlabError(f"The model in {folder} was saved by a newer Slantlab. Upgrade to use it.")
        if header.encoder:
            return msgspec.json.decode(content, type=GenericManifest)
        return _brought_up_to_date(msgspec.json.decode(content, type=Manifest))
    except OSError as error:
        raise SlantlabError(f"{folder} is not a model folder: cannot read {MANIFEST} ({error.strerror}).") from error
    except msgspec.DecodeError as error:
        raise SlantlabError(f"{folder / MANIFEST} is damaged: {error}.") from error


def _brought_up_to_date(manifest: Manifest) -> Manifest:
    if manifest.format == 1:
        for head in HEADS:
            component = getattr(manifest, head)
            fingerprint = component.encoder_fingerprint
            component.encoder_fingerprint = _FULL_FINGERPRINTS.get(fingerprint, fingerprint)
    manifest.format = FORMAT
    return manifest
