"""From a story's probabilities to its graph, its main events and its timeline."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from slantlab_ml.document import Relation
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.events.decode import Decoder
from slantlab_ml.events.story.sections import Floats
from slantlab_ml.relations import CLASSES

LONGEST_TIMELINE = 15  # events
_BEFORE, _AFTER, _OVERLAP = (CLASSES.index(("temporal", kind)) for kind in ("before", "after", "overlap"))


@dataclass(frozen=True)
class Outline:
    main: list[float]  # for each mention, its event's
    timeline: list[int]


def decode_story(
    decoder: Decoder, roles: Floats, saying: np.ndarray, thresholds: dict[str, float], on_timeline: float
) -> Outline:
    """Adds the edges to `decoder`. Causes and parts come first, so that a guess at the order never costs one."""
    links = []
    for family in ("causal", "subevent"):
        links += decoder.edges_at(decoder.surest(decoder.likely(family, thresholds[family]), family), family)
    decoder.add(links)

    totals = np.zeros_like(roles)
    np.add.at(totals, decoder.cluster, roles)
    main, datable = (totals[decoder.cluster] / np.bincount(decoder.cluster)[decoder.cluster, None]).T
    members = _best_mentions(decoder.cluster, np.where(saying, 0, roles[:, 1]), datable, on_timeline)
    timeline = _timeline(decoder, members)

    _add_nearby_times(decoder, saying, thresholds["temporal"])
    return Outline([round(score, 3) for score in main.tolist()], timeline)


def _add_nearby_times(decoder: Decoder, saying: np.ndarray, threshold: float) -> None:
    """Each event's nearest sure one. Verbs of saying have no order among themselves, and overlap nothing."""
    rows = decoder.likely("temporal", threshold)
    ends = saying[decoder.pairs[rows]]
    is_overlap = decoder.probabilities[rows, _OVERLAP] > decoder.probabilities[rows][:, [_BEFORE, _AFTER]].max(axis=1)
    is_empty = np.where(is_overlap, ends.any(axis=1), ends.all(axis=1))
    decoder.add(decoder.edges_at(decoder.nearest(rows[~is_empty], 1), "temporal"))


def _best_mentions(cluster: Integers, of_mention: np.ndarray, of_event: np.ndarray, threshold: float) -> list[int]:
    """One mention for each of the likeliest events of the timeline."""
    best: dict[int, int] = {}
    for mention in np.lexsort((-of_mention, -of_event)).tolist():
        if of_event[mention] > threshold and of_mention[mention] > 0 and len(best) < LONGEST_TIMELINE:
            best.setdefault(int(cluster[mention]), mention)
    return list(best.values())


def _timeline(decoder: Decoder, mentions: list[int]) -> list[int]:
    """Each event stands by how many others it is expected to follow, though never before its cause or its whole."""
    place = np.full(len(decoder.cluster), -1)
    place[mentions] = np.arange(len(mentions))
    rows = np.flatnonzero((place[decoder.pairs] >= 0).all(axis=1))
    first, second = place[decoder.pairs[rows]].T
    before = np.zeros((len(mentions), len(mentions)))
    before[first, second] = decoder.probabilities[rows, _BEFORE]
    before[second, first] = decoder.probabilities[rows, _AFTER]
    by_time = np.argsort(before.sum(axis=0) - before.sum(axis=1), kind="stable")
    mention_of = {int(decoder.cluster[mentions[index]]): mentions[index] for index in by_time}
    events = decoder.order.arranged(list(mention_of))
    for earlier, later in pairwise(events):
        decoder.order.add(earlier, later)  # so that no later edge runs against the timeline
    timeline = [mention_of[event] for event in events]

    steps = []
    for earlier, later in pairwise(timeline):
        score = round(float(before[place[earlier], place[later]]), 3)
        if score > 0.5:
            kind = "before" if earlier < later else "after"
            steps.append(Relation(min(earlier, later), max(earlier, later), "temporal", kind, score))
    decoder.add(steps)
    return timeline
