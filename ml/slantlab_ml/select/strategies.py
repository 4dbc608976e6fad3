"""Ways to order a pool of unlabelled articles. Each yields articles, best first, with the reason for each."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RANDOM, UNCERTAINTY, DISAGREEMENT, MIXED = "random", "uncertainty", "disagreement", "mixed"
MACHINES = "machines"
_RANDOM_SHARE = 0.15
_OPENING_EFFORT = 2  # taking up an article costs about as much as reading this many sentences


@dataclass(frozen=True)
class Signals:
    """Of one article. The first two are sums over its sentences."""

    uncertainty: float
    disagreement: float
    sentences: int
    vector: NDArray[np.float32]  # what it is about, of length one


Order = Iterator[tuple[int, str]]
Strategy = Callable[[Sequence[Signals], np.random.Generator], Order]


def at_random(pool: Sequence[Signals], random: np.random.Generator) -> Order:
    return ((index, RANDOM) for index in random.permutation(len(pool)).tolist())


def by_uncertainty(pool: Sequence[Signals], random: np.random.Generator) -> Order:
    return ((index, UNCERTAINTY) for index in np.argsort(-_per_effort(pool, "uncertainty")).tolist())


def by_disagreement(pool: Sequence[Signals], random: np.random.Generator) -> Order:
    return ((index, DISAGREEMENT) for index in np.argsort(-_per_effort(pool, "disagreement")).tolist())


def by_machines(pool: Sequence[Signals], random: np.random.Generator) -> Order:
    """For a pool whose disagreement is that between several models. Where they agree, the own model's doubt decides."""
    order = np.lexsort((-_per_effort(pool, "uncertainty"), -_per_effort(pool, "disagreement")))
    return ((index, MACHINES if pool[index].disagreement else UNCERTAINTY) for index in order.tolist())


def mixed(pool: Sequence[Signals], random: np.random.Generator) -> Order:
    """Uncertainty and disagreement, less for an article like one already chosen, with a share drawn at random."""
    worth = np.sqrt(_per_effort(pool, "uncertainty") * _per_effort(pool, "disagreement"))
    vectors = np.array([signals.vector for signals in pool])
    likeness, left = np.zeros(len(pool)), np.ones(len(pool), dtype=np.bool_)
    while left.any():
        if random.random() < _RANDOM_SHARE:
            index, reason = int(random.choice(np.flatnonzero(left))), RANDOM
        else:
            index, reason = int(np.where(left, worth * np.sqrt((1 - likeness).clip(0)), -1).argmax()), MIXED
        left[index], likeness = False, np.maximum(likeness, vectors @ vectors[index])
        yield index, reason


STRATEGIES: dict[str, Strategy] = {
    MIXED: mixed,
    UNCERTAINTY: by_uncertainty,
    DISAGREEMENT: by_disagreement,
    RANDOM: at_random,
}


def one_of_each(order: Order, groups: Sequence[Hashable], taken: Iterable[Hashable] = ()) -> Order:
    """Copies of a wire story, or articles of one story, wait until every other group has had its turn."""
    seen, waiting = set(taken), []
    for index, reason in order:
        if groups[index] in seen:
            waiting.append((index, reason))
        else:
            seen.add(groups[index])
            yield index, reason
    yield from waiting


def _per_effort(pool: Sequence[Signals], name: str) -> NDArray[np.float64]:
    return np.array([getattr(signals, name) / (signals.sentences + _OPENING_EFFORT) for signals in pool])
