"""The few edges that an article shows first. The web process uses this, so it must not import torch."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from slantlab_ml.document import Document, Graph, Prediction, Relation
from slantlab_ml.events.saying import is_saying

MOST = 20
_MOST_OF_A_FAMILY = {"causal": 8, "coreference": 5, "subevent": 5, "temporal": 5}
_WORTH = {"causal": 1.0, "coreference": 1.0, "subevent": 1.0, "temporal": 0.5}
# Chosen on the validation part of the model-labelled articles, so that about three in four are right.
_LEAST_SCORE = {"causal": 0.6, "coreference": 0.7, "subevent": 0.65, "temporal": 0.75}
_LEAST_MAIN = 0.05
_ONE_EXPRESSION = 5  # characters between two words, as in "picked up" or "cast the vote"


def event_clusters(graph: Graph) -> list[int]:
    """For each mention, the first one of its event."""
    members = [[mention] for mention in range(len(graph.events))]
    for edge in graph.relations:
        theirs, ours = sorted((members[edge.source], members[edge.target]), key=len)
        if edge.type == "coreference" and ours is not theirs:
            ours += theirs
            for mention in theirs:
                members[mention] = ours
    first = {id(group): min(group) for mention, group in enumerate(members) if group[0] == mention}
    return [first[id(group)] for group in members]


def centrality(prediction: Prediction, edge: Relation) -> float:
    """That of the edge's more central end. The first release's models take all events for equally central."""
    return max(prediction.main[edge.source], prediction.main[edge.target]) if prediction.main else 1.0


def tells_something(document: Document, prediction: Prediction, edge: Relation) -> bool:
    """Not an edge that only retraces the reporting or the grammar. What someone said can cause something, though."""
    if edge.type in ("causes", "caused_by"):
        effect = edge.target if edge.type == "causes" else edge.source
        return not is_saying(document, prediction.events[effect])
    first, second = sorted((prediction.events[edge.source], prediction.events[edge.target]))
    is_one_expression = second.start - first.end <= _ONE_EXPRESSION
    return not (is_one_expression or is_saying(document, first) or is_saying(document, second))


def worthiest(graph: Graph, worths: Sequence[float], most: int, most_of_a_family: Mapping[str, int]) -> list[int]:
    """Indices of edges, in the graph's order. Two events get one edge, whichever mentions carry it."""
    cluster, taken = event_clusters(graph), Counter[str]()
    chosen: dict[frozenset[int], int] = {}
    for index in sorted(range(len(worths)), key=lambda index: -worths[index]):
        edge = graph.relations[index]
        ends = frozenset((cluster[edge.source], cluster[edge.target]))
        has_room = len(chosen) < most and taken[edge.family] < most_of_a_family[edge.family]
        if worths[index] and has_room and ends not in chosen:
            chosen[ends] = index
            taken[edge.family] += 1
    return sorted(chosen.values())


def key_relations(document: Document, prediction: Prediction, triggers: Sequence[float] = ()) -> list[int]:
    """The surest edges among the central events. `triggers` says how surely each of those is an event at all."""
    steps = set(map(frozenset, pairwise(prediction.timeline)))

    def is_news(edge: Relation) -> bool:
        """Two mentions are if they use different words, and an order in time if it is a step of the timeline."""
        ends = edge.source, edge.target
        if edge.family == "coreference":
            return len({document.quote(prediction.events[end]).lower() for end in ends}) == 2
        if edge.family == "temporal":
            return edge.type != "overlap" and (frozenset(ends) in steps or not prediction.main)
        return True

    def worth(edge: Relation) -> float:
        score, central = edge.score or 0, centrality(prediction, edge)
        if triggers:
            score *= triggers[edge.source] * triggers[edge.target]
        if score < _LEAST_SCORE[edge.family] or central < _LEAST_MAIN:
            return 0
        if not (is_news(edge) and tells_something(document, prediction, edge)):
            return 0
        return _WORTH[edge.family] * score * math.pow(central, 0.25)

    return worthiest(prediction, list(map(worth, prediction.relations)), MOST, _MOST_OF_A_FAMILY)


def shown_first(document: Document, prediction: Prediction) -> list[int]:
    """A prediction that the first release stored, or that came in a file, may not say."""
    return (
        prediction.key_relations if prediction.key_relations or prediction.main else key_relations(document, prediction)
    )
