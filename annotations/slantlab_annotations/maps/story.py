"""An article's graph told as a story: the model's events and edges, with whatever people decided in their place."""

from dataclasses import dataclass

from slantlab_ml.document import Document, Graph, Prediction, Relation, Span
from slantlab_ml.events.corrections import corrected, edges_by_span, indexed
from slantlab_ml.events.key_relations import event_clusters, shown_first
from slantlab_ml.events.order import Order
from slantlab_ml.relations import FORWARD

_MAIN_EVENTS = 5
_TELLING_WORDS = 4  # a phrase of this many says enough
WORDING = {  # in the order that they are listed in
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


@dataclass(frozen=True)
class Told:
    """The corrected graph. Its numbers index the mentions, and `is_key` the edges."""

    graph: Graph
    events: list[Event]
    cluster: list[int]
    main: list[float | None]  # None for what people added
    ranked: list[int]  # a mention of each event, the most central event first
    timeline: list[int]
    is_key: list[bool]  # people's own edges are too

    @classmethod
    def of(cls, document: Document) -> "Told":
        prediction = document.prediction or Prediction()
        graph = _in_content(document, corrected(prediction, document.known))
        phrase_of = dict(zip(prediction.events, prediction.phrases, strict=False))
        events = [_event(document, span, phrase_of.get(span, [])) for span in graph.events]
        cluster = event_clusters(graph)
        main = list(map(dict(zip(prediction.events, prediction.main, strict=False)).get, graph.events))
        first = [prediction.relations[index] for index in shown_first(document, prediction)]
        wanted = edges_by_span(Graph(events=prediction.events, relations=first))
        is_key = [key in wanted or score is None for key, (_, score) in edges_by_span(graph).items()]
        ranked, timeline = _ranked(events, cluster, main), _timeline(prediction, graph, cluster)
        return cls(graph, events, cluster, main, ranked, timeline, is_key)


def story_of(document: Document) -> Story:
    told = Told.of(document)
    edges = [_edge(told.events, edge) for edge in told.graph.relations]
    key_edges = [edge for edge, is_key in zip(edges, told.is_key, strict=True) if is_key]
    key_edges.sort(key=lambda edge: list(WORDING.values()).index(edge.wording))
    main = [told.events[mention] for mention in told.ranked if told.main[mention] is not None][:_MAIN_EVENTS]
    return Story(main, [told.events[mention] for mention in told.timeline], key_edges, edges)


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
    return Edge(events[source], WORDING[kind], events[target], edge.score)


def _ranked(events: list[Event], cluster: list[int], main: list[float | None]) -> list[int]:
    """Each event by the first of its mentions that says enough."""

    def rank(mention: int) -> tuple[float, int]:
        event = events[mention]
        return -(main[mention] or 0), -min(len(f"{event.before}x{event.after}".split()), _TELLING_WORDS)

    best: dict[int, int] = {}
    for mention in sorted(range(len(events)), key=rank):
        best.setdefault(cluster[mention], mention)
    return list(best.values())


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
