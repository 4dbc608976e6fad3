"""Near-duplicates and articles of one story form a group, and a group is held out whole or not at all."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

Integers = NDArray[np.int64]
FEWEST_FOR_HOLDING_OUT = 10  # groups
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

    A new article takes its group's part. Where one joins groups of different parts, the more used part wins: a model
    may have been trained on the one, and chosen on the other.
    """
    uses, known = ("", "test", "dev", "train"), dict.fromkeys(groups, 0)
    for group, part in zip(groups, parts, strict=True):
        known[group] = max(known[group], uses.index(part))
    share *= len(known) >= FEWEST_FOR_HOLDING_OUT
    part_of, start, side = {group: uses[use] for group, use in known.items()}, random.random(), int(random.integers(2))
    for place, group in enumerate(random.permutation([group for group, use in known.items() if not use]).tolist()):
        count = math.floor(start + share * (place + 1))
        part_of[group] = ("dev", "test")[(count + side) % 2] if count > math.floor(start + share * place) else "train"
    return [part_of[group] for group in groups]
