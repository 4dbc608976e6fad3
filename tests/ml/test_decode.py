from graphlib import TopologicalSorter
from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from slantlab_ml.events.decode import Order, clusters, decode
from slantlab_ml.relations import CLASSES, COLUMNS, FORWARD, NONE, inverse


def all_pairs(events):
    return np.array(list(combinations(range(events), 2)), dtype=np.int64).reshape(-1, 2)


def test_the_weakest_edge_of_a_cycle_is_dropped():
    table = np.array([[kind == NONE for _, kind in CLASSES]] * 3, dtype=np.float32)
    for row, (kind, score) in enumerate([("before", 0.9), ("after", 0.7), ("before", 0.8)]):
        table[row, CLASSES.index(("temporal", kind))] = score
    edges = decode(3, all_pairs(3), table, [0.5] * 4)
    assert [(e.source, e.target, e.type, e.score) for e in edges] == [(0, 1, "before", 0.9), (1, 2, "before", 0.8)]


def test_one_link_does_not_chain_two_clusters():
    scores = dict.fromkeys(combinations(range(4), 2), 0.0) | {(0, 1): 0.9, (2, 3): 0.9, (1, 2): 0.8}
    assert clusters(4, all_pairs(4), np.array(list(scores.values())), 0.5).tolist() == [0, 0, 2, 2]


@given(st.integers(0, 12), st.integers(0, 1000))
def test_any_probabilities_give_a_consistent_graph(events, seed):
    random, pairs = np.random.default_rng(seed), all_pairs(events)
    table = np.hstack([random.dirichlet([0.3] * (c.stop - c.start), len(pairs)) for c in COLUMNS.values()])
    edges = decode(events, pairs, table.astype(np.float32), [0.9, 0.5, 0.5, 0.5])

    same = {(edge.source, edge.target) for edge in edges if edge.type == "coreference"}
    cluster = [min([event, *(a for a, b in same if b == event)]) for event in range(events)]
    assert same == {(a, b) for a, b in combinations(range(events), 2) if cluster[a] == cluster[b]}
    order, kinds = TopologicalSorter(), {}
    for edge in edges:
        first, second, kind = cluster[edge.source], cluster[edge.target], edge.type
        assert (first == second) == (kind == "coreference")
        if inverse(kind) in FORWARD:
            first, second, kind = second, first, inverse(kind)
        if kind in FORWARD:
            order.add(second, first)
        kinds.setdefault(frozenset((first, second)), set()).add(kind)
    order.prepare()  # raises on a cycle
    assert not any("before" in found and found & {"overlap", "contains"} for found in kinds.values())


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6))))
def test_order_refuses_exactly_the_edges_that_close_a_cycle(edges):
    order, kept = Order(7), set()

    def reaches(start, goal):
        return start == goal or any(reaches(b, goal) for a, b in kept if a == start)

    for first, second in edges:
        allowed = not reaches(second, first)
        assert order.add(first, second) == allowed
        kept |= {(first, second)} if allowed else set()
