"""How far the bias model leaves the starter."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.special import expit

from slantlab_ml.bias.inputs import Floats
from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.train import UNTOUCHED_WEIGHT, BiasExample, calibrate, platt_line, train_bias
from slantlab_ml.encoder.shared import SharedEncoder
from slantlab_ml.progress import Progress
from slantlab_ml.training.departure import SHARES, Departure, folds_by_story, nearest_good_point
from slantlab_ml.training.schedule import Schedule

_FAR = 0.75
_LEAST_FOR_CALIBRATION = 10  # held-out sentences of each kind


@dataclass(frozen=True)
class _HeldOut:
    example: BiasExample
    logits: Floats
    is_whole: bool  # someone who labels only a few sentences has picked them, and they say nothing of the rate


def depart(model: BiasModel, examples: Sequence[BiasExample], schedule: Schedule, progress: Progress) -> float:
    """Moves `model` in place, and returns the share of the way that it went. Beginning afresh counts as all of it."""
    folds = folds_by_story([example.input.passage.document for example in examples], schedule.seed)
    if not folds:
        return 0.0
    filled = [_filled_in(example, model) for example in examples]

    def leaving(start: BiasModel) -> Departure[BiasModel, BiasExample]:
        return Departure(start, filled, lambda copy, some, run: train_bias(copy, some, [], schedule, run), progress)

    def scored(point: BiasModel, index: int) -> _HeldOut:
        is_whole = bool(np.mean(examples[index].weights > 0) >= 0.5)
        return _HeldOut(filled[index], point.logits([filled[index].input]), is_whole)

    departure = leaving(model)
    by_article = [[scored(point, index) for point in line] for index, line in departure.held_out(folds)]
    by_share = list(zip(*by_article, strict=True))
    point = nearest_good_point(list(map(_surprise, by_share)))
    share, held_out = SHARES[point], list(by_share[point])

    # A well-trained model is slow to learn something unrelated, so far from the starter a new one may do better.
    if share >= _FAR:
        afresh = leaving(_untrained(model, examples[0].input.passage.encoder, schedule.seed))
        rival = [scored(line[-1], index) for index, line in afresh.held_out(folds)]
        if nearest_good_point([_surprise(held_out), _surprise(rival)]):
            departure, share, held_out = afresh, 1.0, rival

    if share:
        model.load_state_dict(departure.arrival(share).state_dict())
        _calibrate(model, [article for article in held_out if article.is_whole])
    return share


def _untrained(model: BiasModel, encoder: SharedEncoder, seed: int) -> BiasModel:
    """New weights for all that flags. The reasons stay, and so does the scaling of the states that they read."""
    torch.manual_seed(seed)
    untrained = BiasModel(encoder, model.settings).to(model.device)
    kept = ("describer.", "target_finder.", "centre", "scale", "threshold")
    untrained.load_state_dict(
        {name: value for name, value in model.state_dict().items() if name.startswith(kept)}, strict=False
    )
    return untrained.eval()


def _filled_in(example: BiasExample, model: BiasModel) -> BiasExample:
    """An unknown sentence counts as if the starter's score had been accepted untouched.

    Otherwise people who correct only mistakes would teach that the starter is always wrong.
    """
    unknown = example.weights == 0
    targets = np.where(unknown, expit(model.logits([example.input])), example.biased)
    return replace(example, biased=targets, weights=np.where(unknown, np.float32(UNTOUCHED_WEIGHT), example.weights))


def _surprise(held_out: Sequence[_HeldOut]) -> float:
    """Minus the log-likelihood of the labels, once calibrated: a model should win by its order, not by its scale."""
    logits = np.concatenate([article.logits for article in held_out])
    targets = np.concatenate([article.example.biased for article in held_out])
    return platt_line(logits, targets, np.concatenate([article.example.weights for article in held_out]))[1]


def _calibrate(model: BiasModel, held_out: Sequence[_HeldOut]) -> None:
    logits = np.concatenate([np.zeros(0, np.float32), *(article.logits for article in held_out)])
    targets = np.concatenate([np.zeros(0), *(article.example.biased for article in held_out)])
    known = np.isin(targets, (0, 1))
    if np.bincount(targets[known].astype(np.int64), minlength=2).min() >= _LEAST_FOR_CALIBRATION:
        calibrate(model, logits[known], targets[known] > 0)
