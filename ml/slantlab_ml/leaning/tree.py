"""Latent dependency trees over discourse units: their marginals, the best one, and its shape."""

from collections.abc import Sequence

import numpy as np
import torch
from msgspec import Struct
from numpy.typing import NDArray
from torch import Tensor

from slantlab_ml.leaning.settings import ROOT

_LOWEST_SCORE = -20.0  # below the best of its column, so that the Laplacian stays invertible


def tree_marginals(arcs: Tensor, roots: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
    """The probability of each arc and root over all single-rooted trees, by the matrix-tree theorem (Koo et al., 2007).

    `arcs` is [batch, head, dependent] scores, `roots` [batch, units] scores, and `present` is false at padding,
    which never comes first. The results have the same shapes, and are zero at padding.
    """
    size, dtype = arcs.shape[1], arcs.dtype
    possible = present[:, :, None] & present[:, None, :] & ~torch.eye(size, dtype=torch.bool, device=arcs.device)
    arcs, roots = arcs.double().masked_fill(~possible, -torch.inf), roots.double()
    # Every tree gives each unit one head or the root, so shifting a unit's scores together changes nothing.
    shift = torch.maximum(arcs.amax(1), roots).detach()
    weights = (arcs - shift[:, None]).clamp_min(_LOWEST_SCORE).exp() * possible
    root_weights = (roots - shift).clamp_min(_LOWEST_SCORE).exp() * present
    laplacian = torch.diag_embed(weights.sum(1) + ~present) - weights
    inverse = torch.linalg.inv(torch.cat([root_weights[:, None], laplacian[:, 1:]], dim=1))
    not_first = torch.arange(size, device=arcs.device) > 0
    as_dependent = (inverse.diagonal(dim1=1, dim2=2) * not_first)[:, None]
    marginals = weights * (as_dependent - inverse.mT * not_first[:, None])
    return marginals.to(dtype), (root_weights * inverse[:, :, 0]).to(dtype)


def best_tree(arcs: NDArray[np.floating], roots: NDArray[np.floating]) -> list[int]:
    """Each unit's head in the single-rooted tree of the highest total score (Chu and Liu, 1965; Edmonds, 1967).

    Leaving the root out, best heads always end in a cycle. Cycles are contracted until one node is left, whose
    best root arc then unfolds them again. That takes quadratic time and gives exactly one root.
    """
    size = len(roots)
    scores = np.vstack([arcs, roots]).astype(np.float64)  # [head or root, slot]; a contracted cycle takes one slot
    np.fill_diagonal(scores, -np.inf)
    enters = np.tile(np.arange(size), (size + 1, 1))  # the unit that each of those arcs really points at
    slot_of, node_in = np.arange(size), list(range(size))
    chosen: dict[int, tuple[int, int]] = {}  # a node's arc from within its cycle
    parent: dict[int, int] = {}
    path, nodes = [0], size
    while (slot_of != path[-1]).any():
        slot = path[-1]
        head = int(scores[:size, slot].argmax())
        chosen[node_in[slot]] = (head, int(enters[head, slot]))
        scores[:, slot] -= scores[head, slot]
        if (source := int(slot_of[head])) not in path:
            path.append(source)
            continue
        cycle = path[path.index(source) :]
        del path[path.index(source) + 1 :]
        best = np.array(cycle)[scores[:, cycle].argmax(axis=1)]
        scores[:, source], enters[:, source] = (table[np.arange(size + 1), best] for table in (scores, enters))
        slot_of[np.isin(slot_of, cycle)] = source
        scores[:size][slot_of == source, source] = -np.inf
        parent |= dict.fromkeys((node_in[member] for member in cycle), nodes)
        node_in[source], nodes = nodes, nodes + 1

    heads, broken = [ROOT] * size, set()
    chosen[nodes - 1] = (ROOT, int(enters[size, path[-1]]))
    for node in reversed(range(nodes)):
        if node not in broken:  # else an arc from further out already enters it
            head, inner = chosen[node]
            heads[inner] = head
            while inner != node:
                broken.add(inner)
                inner = parent[inner]
    return heads


class TreeShape(Struct):
    """As Ferracane et al. (2019) measure it. Their "height" counts distinct heads; `depth` is the real one."""

    height: float
    depth: float
    leaves: float
    arc_length: float


def shape_of(heads: Sequence[int]) -> TreeShape:
    size, depth, level = len(heads), 0, {ROOT}
    while level := {unit for unit, head in enumerate(heads) if head in level}:
        depth += 1
    arc_length = sum(abs(head - unit) for unit, head in enumerate(heads)) / size**2
    return TreeShape(len(set(heads)), depth, (size - len(set(heads) - {ROOT})) / size, arc_length)
