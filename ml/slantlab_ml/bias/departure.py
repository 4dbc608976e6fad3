"""Lets a project's labels decide how far its bias model leaves the starter.

A copy of the starter learns the labels at full speed. The model then takes weights on the line from the starter's to
the copy's, which often beats both ends (Wortsman et al., 2022). Cross-validation chooses the point, so labels that
agree with the starter, or are too few to tell, move nothing.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from slantlab_ml.bias.inputs import Floats
from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.train import UNTOUCHED_WEIGHT, BiasExample, calibrate, platt_line, train_bias
from slantlab_ml.progress import Progress
from slantlab_ml.training.loop import Run
from slantlab_ml.training.schedule import Schedule

SHARES = (0.0, 0.25, 0.5, 0.75, 1.0)  # of the way to the copy
FEWEST_STORIES = 6
_FOLDS = 3
_ENOUGH_HELD_OUT = 60  # articles, after which no further fold is run
_LUCK = 1.0  # a gain in held-out log-likelihood that is no reason to go further
_LEAST_FOR_CALIBRATION = 10  # held-out sentences of each kind


@dataclass(frozen=True)
class _HeldOut:
    example: BiasExample
    logits: list[Floats]  # for each of SHARES
    is_whole: bool  # someone who labels only a few sentences has picked them, and they say nothing of the rate


def depart(model: BiasModel, examples: Sequence[BiasExample], schedule: Schedule, progress: Progress) -> float:
    """Moves `model` in place, and returns the share of the way that it went."""
    documents = [example.input.passage.document for example in examples]
    stories, story_of = np.unique([d.story or d.wording_digest for d in documents], return_inverse=True)
    if len(stories) < FEWEST_STORIES:
        return 0.0
    filled = [_filled_in(example, model) for example in examples]
    folds = np.random.default_rng(schedule.seed).permutation(len(stories))[story_of] % _FOLDS

    held_out: list[_HeldOut] = []
    for fold in range(_FOLDS):
        if len(held_out) < _ENOUGH_HELD_OUT:
            copy = _trained_copy(model, [filled[index] for index in np.flatnonzero(folds != fold)], schedule, progress)
            on_the_way = [_between(model, copy, share) for share in SHARES]
            for index in np.flatnonzero(folds == fold).tolist():
                logits = [point.logits([filled[index].input]) for point in on_the_way]
                held_out.append(_HeldOut(filled[index], logits, bool(np.mean(examples[index].weights > 0) >= 0.5)))

    surprises = [_surprise(held_out, point) for point in range(len(SHARES))]
    point = next(point for point, surprise in enumerate(surprises) if surprise <= min(surprises) + _LUCK)
    if share := SHARES[point]:
        model.load_state_dict(_between(model, _trained_copy(model, filled, schedule, progress), share).state_dict())
        _calibrate(model, [article for article in held_out if article.is_whole], point)
    return share


def _filled_in(example: BiasExample, model: BiasModel) -> BiasExample:
    """An unknown sentence counts as if the starter's score had been accepted untouched.

    Otherwise people who correct only mistakes would teach that the starter is always wrong.
    """
    unknown = example.weights == 0
    targets = np.where(unknown, expit(model.logits([example.input])), example.biased)
    return replace(example, biased=targets, weights=np.where(unknown, np.float32(UNTOUCHED_WEIGHT), example.weights))


def _trained_copy(
    model: BiasModel, examples: Sequence[BiasExample], schedule: Schedule, progress: Progress
) -> BiasModel:
    copy = deepcopy(model)
    train_bias(copy, examples, [], schedule, Run(lambda _, done, total: progress("Weighing the labels", done, total)))
    return copy


def _between(start: BiasModel, end: BiasModel, share: float) -> BiasModel:
    between, goal = deepcopy(start), end.state_dict()
    between.load_state_dict({name: value.lerp(goal[name], share) for name, value in start.state_dict().items()})
    return between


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
