"""Trains and calibrates the leaning model."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor
from torch.nn.functional import cross_entropy

from slantlab_ml.encoder.windows import Integers
from slantlab_ml.leaning.calibration import Line, fit_line
from slantlab_ml.leaning.examples import LeaningExample, balanced
from slantlab_ml.leaning.linear import Scores
from slantlab_ml.leaning.model import LeaningModel, Structure
from slantlab_ml.leaning.predict import network_logits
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


def gold_of(model: LeaningModel, examples: Sequence[LeaningExample]) -> Integers:
    return np.array([model.settings.labels.index(example.label) for example in examples], dtype=np.int64)


def train_leaning(
    model: LeaningModel,
    examples: Sequence[LeaningExample],
    validation: Sequence[LeaningExample],
    schedule: Schedule,
    run: Run,
) -> list[Epoch]:
    """Both parts learn from nothing if the model is new, and otherwise go on from what they know."""
    if model.settings.linear:
        (model.linear.correct if len(model.linear.terms) else model.linear.fit)(examples, gold_of(model, examples))
    return train_network(model, examples, validation, schedule, run)


def train_network(
    model: LeaningModel,
    examples: Sequence[LeaningExample],
    validation: Sequence[LeaningExample],
    schedule: Schedule,
    run: Run,
    linear: Scores | None = None,
) -> list[Epoch]:
    """Validation articles choose the epoch and calibrate. `linear` has their logits from fits that left them out."""
    settings, held_out = model.settings, [example.units for example in validation]
    usual = model.calibration[:2].double().cpu().numpy()

    def best_line() -> tuple[Line, float]:
        logits = [network_logits(model, held_out), model.linear.scores(held_out) if linear is None else linear]
        return fit_line(np.stack(logits), gold_of(model, validation), balanced(validation), usual)

    weight_of = dict(zip(map(id, examples), balanced(examples).tolist(), strict=True))

    # The outlet all but gives the label away, so an adversary that did not know the label would erase that too.
    counts = Counter((example.label, example.outlet) for example in examples)
    table = [[counts[label, outlet] + 0.01 for outlet in settings.outlets or [""]] for label in settings.labels]
    priors = torch.tensor(table, device=model.device).log()

    def loss(batch: list[LeaningExample], random: np.random.Generator) -> Tensor:
        runs = [_sampled(len(example.units), settings.sampled_units, random) for example in batch]
        units, present = model.encode_units(
            [e.units.part(run.start, run.stop) for e, run in zip(batch, runs, strict=True)]
        )
        structure = model.structure(units, present)
        labels = torch.tensor([settings.labels.index(example.label) for example in batch], device=model.device)
        losses = cross_entropy(model.classifier(structure.vector).float(), labels, reduction="none")
        total = losses @ torch.tensor([weight_of[id(example)] for example in batch], device=model.device)
        if settings.unit_labels:
            total = total + settings.unit_labels * _unit_loss(model, structure, batch, runs)
        if settings.adversary:
            outlets = [settings.outlets.index(e.outlet) if e.outlet in settings.outlets else -1 for e in batch]
            targets = torch.tensor(outlets, device=model.device)
            total = total + cross_entropy(
                model.outlet_logits(units, present) + priors[labels], targets, ignore_index=-1, reduction="sum"
            )
        return total / len(batch)

    history = fit(
        model, examples, loss, (lambda: -best_line()[1]) if validation else None, schedule, run, "leaning model"
    )
    if validation:
        model.calibration.copy_(torch.from_numpy(best_line()[0]))
    return history


def _unit_loss(
    model: LeaningModel, structure: Structure, batch: Sequence[LeaningExample], runs: Sequence[slice]
) -> Tensor:
    """A unit often does not name whom it blames, so this gives the tree something to carry."""
    targets = np.full(structure.roots.shape, -1)
    for row, example, run in zip(targets, batch, runs, strict=True):
        if example.unit_labels is not None:
            row[: run.stop - run.start] = example.unit_labels[run]
    logits = model.unit_classifier(structure.units).float().flatten(0, 1)
    total = cross_entropy(logits, model.tensor([targets.ravel()]), ignore_index=-1, reduction="sum")
    return total * len(batch) / sum(run.stop - run.start for run in runs)


def _sampled(units: int, most: int | None, random: np.random.Generator) -> slice:
    """A run of neighbouring units. A tree costs the cube of its size, and the model learns not to need any one part."""
    if most is None or units <= most:
        return slice(0, units)
    start = int(random.integers(units - most + 1))
    return slice(start, start + most)
