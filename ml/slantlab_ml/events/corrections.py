from slantlab_ml.document import Graph, Labels, Relation, Span
from slantlab_ml.relations import NONE, inverse

EdgeKey = tuple[Span, Span, str]


def edges_by_span(graph: Graph) -> dict[EdgeKey, tuple[str, float | None]]:
    """Each edge's type and score, by its events in text order and its family. Indices shift; spans do not."""
    edges = {}
    for edge in graph.relations:
        source, target = graph.events[edge.source], graph.events[edge.target]
        kind = edge.type if source < target else inverse(edge.type)
        edges[min(source, target), max(source, target), edge.family] = (kind, edge.score)
    return edges


def indexed(events: set[Span], edges: dict[EdgeKey, tuple[str, float | None]]) -> Graph:
    """The graph of these events, without the edges that lead elsewhere."""
    index = {event: position for position, event in enumerate(sorted(events))}
    relations = [
        Relation(index[source], index[target], family, kind, score)
        for (source, target, family), (kind, score) in sorted(edges.items())
        if source in index and target in index
    ]
    return Graph(events=list(index), relations=relations)


def corrected(predicted: Graph, labels: Labels) -> Graph:
    """The predicted graph, with whatever people decided in its place."""
    decided = {place for span in (*labels.events, *labels.rejected_events) for place in range(span.start, span.end)}
    events = {event for event in predicted.events if decided.isdisjoint(range(event.start, event.end))}
    edges = edges_by_span(predicted) | edges_by_span(labels)
    return indexed(events | set(labels.events), {key: edge for key, edge in edges.items() if edge[0] != NONE})
