"""Machines that answer a codebook's questions. Their answers are suggestions, and never labels."""

from typing import Protocol

from msgspec import Struct

from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Document, Suggested
from slantlab_ml.errors import SlantlabError


class Description(Struct, kw_only=True):
    """For a paper's methods."""

    model: str
    method: str = ""
    prompt: str = ""


class Suggester(Protocol):
    def describe(self, codebook: Codebook) -> Description: ...

    def suggest(self, document: Document, codebook: Codebook) -> Suggested:
        """Probabilities for those of the codebook's variables that it can answer."""


class NoAnswerError(SlantlabError):
    """The suggester could not answer for this article. It may well for the next."""
