"""From pair probabilities to a graph that does not contradict itself."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from slantlab_ml.document import Relation
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.relations import COLUMNS, FAMILIES, FORWARD

REACH = 64  # events; further apart only coreference is kept, since the corpora hardly label anything else there
NEAREST = 3  # edges of a family that each event keeps; time alone would otherwise join nearly every pair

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


def decode(
    events: int, pairs: Integers, probabilities: NDArray[np.float32], thresholds: Sequence[float]
) -> list[Relation]:
    """Coreference forms clusters. Other edges join clusters, surest first, unless they contradict earlier ones."""
    threshold = dict(zip(FAMILIES, thresholds, strict=True))
    same, _ = link_scores(probabilities, "coreference")
    cluster = clusters(events, pairs, same, threshold["coreference"])
    together = cluster[pairs[:, 0]] == cluster[pairs[:, 1]]
    edges = list(_relations(pairs, probabilities, "coreference", np.flatnonzero(together)))
    candidates: list[Relation] = []
    open_pairs = ~together & (pairs[:, 1] - pairs[:, 0] <= REACH)
    for family in list(FAMILIES)[1:]:
        likely = np.flatnonzero((link_scores(probabilities, family)[0] > threshold[family]) & open_pairs)
        candidates += _relations(pairs, probabilities, family, likely[_nearest(pairs[likely])])
    order, cluster_of = Order(events), cluster.tolist()
    held: dict[frozenset[int], set[str]] = defaultdict(set)
    for edge in sorted(candidates, key=lambda edge: -(edge.score or 0)):
        first, second, kind = cluster_of[edge.source], cluster_of[edge.target], edge.type
        if kind not in _EXCLUDES:
            first, second, kind = second, first, _BACK_TO_FORWARD[kind]
        between = held[frozenset((first, second))]
        # A cause, a whole and an earlier event all start first, so one order rules out every cycle.
        if not between & _EXCLUDES[kind] and (kind == "overlap" or order.add(first, second)):
            between.add(kind)
            edges.append(edge)
    return sorted(edges, key=lambda edge: (edge.source, edge.target, edge.family))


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


class Order:
    """A growing partial order, closed under transitivity. Each node's sets are bit masks that include itself."""

    def __init__(self, nodes: int) -> None:
        self.later = [1 << node for node in range(nodes)]
        self.earlier = self.later.copy()

    def add(self, first: int, second: int) -> bool:
        """Put `first` before `second`, unless that would close a cycle."""
        if self.later[second] >> first & 1:
            return False
        earlier, later = self.earlier[first], self.later[second]
        gain_later, gain_earlier = earlier & ~self.earlier[second], later & ~self.later[first]
        for node in _bits(gain_later):
            self.later[node] |= later
        for node in _bits(gain_earlier):
            self.earlier[node] |= earlier
        return True


_BACK_TO_FORWARD = {backward: forward for forward, backward in FORWARD.items()}


def _bits(mask: int) -> Iterator[int]:
    while mask:
        node = mask.bit_length() - 1
        mask ^= 1 << node
        yield node


def _nearest(pairs: Integers) -> NDArray[np.bool_]:
    """Which pairs are among the nearest few of either of their events."""
    return np.asarray((rank_within(pairs.ravel(), np.diff(pairs).repeat(2)) < NEAREST).reshape(-1, 2).any(axis=1))


def rank_within(groups: Integers, keys: NDArray[np.generic]) -> Integers:
    """Each row's rank by ascending key among the rows of its group."""
    order = np.lexsort((keys, groups))
    ranks = np.empty(len(order), dtype=np.int64)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks


def _relations(pairs: Integers, probabilities: NDArray[np.float32], family: str, rows: Integers) -> Iterator[Relation]:
    scores, kinds = link_scores(probabilities[rows], family)
    for (source, target), kind, score in zip(pairs[rows].tolist(), kinds.tolist(), scores.tolist(), strict=True):
        yield Relation(source, target, family, FAMILIES[family][kind], round(score, 3))
