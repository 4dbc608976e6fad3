"""Suggesters that need no outside model: one of Slantlab's own, and answers that are already there."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Document, Suggested
from slantlab_ml.suggesters import Description, NoAnswerError
from slantlab_ml.suggesters.answers import as_named_now, from_prediction

if TYPE_CHECKING:
    from slantlab_ml.generic.bundle import BaseBundle


@dataclass(frozen=True)
class OwnModel:
    bundle: "BaseBundle"

    def describe(self, codebook: Codebook) -> Description:
        return Description(model=f"Slantlab, {self.bundle.manifest.name}")

    def suggest(self, document: Document, codebook: Codebook) -> Suggested:
        return as_named_now(from_prediction(self.bundle.analyze(document)), codebook)


@dataclass(frozen=True)
class FromFile:
    name: str
    by_id: Mapping[str, Suggested]

    def describe(self, codebook: Codebook) -> Description:
        return Description(model=self.name, method="from a file")

    def suggest(self, document: Document, codebook: Codebook) -> Suggested:
        if document.id not in self.by_id:
            raise NoAnswerError("the file has nothing on it")
        return self.by_id[document.id]
