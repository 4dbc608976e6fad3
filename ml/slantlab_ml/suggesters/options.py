"""How a model is asked. The web process reads this, so it must not import torch."""

from typing import Annotated

from msgspec import Meta, Struct

from slantlab_ml.codebook.variables import BIAS, Codebook, Names, Variable
from slantlab_ml.errors import SlantlabError
from slantlab_ml.suggesters.prompts import CODEBOOK, Template

ModelName = Annotated[str, Meta(min_length=1, max_length=500)]


class Asking(Struct, kw_only=True, forbid_unknown_fields=True):
    model: ModelName
    variables: Names = []  # none stands for all that are asked

    def variables_in(self, codebook: Codebook) -> list[Variable]:
        chosen = {codebook[name].name for name in self.variables}
        if unable := chosen - {variable.name for variable in codebook.answerable}:
            raise SlantlabError(f"A machine cannot be asked {min(unable)!r}, which is free text or no longer asked.")
        if not codebook.answerable:
            raise SlantlabError("The codebook has no question that a machine could answer.")
        return [variable for variable in codebook.answerable if not chosen or variable.name in chosen]


class ChatOptions(Asking, kw_only=True):
    template: Template = CODEBOOK
    notes: Annotated[str, Meta(max_length=20_000)] = ""  # further instructions
    # Characters of an article in one request. The default fits the 4,096 tokens that local servers begin with.
    longest: Annotated[int, Meta(ge=500, le=1_000_000)] = 8000

    def variables_in(self, codebook: Codebook) -> list[Variable]:
        if self.template == CODEBOOK:
            return super().variables_in(codebook)
        if not codebook.asks("bias") or any(codebook[name].name != BIAS for name in self.variables):
            raise SlantlabError("Lei and Huang's prompts ask only whether a sentence is biased.")
        return [codebook.bias]


class HuggingFaceOptions(Asking, kw_only=True):
    labels: Annotated[dict[str, str], Meta(max_length=200)] = {}  # a classifier's label, and its VARIABLE:OPTION
