"""Lets a project's labels decide how far its leaning model leaves the starter.

A second linear part learns from the project's labels alone. Its cross-validated logits and the starter's are then
weighed against each other on those labels.
"""

from collections.abc import Sequence

import numpy as np
import torch
from msgspec.structs import replace

from slantlab_ml.leaning.calibration import fit_line
from slantlab_ml.leaning.examples import LeaningExample, balanced
from slantlab_ml.leaning.linear import LEAST_FOR_FOLDS, LinearPart
from slantlab_ml.leaning.model import LeaningModel
from slantlab_ml.leaning.predict import calibrated_logits
from slantlab_ml.leaning.train import gold_of

_AT_FIRST = (1.0, 1.0)  # the weights of the starter and of the new part, whose logits are small until it has learnt


def depart(model: LeaningModel, examples: Sequence[LeaningExample]) -> None:
    """Moves `model` in place."""
    if len(examples) < LEAST_FOR_FOLDS or model.settings.own_terms:
        return
    gold, own = gold_of(model, examples), LinearPart(len(model.settings.labels)).to(model.device)
    logits = np.stack([calibrated_logits(model, [example.units for example in examples]), own.fit(examples, gold)])
    line, _ = fit_line(logits, gold, balanced(examples), np.array(_AT_FIRST))
    trust, own_weight, offsets = line[0], line[1], torch.from_numpy(line[2:]).to(model.calibration)

    # The calibration keeps its slope on the linear part, which now holds both.
    network_slope, linear_slope = model.calibration[:2].tolist()
    model.linear.rescale(trust)
    own.rescale(own_weight / linear_slope)
    model.linear.own = own
    model.calibration[0] = trust * network_slope
    model.calibration[2:] = trust * model.calibration[2:] + offsets
    model.settings = replace(model.settings, own_terms=True)
