"""An article's event graph as nodes and edges with attributes, for programs that analyse networks."""

from typing import Any

from slantlab_ml.document import Document, Prediction
from slantlab_ml.events.corrections import corrected

Attributes = dict[str, Any]
NODE_ATTRIBUTES: dict[str, type] = {
    **dict.fromkeys(("label", "text"), str),
    **dict.fromkeys(("start", "end", "sentence"), int),
    **dict.fromkeys(("main", "bias_score"), float),
    "biased": bool,
}
EDGE_ATTRIBUTES: dict[str, type] = {"family": str, "type": str, "score": float, "by_people": bool}


def network_of(document: Document) -> tuple[list[Attributes], list[tuple[int, int, Attributes]]]:
    """The model's graph, with whatever people decided in its place. An attribute that is not known is left out."""
    prediction, labels = document.prediction or Prediction(), document.known
    graph = corrected(prediction, labels)
    phrases = dict(zip(prediction.events, prediction.phrases, strict=False))
    main = dict(zip(prediction.events, prediction.main, strict=False))
    nodes = []
    for event in graph.events:
        sentence = document.sentence_at(event.start)
        attributes = {
            "label": document.phrase(phrases.get(event) or [event]).strip(),
            "text": document.quote(event),
            "start": event.start,
            "end": event.end,
            "sentence": sentence,
            "main": main.get(event),
            "bias_score": prediction.bias[sentence] if prediction.bias else None,
            "biased": labels.bias[sentence] if labels.bias else None,
        }
        nodes.append(_known(attributes))
    edges = []
    for edge in graph.relations:
        source, kind, target = edge.forward()
        attributes = {"family": edge.family, "type": kind, "score": edge.score, "by_people": edge.score is None}
        edges.append((source, target, _known(attributes)))
    return nodes, edges


def _known(attributes: Attributes) -> Attributes:
    return {name: value for name, value in attributes.items() if value is not None}
