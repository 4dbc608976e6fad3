from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from slantlab_ml.evaluation.table import Row, percent
from slantlab_ml.metrics import Score

_DRAWS = 2000


def resampled(articles: int) -> NDArray[np.int64]:
    """[draws, articles]: how often each article occurs in each seeded bootstrap sample."""
    return np.random.default_rng(0).multinomial(articles, np.full(articles, 1 / articles), size=_DRAWS)


def interval(figures: NDArray[np.floating]) -> tuple[float, float]:
    low, high = np.percentile(figures, [2.5, 97.5]).round(2).tolist()
    return low, high


def f1_row(name: str, counts: NDArray[np.int64]) -> Row:
    """The mean over runs, with an interval of that mean. `counts` is [runs, articles, (right, predicted, gold)]."""
    right, predicted, gold = (resampled(counts.shape[1]) @ counts).transpose(2, 0, 1)
    drawn = (200 * right / np.maximum(predicted + gold, 1)).mean(axis=0)
    mean = Score.mean([Score.of_counts(*totals) for totals in counts.sum(axis=1)])
    return Row(name, percent(mean), {"F1": interval(drawn)})


def macro_f1_draws(predicted: NDArray[np.int64], gold: NDArray[np.int64]) -> NDArray[np.float64]:
    """In percent, for the sample itself and then for each resample."""
    classes, draws = np.union1d(predicted, gold), with_sample(len(gold))
    said, truth = predicted[:, None] == classes, gold[:, None] == classes
    return np.asarray((200 * (draws @ (said & truth)) / np.maximum(draws @ said + draws @ truth, 1)).mean(axis=1))


def accuracy_row(name: str, predicted: NDArray[np.int64], gold: NDArray[np.int64]) -> Row:
    """Accuracy and macro F1 of one label per article."""
    figures = {
        "Accuracy": 100 * (with_sample(len(gold)) @ (predicted == gold)) / len(gold),
        "Macro F1": macro_f1_draws(predicted, gold),
    }
    measured = {column: round(float(values[0]), 2) for column, values in figures.items()}
    return Row(name, measured, {column: interval(values[1:]) for column, values in figures.items()})


@lru_cache(maxsize=1)
def with_sample(articles: int) -> NDArray[np.float64]:
    """The sample itself, and then the resamples."""
    return np.vstack([np.ones(articles), resampled(articles)])
