"""Lets a project's labels decide how far a head leaves the starter.

A copy of the starter learns the labels at full speed. The head then takes weights on the line from the starter's to
the copy's, which often beats both ends (Wortsman et al., 2022). Cross-validation chooses the point, so labels that
agree with the starter, or are too few to tell, move nothing.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Generic

import numpy as np

from slantlab_ml.document import Document
from slantlab_ml.progress import Progress
from slantlab_ml.training.head import AnyHead
from slantlab_ml.training.loop import Example, Run

SHARES = (0.0, 0.25, 0.5, 0.75, 1.0)  # of the way to the copy
_FEWEST_STORIES = 6
_FOLDS = 3
_ENOUGH_HELD_OUT = 60  # articles, after which no further fold is run
_LUCK = 1.0  # a gain in held-out log-likelihood that is no reason to go further


def folds_by_story(documents: Sequence[Document], seed: int) -> list[int] | None:
    """Each article's fold, or `None` if there are too few stories to tell anything."""
    stories, story_of = np.unique([d.story or d.wording_digest for d in documents], return_inverse=True)
    if len(stories) < _FEWEST_STORIES:
        return None
    order = np.random.default_rng(seed).permutation(len(stories))
    return [int(order[story]) % _FOLDS for story in story_of]


def nearest_good_point(surprises: Sequence[float]) -> int:
    """`surprises` holds minus the held-out log-likelihood at each point, the nearest to the starter first."""
    return next(point for point, surprise in enumerate(surprises) if surprise <= min(surprises) + _LUCK)


@dataclass(frozen=True)
class Departure(Generic[AnyHead, Example]):
    head: AnyHead
    examples: Sequence[Example]
    train: Callable[[AnyHead, Sequence[Example], Run], object]  # in place
    progress: Progress

    def held_out(self, folds: Sequence[int]) -> Iterator[tuple[int, list[AnyHead]]]:
        """Indices of examples, each with a head for every share. None of those heads has learnt from its fold."""
        for fold in range(_FOLDS):
            if sum(own < fold for own in folds) >= _ENOUGH_HELD_OUT:
                return
            others = [example for example, own in zip(self.examples, folds, strict=True) if own != fold]
            copy = self._trained_copy(others)
            on_the_way = [self._towards(copy, share) for share in SHARES]
            yield from ((index, on_the_way) for index, own in enumerate(folds) if own == fold)

    def arrival(self, share: float) -> AnyHead:
        """So far towards a copy that has learnt from every example."""
        return self._towards(self._trained_copy(self.examples), share)

    def _trained_copy(self, examples: Sequence[Example]) -> AnyHead:
        copy = deepcopy(self.head)
        self.train(copy, examples, Run(lambda _, done, total: self.progress("Weighing the labels", done, total)))
        return copy

    def _towards(self, copy: AnyHead, share: float) -> AnyHead:
        between, goal = deepcopy(self.head), copy.state_dict()
        between.load_state_dict({name: value.lerp(goal[name], share) for name, value in between.state_dict().items()})
        return between
