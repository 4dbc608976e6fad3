from functools import cached_property
from typing import NamedTuple

import msgspec
from django.db import models
from django.db.models import Q

from slantlab_annotations.projects.models import Project
from slantlab_ml.codebook.variables import BIAS, BIASED, LEANING
from slantlab_ml.generic.card import Card


class Output(NamedTuple):
    """One of the numbers that a version sums up for each article, under the names that it was trained with."""

    variable: str
    option: str
    own_voice: bool = False  # without the quoted sentences


class ModelVersion(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()  # 0 is the starter that the project began with
    is_starter = models.BooleanField(default=False)  # it came with a release
    is_base = models.BooleanField(default=False)  # the starter that retraining begins at
    english = models.BooleanField(default=True)  # it has the papers' heads; for other languages there are none
    folder = models.TextField()  # in the "models" storage; empty once its weights are gone
    leaning_labels = models.JSONField()
    stored_cards = models.JSONField(default=list)  # of its generic heads
    scores = models.JSONField(default=list)  # `Measure`s on the development set
    test_scores = models.JSONField(null=True)
    note = models.TextField(default="")  # why it was promoted or not, or why its weights are gone
    serving = models.BooleanField(default=False)
    served_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="version_numbers_differ"),
            models.UniqueConstraint(fields=["project"], condition=Q(serving=True), name="one_version_serves"),
            models.UniqueConstraint(fields=["project"], condition=Q(is_base=True), name="one_version_is_the_base"),
        ]

    def __str__(self) -> str:
        return f"version {self.number}" if self.number else "starter"

    @cached_property
    def cards(self) -> list[Card]:
        return msgspec.convert(self.stored_cards, list[Card])

    @property
    def own_cards(self) -> list[Card]:
        return [card for card in self.cards if not card.variable.is_built_in]

    @cached_property
    def outputs(self) -> list[Output]:
        """In the order of its predictions' `totals`."""
        outputs = [Output(BIAS, BIASED), Output(BIAS, BIASED, own_voice=True)]
        outputs += [Output(LEANING, label) for label in self.leaning_labels]
        for variable in (card.variable for card in self.own_cards if card.check.passed):
            for own_voice in (False, True) if variable.by_sentence else (False,):
                outputs += [Output(variable.name, option, own_voice) for option in variable.rules.options]
        return outputs
