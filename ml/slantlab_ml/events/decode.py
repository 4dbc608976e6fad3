"""From pair probabilities to a graph that does not contradict itself."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import product

import numpy as np
from numpy.typing import NDArray

from slantlab_ml.document import Relation
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.events.order import Order
from slantlab_ml.relations import COLUMNS, FAMILIES

REACH = 64  # events; the corpora that people labelled hardly link any that are further apart
FEW = 3  # edges of a family that each event keeps; time alone would otherwise join nearly every pair

# Between the same two events, the kinds of edge that cannot hold beside each kind.
_EXCLUDES = {
    "before": {"overlap", "contains"},
    "overlap": {"before"},
    "contains": {"before"},
    "causes": set[str](),
}


def link_scores(probabilities: NDArray[np.float32], family: str) -> tuple[NDArray[np.float32], Integers]:
    """For each pair, the probability of the family's likeliest type, and that type's index."""
    types = probabilities[:, COLUMNS[family]][:, 1:]
    return types.max(axis=1), types.argmax(axis=1)


class Decoder:
    """Builds a graph edge by edge. Coreference forms clusters, and every other edge joins two of them."""

    def __init__(self, events: int, pairs: Integers, probabilities: NDArray[np.float32], same_event: float) -> None:
        self.pairs, self.probabilities = pairs, probabilities
        self.cluster = clusters(events, pairs, link_scores(probabilities, "coreference")[0], same_event)
        self.apart = self.cluster[pairs[:, 0]] != self.cluster[pairs[:, 1]]
        self.order = Order(events)
        self._held: dict[frozenset[int], set[str]] = defaultdict(set)
        self._edges = {_key(edge): edge for edge in self.edges_at(np.flatnonzero(~self.apart), "coreference")}

    @property
    def relations(self) -> list[Relation]:
        return [self._edges[key] for key in sorted(self._edges)]

    def likely(self, family: str, threshold: float) -> Integers:
        """The rows of the pairs that pass the threshold."""
        return np.flatnonzero((link_scores(self.probabilities, family)[0] > threshold) & self.apart)

    def nearest(self, rows: Integers, few: int = FEW) -> Integers:
        """Those within reach that are among the nearest few of either of their events."""
        gaps = np.diff(self.pairs[rows])[:, 0]
        return self._first_few(rows[gaps <= REACH], gaps[gaps <= REACH], few)

    def surest(self, rows: Integers, family: str) -> Integers:
        """Those that are among the surest few of either of their events."""
        return self._first_few(rows, -link_scores(self.probabilities[rows], family)[0], FEW)

    def edges_at(self, rows: Integers, family: str) -> list[Relation]:
        scores, kinds = link_scores(self.probabilities[rows], family)
        found = zip(self.pairs[rows].tolist(), kinds.tolist(), scores.tolist(), strict=True)
        return [Relation(a, b, family, FAMILIES[family][kind], round(score, 3)) for (a, b), kind, score in found]

    def add(self, edges: Iterable[Relation], *, once: bool = True) -> None:
        """Surest first, unless they contradict earlier ones or, with `once`, repeat them between other mentions."""
        for edge in sorted(edges, key=lambda edge: -(edge.score or 0)):
            source, kind, target = edge.forward()
            first, second = int(self.cluster[source]), int(self.cluster[target])
            between = self._held[frozenset((first, second))]
            if once and kind in between:
                continue
            # A cause, a whole and an earlier event all start first, so one order rules out every cycle.
            if not between & _EXCLUDES[kind] and (kind == "overlap" or self.order.add(first, second)):
                between.add(kind)
                self._edges[_key(edge)] = edge

    def _first_few(self, rows: Integers, keys: NDArray[np.generic], few: int) -> Integers:
        ranks = rank_within(self.pairs[rows].ravel(), keys.repeat(2))
        return rows[(ranks < few).reshape(-1, 2).any(axis=1)]


def _key(edge: Relation) -> tuple[int, int, str]:
    return edge.source, edge.target, edge.family


def clusters(events: int, pairs: Integers, scores: NDArray[np.float32], threshold: float) -> Integers:
    """[events] cluster ids. Two clusters merge if their pairs pass on average, so one link cannot chain them."""
    likely = np.flatnonzero(scores > threshold)
    involved = np.isin(pairs, pairs[likely]).all(axis=1)
    score_of = dict(zip(map(tuple, pairs[involved].tolist()), scores[involved].tolist(), strict=True))
    members = [[event] for event in range(events)]
    refused = set()
    for a, b in pairs[likely[np.argsort(-scores[likely], kind="stable")]].tolist():
        ours, theirs = members[a], members[b]
        attempt = (ours[0], len(ours), theirs[0], len(theirs))
        if ours is theirs or attempt in refused:
            continue
        across = [score_of[key] for x, y in product(ours, theirs) if (key := (min(x, y), max(x, y))) in score_of]
        if sum(across) > threshold * len(across):
            ours += theirs
            for event in theirs:
                members[event] = ours
        else:
            refused.add(attempt)
    return np.array([group[0] for group in members], dtype=np.int64)


def rank_within(groups: Integers, keys: NDArray[np.generic]) -> Integers:
    """Each row's rank by ascending key among the rows of its group."""
    order = np.lexsort((keys, groups))
    ranks = np.empty(len(order), dtype=np.int64)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks
