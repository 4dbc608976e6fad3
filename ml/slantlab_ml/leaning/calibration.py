"""A line through logits: a slope for each source of them, then an offset for each label."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

Line = NDArray[np.float64]


def apply_line(line: Line, logits: NDArray[np.floating]) -> NDArray[np.float64]:
    """[sources, articles, labels] to [articles, labels]."""
    return np.asarray(np.tensordot(line[: len(logits)], logits, 1) + line[len(logits) :])


def fit_line(
    logits: NDArray[np.floating], gold: NDArray[np.int64], weights: NDArray[np.float64], slopes: Line
) -> tuple[Line, float]:
    """The best line, drawn slightly towards `slopes` and no offsets, and the mean log loss that is left."""
    usual = np.append(slopes, np.zeros(logits.shape[2]))

    def cost(line: Line) -> float:
        logs = log_softmax(apply_line(line, logits), axis=1)[np.arange(len(gold)), gold]
        return float(2 * np.square(line - usual).sum() - weights @ logs)

    best = minimize(cost, usual, bounds=[(0.05, None)] * len(slopes) + [(None, None)] * logits.shape[2])
    return best.x, float(best.fun) / len(gold)
