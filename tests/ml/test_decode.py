from graphlib import TopologicalSorter
from itertools import combinations, pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from slantlab_ml.events.decode import Decoder, clusters
from slantlab_ml.events.order import Order
from slantlab_ml.events.story.decode import decode_story
from slantlab_ml.relations import CLASSES, COLUMNS, FAMILY_OF, FORWARD, NONE, inverse


def all_pairs(events):
    return np.array(list(combinations(range(events), 2)), dtype=np.int64).reshape(-1, 2)


def table_of(events, scores):
    """No pair has a link, but for `scores`, which is by source, type and target."""
    pairs = all_pairs(events).tolist()
    table = np.array([[kind == NONE for _, kind in CLASSES]] * len(pairs), dtype=np.float32)
    for (source, kind, target), score in scores.items():
        table[pairs.index([source, target]), CLASSES.index((FAMILY_OF[kind], kind))] = score
    return table


def story(table, roles, saying=()):
    decoder = Decoder(len(roles), all_pairs(len(roles)), table.astype(np.float32), 0.7)
    said, thresholds = np.isin(np.arange(len(roles)), saying), dict.fromkeys(("temporal", "causal", "subevent"), 0.5)
    outline = decode_story(decoder, np.array(roles, dtype=np.float32).reshape(-1, 2), said, thresholds, 0.4)
    return decoder.relations, outline


def triples(edges):
    return {(edge.source, edge.type, edge.target) for edge in edges}


def test_the_weakest_edge_of_a_cycle_is_dropped():
    table = table_of(3, {(0, "before", 1): 0.9, (0, "after", 2): 0.7, (1, "before", 2): 0.8})
    decoder = Decoder(3, all_pairs(3), table, 0.5)
    decoder.add(decoder.edges_at(decoder.likely("temporal", 0.5), "temporal"))
    found = [(e.source, e.target, e.type, e.score) for e in decoder.relations]
    assert found == [(0, 1, "before", 0.9), (1, 2, "before", 0.8)]


def test_a_cause_is_named_once_and_an_events_mentions_share_its_centrality():
    table = table_of(3, {(0, "coreference", 2): 0.9, (0, "causes", 1): 0.6, (1, "caused_by", 2): 0.8})
    edges, outline = story(table, [(0.8, 0), (0.1, 0), (0.4, 0)])
    assert triples(edges) == {(0, "coreference", 2), (1, "caused_by", 2)}
    assert (outline.main, outline.timeline) == ([0.6, 0.1, 0.6], [])


def test_the_timeline_follows_the_pairs_but_puts_no_effect_before_its_cause():
    times = {(0, "after", 1): 0.9, (0, "after", 2): 0.9, (1, "after", 2): 0.6, (0, "after", 3): 0.9}
    roles = [(0, 0.9), (0, 0.5), (0, 0.6), (0, 0.3)]
    edges, outline = story(table_of(4, times), roles)
    assert outline.timeline == [2, 1, 0]
    assert {(1, "after", 2), (0, "after", 1)} <= triples(edges)
    edges, outline = story(table_of(4, times | {(1, "causes", 2): 0.55}), roles)
    assert outline.timeline == [1, 2, 0]
    assert (1, "after", 2) not in triples(edges)


def test_verbs_of_saying_overlap_nothing_and_stay_off_the_timeline():
    times = {(0, "overlap", 1): 0.9, (1, "before", 2): 0.9, (2, "overlap", 3): 0.9, (2, "after", 4): 0.9}
    edges, outline = story(table_of(5, times), [(0, 0.9)] * 5, saying=[0, 1, 2])
    assert (triples(edges), sorted(outline.timeline)) == ({(2, "after", 4)}, [3, 4])


def test_one_link_does_not_chain_two_clusters():
    scores = dict.fromkeys(combinations(range(4), 2), 0.0) | {(0, 1): 0.9, (2, 3): 0.9, (1, 2): 0.8}
    assert clusters(4, all_pairs(4), np.array(list(scores.values())), 0.5).tolist() == [0, 0, 2, 2]


@given(st.integers(0, 12), st.integers(0, 1000))
def test_any_probabilities_give_a_consistent_graph(events, seed):
    random, pairs = np.random.default_rng(seed), all_pairs(events)
    table = np.hstack([random.dirichlet([0.3] * (c.stop - c.start), len(pairs)) for c in COLUMNS.values()])
    edges, outline = story(table, random.random((events, 2)), saying=[1, 4])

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
    for earlier, later in pairwise(outline.timeline):
        order.add(cluster[later], cluster[earlier])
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
    arranged = order.arranged(range(7))
    assert sorted(arranged) == list(range(7))
    assert not any(reaches(later, earlier) for earlier, later in combinations(arranged, 2))
