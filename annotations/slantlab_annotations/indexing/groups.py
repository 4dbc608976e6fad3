"""Near-duplicates and articles of one story form a group, and a group is held out whole or not at all."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

Integers = NDArray[np.int64]
FEWEST_FOR_HOLDING_OUT = 10  # groups
_BY_USE = ("", "aside", "test", "dev", "train")
_BAND, _ALIKE = 4, 0.5  # hashes in a band; the share of their runs of words that near-duplicates have in common


def near_duplicates(sketches: NDArray[np.uint32]) -> Integers:
    """[pairs, 2] rows, the later first. Each is compared with the first and the previous one that share a band."""
    found = [np.zeros((0, 2), dtype=np.int64)]
    for start in range(0, sketches.shape[1], _BAND):
        band = np.ascontiguousarray(sketches[:, start : start + _BAND]).view(f"V{4 * _BAND}")[:, 0]
        _, first, bucket = np.unique(band, return_index=True, return_inverse=True)
        order = np.argsort(bucket, kind="stable")
        later, previous = (side[bucket[order[1:]] == bucket[order[:-1]]] for side in (order[1:], order[:-1]))
        pairs = np.stack([np.append(later, later), np.append(previous, first[bucket[later]])], axis=1)
        found.append(pairs[(sketches[pairs[:, 0]] == sketches[pairs[:, 1]]).mean(axis=1) >= _ALIKE])
        found = [np.unique(np.concatenate(found), axis=0)]
    return found[0]


def first_of_group(pairs: Integers, stories: Sequence[str]) -> Integers:
    """For each row, the first row of its group."""
    first: dict[str, int] = {}
    of_story = [(row, first.setdefault(story, row)) for row, story in enumerate(stories) if story]
    links = np.concatenate([pairs, np.array(of_story, dtype=np.int64).reshape(-1, 2)])
    _, component = connected_components(coo_array((np.ones(len(links)), tuple(links.T)), (len(stories),) * 2), False)
    return np.asarray(np.unique(component, return_index=True)[1][component])


def drawn_parts(groups: Sequence[int], parts: Sequence[str], share: float, random: np.random.Generator) -> list[str]:
    """New groups are held out by systematic sampling, so that each has the same chance and the shares come out right.

    A new article takes its group's part, or the most used one where it joins several. No other article changes its
    part, except to be set aside: a model may be trained or chosen on a copy of it, so it can no longer score one.
    """
    most_used = dict.fromkeys(groups, "")
    for group, part in zip(groups, parts, strict=True):
        most_used[group] = max(most_used[group], part, key=_BY_USE.index)
    if len(most_used) < FEWEST_FOR_HOLDING_OUT:
        share = 0
    start, side = random.random(), int(random.integers(2))
    new_groups = random.permutation([group for group, part in most_used.items() if not part]).tolist()
    for place, group in enumerate(new_groups):
        count = math.floor(start + share * (place + 1))
        held_out = count > math.floor(start + share * place)
        most_used[group] = ("dev", "test")[(count + side) % 2] if held_out else "train"
    return [
        most_used[group] if part in ("", most_used[group]) else "aside"
        for group, part in zip(groups, parts, strict=True)
    ]
