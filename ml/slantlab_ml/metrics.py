"""Scores of yes-or-no decisions, and the threshold that a score calls for."""

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike, NDArray


class Score(Struct, frozen=True):
    precision: float
    recall: float
    f1: float

    @classmethod
    def of_rates(cls, precision: float, recall: float) -> "Score":
        return cls(precision, recall, 2 * precision * recall / (precision + recall) if precision else 0.0)

    @classmethod
    def of_counts(cls, right: float, predicted: float, gold: float) -> "Score":
        return cls.of_rates(float(right / max(predicted, 1)), float(right / max(gold, 1)))

    @classmethod
    def of(cls, predicted: ArrayLike, gold: ArrayLike) -> "Score":
        return cls.of_counts(*(int(np.count_nonzero(x)) for x in (np.logical_and(predicted, gold), predicted, gold)))

    @classmethod
    def mean(cls, scores: "list[Score]") -> "Score":
        return cls(*np.mean([(score.precision, score.recall, score.f1) for score in scores], axis=0).tolist())


def average_precision(scores: NDArray[np.floating], right: NDArray[np.bool_], gold: int) -> float:
    """`right` says which candidates would be correct if accepted; `gold` counts all that there is to find."""
    hits = right[np.argsort(-scores, kind="stable")]
    return float((hits.cumsum() / np.arange(1, len(hits) + 1))[hits].sum() / max(gold, 1))


def best_threshold(
    scores: NDArray[np.floating], right: NDArray[np.bool_], gold: int, least_precision: float = 0.0
) -> float:
    """The threshold with the best F1 among those that reach `least_precision`, or else come nearest to it."""
    grid = np.arange(0.02, 0.99, 0.01)
    results = [Score.of_counts((right & (scores > t)).sum(), (scores > t).sum(), gold) for t in grid]
    # Neighbouring thresholds are averaged, so that one lucky item does not pick the winner.
    f1 = np.convolve(np.pad([result.f1 for result in results], 3, mode="edge"), np.ones(7), mode="valid")
    precision = np.minimum([result.precision for result in results], least_precision)
    best = np.lexsort((-np.abs(grid - 0.5), f1.round(9), precision))[-1]
    return round(float(grid[best]), 2)
