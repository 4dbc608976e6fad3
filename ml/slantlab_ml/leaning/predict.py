"""From an article's units to its leaning and its tree."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import softmax
from torch import Tensor

from slantlab_ml.leaning.inputs import Units
from slantlab_ml.leaning.model import LeaningModel, Structure
from slantlab_ml.leaning.tree import ROOT, best_tree

# An average over few words is extreme by chance: unshrunk, short texts scored worse than guessing on validation data.
_WORDS_FOR_FULL_CONFIDENCE = 450
LARGEST_TREE = 2000  # units; a longer article is read as several trees, since one costs the cube of its size


@torch.no_grad()
def logits_of(model: LeaningModel, articles: Sequence[Units]) -> NDArray[np.float32]:
    """[articles, labels] before calibration."""
    return torch.cat([_logits(model, units, _structures(model, units)) for units in articles]).cpu().numpy()


def calibrated(model: LeaningModel, logits: NDArray[np.float32]) -> NDArray[np.float64]:
    line = model.calibration.double().cpu().numpy()
    return np.asarray(softmax(line[0] * logits + line[1:], axis=1))


@torch.no_grad()
def leaning_and_tree(model: LeaningModel, units: Units) -> tuple[dict[str, float], list[int]]:
    """Each label's probability, and each unit's head."""
    structures = _structures(model, units)
    [probabilities] = calibrated(model, _logits(model, units, structures).cpu().numpy()).round(4).tolist()
    heads: list[int] = []
    for structure in structures:
        logs = (part[0].clamp_min(1e-30).log().cpu().numpy() for part in (structure.arcs, structure.roots))
        start = len(heads)
        heads += [head if head == ROOT else start + head for head in best_tree(*logs)]
    return dict(zip(model.settings.labels, probabilities, strict=True)), heads


def _structures(model: LeaningModel, units: Units) -> list[Structure]:
    cuts = np.linspace(0, len(units), math.ceil(len(units) / LARGEST_TREE) + 1, dtype=int)
    return [model.structure(*model.encode_units([units.part(start, stop)])) for start, stop in pairwise(cuts)]


def _logits(model: LeaningModel, units: Units, structures: Sequence[Structure]) -> Tensor:
    logits: Tensor = model.classifier(torch.stack([structure.vector for structure in structures]).mean(0))
    return logits.float() * min(1, len(units.words) / _WORDS_FOR_FULL_CONFIDENCE)
