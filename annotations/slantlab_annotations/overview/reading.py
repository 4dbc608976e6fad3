"""A document laid out for a person to read: each sentence with its score, its label and its edges."""

from dataclasses import dataclass, field

from slantlab_ml.document import Document, Graph
from slantlab_ml.events.corrections import corrected


@dataclass
class Edge:
    source: str
    type: str
    target: str
    target_sentence: int
    score: float | None  # None where a person decided


@dataclass
class Sentence:
    number: int
    text: str
    score: float | None
    flagged: bool
    label: bool | None
    untouched: bool
    edges: list[Edge] = field(default_factory=list)


def sentences_of(document: Document) -> list[Sentence]:
    prediction, labels = document.prediction, document.known
    untouched = set(labels.untouched)
    flags = prediction.flags if prediction else [False] * len(document.sentences)
    rows = [
        Sentence(
            index + 1,
            document.quote(span),
            prediction.bias[index] if prediction else None,
            flags[index],
            labels.bias[index] if labels.bias else None,
            index in untouched,
        )
        for index, span in enumerate(document.sentences)
    ]
    graph = corrected(prediction or Graph(), labels)
    for edge in graph.relations:
        source, target = graph.events[edge.source], graph.events[edge.target]
        far_end = document.sentence_at(target.start) + 1
        rows[document.sentence_at(source.start)].edges.append(
            Edge(
                document.quote(source),
                edge.type.replace("_", " "),
                document.quote(target),
                far_end,
                edge.score,
            )
        )
    return rows
