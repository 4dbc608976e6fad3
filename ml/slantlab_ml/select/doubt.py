"""Within an article, what the model is least sure of. The web process uses this, so it must not import torch."""

import math

from slantlab_ml.document import Document, Prediction
from slantlab_ml.events.key_relations import centrality, tells_something, worthiest

DOUBTFUL_SHARE, _LEAST_DOUBT = 0.25, 0.7
_EDGES_TO_CHECK, _OF_A_FAMILY = 8, 3
_WORTH = {"causal": 1.0, "coreference": 0.9, "subevent": 0.8, "temporal": 0.5}  # time is plentiful, and says least


def doubts(scores: list[float], threshold: float) -> list[float]:
    """Each sentence's entropy in bits (Lewis and Gale, 1994), highest at the model's threshold."""
    odds = [(score * (1 - threshold), (1 - score) * threshold) for score in scores]
    return [_entropy(yes / ((yes + no) or 1)) for yes, no in odds]


def doubtful_sentences(scores: list[float], threshold: float, least: float = _LEAST_DOUBT) -> list[int]:
    """Up to a quarter of the sentences, in text order."""
    doubt = doubts(scores, threshold)
    ranked = sorted(range(len(doubt)), key=lambda index: -doubt[index])[: math.ceil(DOUBTFUL_SHARE * len(doubt))]
    return sorted(index for index in ranked if doubt[index] >= least)


def edges_to_check(document: Document, prediction: Prediction) -> list[int]:
    """A few doubtful edges of several families that would tell a reader something, in text order."""
    worths = [
        _WORTH[edge.family] * _entropy(edge.score or 0) * math.sqrt(centrality(prediction, edge))
        if tells_something(document, prediction, edge)
        else 0
        for edge in prediction.relations
    ]
    return worthiest(prediction, worths, _EDGES_TO_CHECK, dict.fromkeys(_WORTH, _OF_A_FAMILY))


def _entropy(probability: float) -> float:
    return -sum(p * math.log2(p) for p in (probability, 1 - probability) if p > 0)
