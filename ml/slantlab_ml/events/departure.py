"""How far the extractor leaves the starter."""

from collections.abc import Sequence

import numpy as np
import torch

from slantlab_ml.events.correct import Anchored, anchored_loss, correct_extractor
from slantlab_ml.events.model import Extractor
from slantlab_ml.events.train import LABEL_WEIGHT
from slantlab_ml.progress import Progress
from slantlab_ml.training.departure import SHARES, Departure, folds_by_story, nearest_good_point
from slantlab_ml.training.schedule import Schedule


def depart(extractor: Extractor, examples: Sequence[Anchored], schedule: Schedule, progress: Progress) -> float:
    """Moves `extractor` in place, and returns the share of the way that it went."""
    folds = folds_by_story([example.labelled.passage.document for example in examples], schedule.seed)
    if not folds:
        return 0.0
    departure = Departure(
        extractor, examples, lambda copy, some, run: correct_extractor(copy, some, schedule, run), progress
    )
    surprises = np.zeros(len(SHARES))
    for index, on_the_way in departure.held_out(folds):
        surprises += [_surprise(point, examples[index]) for point in on_the_way]
    share = SHARES[nearest_good_point(surprises.tolist())]
    if share:
        extractor.load_state_dict(departure.arrival(share).state_dict())
    return share


@torch.no_grad()
def _surprise(extractor: Extractor, example: Anchored) -> float:
    """What nobody reviewed counts too, so a gain on the labels has to outweigh what it upsets."""
    return float(anchored_loss(extractor, example)) / LABEL_WEIGHT
