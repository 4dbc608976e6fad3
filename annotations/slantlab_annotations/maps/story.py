"""An article's graph told as a story: the model's events and edges, with whatever people decided in their place."""

from dataclasses import dataclass

from slantlab_ml.document import Document, Graph, Prediction, Relation, Span
from slantlab_ml.events.corrections import corrected, edges_by_span, indexed
from slantlab_ml.events.key_relations import event_clusters, shown_first
from slantlab_ml.events.order import Order
from slantlab_ml.relations import FORWARD

_MAIN_EVENTS = 5
_TELLING_WORDS = 4  # a phrase of this many says enough
_WORDING = {  # in the order that they are listed in
    "causes": "causes",
    "contains": "contains",
    "before": "before",
    "overlap": "overlaps",
    "coreference": "same event as",
}


@dataclass(frozen=True)
class Event:
    """Its phrase, cut around its own word."""

    before: str
    word: str
    after: str
    sentence: int  # from 0


@dataclass(frozen=True)
class Edge:
    """It reads forward: the cause, the whole or the earlier event comes first."""

    source: Event
    wording: str
    target: Event
    score: float | None  # None where people decided


@dataclass(frozen=True)
class Story:
    main: list[Event]
    timeline: list[Event]
    key_edges: list[Edge]
    edges: list[Edge]  # all of them

    @property
    def other_edges(self) -> int:
        return len(self.edges) - len(self.key_edges)


def story_of(document: Document) -> Story:
    prediction = document.prediction or Prediction()
    graph = _in_content(document, corrected(prediction, document.known))
    phrase_of = dict(zip(prediction.events, prediction.phrases, strict=False))
    events = [_event(document, span, phrase_of.get(span, [])) for span in graph.events]
    edges = [_edge(events, edge) for edge in graph.relations]

    first = Graph(
        events=prediction.events, relations=[prediction.relations[i] for i in shown_first(document, prediction)]
    )
    wanted = edges_by_span(first)
    key_edges = [
        edge for edge, key in zip(edges, edges_by_span(graph), strict=True) if key in wanted or edge.score is None
    ]
    key_edges.sort(key=lambda edge: list(_WORDING.values()).index(edge.wording))
    cluster = event_clusters(graph)
    return Story(
        _main_events(prediction, graph, cluster, events),
        [events[mention] for mention in _timeline(prediction, graph, cluster)],
        key_edges,
        edges,
    )


def _in_content(document: Document, graph: Graph) -> Graph:
    """People may have marked a sentence as not content since the model read it."""
    content = set(document.content_sentences)
    return indexed({e for e in graph.events if document.sentence_at(e.start) in content}, edges_by_span(graph))


def _event(document: Document, span: Span, phrase: list[Span]) -> Event:
    """The spaces around its word are kept, since that can be part of a longer one."""
    before = [Span(part.start, min(part.end, span.start)) for part in phrase if part.start <= span.start]
    after = [Span(max(part.start, span.end), part.end) for part in phrase if part.end >= span.end]
    return Event(
        document.phrase(before), document.quote(span), document.phrase(after), document.sentence_at(span.start)
    )


def _edge(events: list[Event], edge: Relation) -> Edge:
    source, kind, target = edge.forward()
    return Edge(events[source], _WORDING[kind], events[target], edge.score)


def _main_events(prediction: Prediction, graph: Graph, cluster: list[int], events: list[Event]) -> list[Event]:
    """Each by the first of its mentions that says enough."""
    main = dict(zip(prediction.events, prediction.main, strict=False))

    def rank(mention: int) -> tuple[float, int]:
        event = events[mention]
        return -main[graph.events[mention]], -min(len(f"{event.before}x{event.after}".split()), _TELLING_WORDS)

    best: dict[int, Event] = {}
    for mention in sorted((index for index, span in enumerate(graph.events) if span in main), key=rank):
        best.setdefault(cluster[mention], events[mention])
    return list(best.values())[:_MAIN_EVENTS]


def _timeline(prediction: Prediction, graph: Graph, cluster: list[int]) -> list[int]:
    """The model's, less the events that people removed or merged, and in their order where they gave one."""
    place = {span: index for index, span in enumerate(graph.events)}
    mention_of: dict[int, int] = {}
    for span in map(prediction.events.__getitem__, prediction.timeline):
        if span in place:
            mention_of.setdefault(cluster[place[span]], place[span])
    order = Order(len(graph.events))
    for source, kind, target in (edge.forward() for edge in graph.relations if edge.score is None):
        if kind in FORWARD:
            order.add(cluster[source], cluster[target])
    return [mention_of[event] for event in order.arranged(list(mention_of))]
