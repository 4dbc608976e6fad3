"""How far the bias model leaves the starter."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from slantlab_ml.bias.inputs import Floats
from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.train import UNTOUCHED_WEIGHT, BiasExample, calibrate, platt_line, train_bias
from slantlab_ml.progress import Progress
from slantlab_ml.training.departure import SHARES, Departure, folds_by_story, nearest_good_point
from slantlab_ml.training.schedule import Schedule

_LEAST_FOR_CALIBRATION = 10  # held-out sentences of each kind


@dataclass(frozen=True)
class _HeldOut:
    example: BiasExample
    logits: list[Floats]  # for each of SHARES
    is_whole: bool  # someone who labels only a few sentences has picked them, and they say nothing of the rate


def depart(model: BiasModel, examples: Sequence[BiasExample], schedule: Schedule, progress: Progress) -> float:
    """Moves `model` in place, and returns the share of the way that it went."""
    folds = folds_by_story([example.input.passage.document for example in examples], schedule.seed)
    if not folds:
        return 0.0
    filled = [_filled_in(example, model) for example in examples]
    departure = Departure(model, filled, lambda copy, some, run: train_bias(copy, some, [], schedule, run), progress)

    held_out = []
    for index, on_the_way in departure.held_out(folds):
        logits = [point.logits([filled[index].input]) for point in on_the_way]
        held_out.append(_HeldOut(filled[index], logits, is_whole=bool(np.mean(examples[index].weights > 0) >= 0.5)))

    point = nearest_good_point([_surprise(held_out, point) for point in range(len(SHARES))])
    departure.go(SHARES[point])
    if point:
        _calibrate(model, [article for article in held_out if article.is_whole], point)
    return SHARES[point]


def _filled_in(example: BiasExample, model: BiasModel) -> BiasExample:
    """An unknown sentence counts as if the starter's score had been accepted untouched.

    Otherwise people who correct only mistakes would teach that the starter is always wrong.
    """
    unknown = example.weights == 0
    targets = np.where(unknown, expit(model.logits([example.input])), example.biased)
    return replace(example, biased=targets, weights=np.where(unknown, np.float32(UNTOUCHED_WEIGHT), example.weights))


def _surprise(held_out: Sequence[_HeldOut], point: int) -> float:
    """Minus the log-likelihood of the labels, once calibrated: a model should win by its order, not by its scale."""
    logits = np.concatenate([article.logits[point] for article in held_out])
    targets = np.concatenate([article.example.biased for article in held_out])
    return platt_line(logits, targets, np.concatenate([article.example.weights for article in held_out]))[1]


def _calibrate(model: BiasModel, held_out: Sequence[_HeldOut], point: int) -> None:
    logits = np.concatenate([np.zeros(0, np.float32), *(article.logits[point] for article in held_out)])
    targets = np.concatenate([np.zeros(0), *(article.example.biased for article in held_out)])
    known = np.isin(targets, (0, 1))
    if np.bincount(targets[known].astype(np.int64), minlength=2).min() >= _LEAST_FOR_CALIBRATION:
        calibrate(model, logits[known], targets[known] > 0)
