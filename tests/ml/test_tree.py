"""Tree marginals and decoding, against a list of every tree."""

from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from slantlab_ml.leaning.tree import ROOT, TreeShape, best_tree, shape_of, tree_marginals


def is_tree(heads):
    def reaches_root(unit):
        for _ in heads:
            unit = heads[unit] if unit != ROOT else ROOT
        return unit == ROOT

    return list(heads).count(ROOT) == 1 and all(map(reaches_root, range(len(heads))))


def every_tree(arcs, roots):
    trees = list(filter(is_tree, product(range(ROOT, len(roots)), repeat=len(roots))))
    return trees, [sum(roots[unit] if head == ROOT else arcs[head, unit] for unit, head in enumerate(t)) for t in trees]


@given(st.lists(st.integers(1, 4), min_size=1, max_size=3), st.integers(0, 1000))
def test_marginals_and_their_gradients_in_a_padded_batch(sizes, seed):
    torch.manual_seed(seed)
    arcs = (2 * torch.randn(len(sizes), 4, 4, dtype=torch.double)).requires_grad_()
    roots = (2 * torch.randn(len(sizes), 4, dtype=torch.double)).requires_grad_()
    expected_arcs, expected_roots = 0 * arcs, 0 * roots
    for row, size in enumerate(sizes):
        trees, scores = every_tree(arcs[row, :size, :size], roots[row, :size])
        for heads, probability in zip(trees, torch.stack(scores).softmax(0), strict=True):
            for unit, head in enumerate(heads):
                (expected_roots[row] if head == ROOT else expected_arcs[row, head])[unit] += probability
    found = tree_marginals(arcs, roots, torch.arange(4) < torch.tensor(sizes)[:, None])
    torch.testing.assert_close(found, (expected_arcs, expected_roots))
    gradients = [
        torch.autograd.grad(sum(part.square().sum() for part in marginals), (arcs, roots))
        for marginals in (found, (expected_arcs, expected_roots))
    ]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize(("size", "spread"), [(1, 1), (2000, 1), (60, 300)])
def test_marginals_stay_finite_and_sum_to_one(size, spread):
    torch.manual_seed(0)
    scores = spread * torch.randn(1, size, size), spread * torch.randn(1, size)
    arcs, roots = tree_marginals(*scores, torch.ones(1, size, dtype=torch.bool))
    assert roots.sum().item() == pytest.approx(1, abs=1e-4)
    torch.testing.assert_close(arcs.sum(1) + roots, torch.ones(1, size), atol=1e-4, rtol=0)


@given(st.integers(1, 5), st.integers(0, 10_000), st.booleans())
def test_the_decoded_tree_is_the_best_one(size, seed, with_ties):
    random = np.random.default_rng(seed)
    arcs, roots = (random.normal(size=shape).round(0 if with_ties else 9) for shape in ((size, size), size))
    trees, scores = every_tree(arcs, roots)
    assert scores[trees.index(tuple(best_tree(arcs, roots)))] == pytest.approx(max(scores))


def test_a_large_tree_is_a_tree():
    random = np.random.default_rng(0)
    assert is_tree(best_tree(random.normal(size=(300, 300)), random.normal(size=300)))


def test_shape():
    assert shape_of([1, ROOT, 1, 2]) == TreeShape(height=3, depth=3, leaves=0.5, arc_length=5 / 16)
