"""Which article is worth a person's time."""

import math
from collections.abc import Sequence


def uncertainty(scores: Sequence[float], threshold: float) -> float:
    """Mean entropy of an article's sentences in bits (Lewis and Gale, 1994), highest at the model's threshold."""
    return math.fsum(_entropy(_recentred(score, threshold)) for score in scores) / len(scores)


def _recentred(score: float, threshold: float) -> float:
    """Scale the odds so that a score at the threshold becomes one half."""
    return score * (1 - threshold) / (score * (1 - threshold) + (1 - score) * threshold)


def _entropy(probability: float) -> float:
    return -sum(p * math.log2(p) for p in (probability, 1 - probability) if p > 0)
