"""Trains and calibrates the leaning model."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from msgspec.structs import replace
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax
from torch import Tensor
from torch.nn.functional import cross_entropy

from slantlab_ml.leaning.examples import LeaningExample, balanced
from slantlab_ml.leaning.inputs import Units
from slantlab_ml.leaning.model import LeaningModel
from slantlab_ml.leaning.predict import logits_of
from slantlab_ml.leaning.settings import LeaningSettings
from slantlab_ml.training.head import new_head
from slantlab_ml.training.loop import Run, fit
from slantlab_ml.training.schedule import Epoch, Schedule

_ADVERSARY_OUTLETS, _LEAST_PER_OUTLET = 30, 10


def new_leaning_model(
    settings: LeaningSettings, examples: Sequence[LeaningExample], schedule: Schedule
) -> LeaningModel:
    counts = Counter(example.outlet for example in examples if example.outlet).most_common(_ADVERSARY_OUTLETS)
    outlets = tuple(outlet for outlet, count in counts if count >= _LEAST_PER_OUTLET)
    encoder = examples[0].units.lexicon.encoder
    passages = [example.units.passage for example in examples if example.units.passage]
    return new_head(lambda: LeaningModel(encoder, replace(settings, outlets=outlets)), passages, schedule.seed)


def train_leaning(
    model: LeaningModel,
    examples: Sequence[LeaningExample],
    validation: Sequence[LeaningExample],
    schedule: Schedule,
    run: Run,
) -> list[Epoch]:
    """With validation articles, which should come from other outlets, they choose the epoch and calibrate."""
    settings = model.settings
    gold = np.array([settings.labels.index(example.label) for example in validation], dtype=np.int64)
    weights = balanced(validation)

    def validate() -> float:
        return -fit_calibration(logits_of(model, [example.units for example in validation]), gold, weights)[1]

    weight_of = dict(zip(map(id, examples), balanced(examples).tolist(), strict=True))

    # The outlet all but gives the label away, so an adversary that did not know the label would erase that too.
    counts = Counter((example.label, example.outlet) for example in examples)
    table = [[counts[label, outlet] + 0.01 for outlet in settings.outlets or [""]] for label in settings.labels]
    priors = torch.tensor(table, device=model.device).log()

    def loss(batch: list[LeaningExample], random: np.random.Generator) -> Tensor:
        units, present = model.encode_units([_sampled(e.units, settings.sampled_units, random) for e in batch])
        labels = torch.tensor([settings.labels.index(example.label) for example in batch], device=model.device)
        losses = cross_entropy(
            model.classifier(model.structure(units, present).vector).float(), labels, reduction="none"
        )
        total = losses @ torch.tensor([weight_of[id(example)] for example in batch], device=model.device)
        if settings.adversary:
            outlets = [settings.outlets.index(e.outlet) if e.outlet in settings.outlets else -1 for e in batch]
            targets = torch.tensor(outlets, device=model.device)
            total = total + cross_entropy(
                model.outlet_logits(units, present) + priors[labels], targets, ignore_index=-1, reduction="sum"
            )
        return total / len(batch)

    history = fit(model, examples, loss, validate if validation else None, schedule, run, "leaning model")
    if validation:
        line, _ = fit_calibration(logits_of(model, [example.units for example in validation]), gold, weights)
        model.calibration.copy_(torch.from_numpy(line))
    return history


def fit_calibration(
    logits: NDArray[np.float32], gold: NDArray[np.int64], weights: NDArray[np.float64]
) -> tuple[NDArray[np.float64], float]:
    """A slope and an offset per label, drawn slightly towards no change, and the mean log loss that is left."""
    unchanged = np.array([1.0] + [0.0] * logits.shape[1])

    def cost(line: NDArray[np.float64]) -> float:
        logs = log_softmax(line[0] * logits.astype(np.float64) + line[1:], axis=1)[np.arange(len(gold)), gold]
        return float(2 * np.square(line - unchanged).sum() - weights @ logs)

    best = minimize(cost, unchanged, bounds=[(0.05, None)] + [(None, None)] * logits.shape[1])
    return best.x, float(best.fun) / len(gold)


def _sampled(units: Units, most: int | None, random: np.random.Generator) -> Units:
    """A run of neighbouring units. A tree costs the cube of its size, and the model learns not to need any one part."""
    if most is None or len(units) <= most:
        return units
    start = int(random.integers(len(units) - most + 1))
    return units.part(start, start + most)
