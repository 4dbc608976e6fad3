import numpy as np
from numpy.typing import NDArray

_DRAWS = 2000


def resampled(articles: int) -> NDArray[np.int64]:
    """[draws, articles]: how often each article occurs in each seeded bootstrap sample."""
    return np.random.default_rng(0).multinomial(articles, np.full(articles, 1 / articles), size=_DRAWS)


def interval(figures: NDArray[np.floating]) -> tuple[float, float]:
    low, high = np.percentile(figures, [2.5, 97.5]).round(2).tolist()
    return low, high
