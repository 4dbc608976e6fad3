"""Which events a map shows, and the links between them."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Annotated, Literal

from msgspec import Meta

from slantlab_annotations.http import Id, Input
from slantlab_annotations.maps.story import Event, Told
from slantlab_ml.document import Document, Prediction, Span
from slantlab_ml.events.corrections import EdgeKey, edges_by_span, indexed
from slantlab_ml.events.order import Order
from slantlab_ml.events.saying import is_saying
from slantlab_ml.relations import FAMILY_OF, NONE

MOST_EVENTS = 600
_ALWAYS_SHOWN = 3  # of the most central events, linked or not

State = Literal["suggested", "doubtful", "decided", "rejected"]


class Extent(Input, kw_only=True):
    events: Annotated[int, Meta(ge=1, le=MOST_EVENTS)] = 12  # so many of those that matter most
    around: Annotated[list[Id], Meta(max_length=100)] = []  # and all that is linked to the events that start here


@dataclass
class Node:
    """One event, with its mentions merged."""

    phrase: Event
    mentions: list[Span]  # the phrase's own first
    sentences: list[int]
    bias: Literal["biased", "suggested", ""]
    neighbours_left_out: int = 0
    whole: int | None = None  # the node that it is drawn inside of


@dataclass
class Link:
    """It reads forward, and stands for every edge of its type between two events' mentions."""

    source: int
    target: int
    type: str
    state: State
    score: float | None
    edges: list[EdgeKey] = field(default_factory=list)

    @property
    def family(self) -> str:
        return FAMILY_OF[self.type]


@dataclass(frozen=True)
class StoryMap:
    """Nodes go by the number of their first mention."""

    nodes: dict[int, Node]
    links: list[Link]
    timeline: list[int]
    events: int  # in the whole article


def map_of(document: Document, extent: Extent, *, with_rejected: bool = False) -> StoryMap:
    told = Told.of(document)
    links, rejected = _links(told), _rejected_links(document, told)
    opened = {told.cluster[mention] for mention, span in enumerate(told.graph.events) if span.start in extent.around}
    own = [
        link
        for link in (*links, *rejected)
        if link.state == "decided" or link.source in opened or link.target in opened
    ]
    # Rejected links count, so that the map stays as it is under an annotator's hands.
    shown = _what_matters(document, told, [*links, *rejected], extent.events)
    shown |= dict.fromkeys([*opened, *_ends(own), *_merged_by_people(told)])
    nodes = _nodes(document, told, set(list(shown)[:MOST_EVENTS]))

    timeline = [told.cluster[mention] for mention in told.timeline if told.cluster[mention] in nodes]
    between = [link for link in links if link.source in nodes and link.target in nodes]
    drawn = _worth_drawing(between, set(pairwise(timeline)), opened, len(told.events))
    _nest(nodes, drawn)
    _count_left_out(nodes, links)
    if with_rejected:
        retyped = {frozenset(_ends([link])) for link in drawn if link.state == "decided"}
        drawn += [
            link for link in rejected if {*_ends([link])} <= nodes.keys() and frozenset(_ends([link])) not in retyped
        ]
    drawn.sort(key=lambda link: (link.family, link.source, link.target))
    return StoryMap(nodes, drawn, timeline, len(told.ranked))


def _ends(links: list[Link]) -> list[int]:
    return [end for link in links for end in (link.source, link.target)]


def _links(told: Told) -> list[Link]:
    """People's own edges first, and then the key ones, so that each link takes the state of its best edge."""
    edges = zip(told.graph.relations, edges_by_span(told.graph), told.is_key, strict=True)
    links: dict[tuple[int, str, int], Link] = {}
    for edge, key, is_key in sorted(
        edges, key=lambda own: (own[0].score is not None, not own[2], -(own[0].score or 0))
    ):
        first, kind, second = edge.forward()
        source, target = told.cluster[first], told.cluster[second]
        if source != target:
            state: State = "decided" if edge.score is None else "suggested" if is_key else "doubtful"
            links.setdefault((source, kind, target), Link(source, target, kind, state, edge.score)).edges.append(key)
    return list(links.values())


def _rejected_links(document: Document, told: Told) -> list[Link]:
    decided, predicted = edges_by_span(document.known), edges_by_span(document.prediction or Prediction())
    rejected = {key: predicted[key] for key, (kind, _) in decided.items() if kind == NONE and key in predicted}
    graph = indexed(set(told.graph.events), rejected)
    links: dict[tuple[int, str, int], Link] = {}
    for edge, key in zip(graph.relations, edges_by_span(graph), strict=True):
        first, kind, second = edge.forward()
        source, target = told.cluster[first], told.cluster[second]
        if source != target and kind != "coreference":
            links.setdefault((source, kind, target), Link(source, target, kind, "rejected", None)).edges.append(key)
    return list(links.values())


def _merged_by_people(told: Told) -> list[int]:
    return [
        told.cluster[edge.source] for edge in told.graph.relations if edge.type == "coreference" and edge.score is None
    ]


def _what_matters(document: Document, told: Told, links: list[Link], count: int) -> dict[int, None]:
    """The most central events, then both ends of each key cause or part, then the timeline, then the others."""
    ranked = [told.cluster[mention] for mention in told.ranked]
    rank = {event: place for place, event in enumerate(ranked)}
    key = [link for link in links if link.state != "doubtful" and link.family != "temporal"]
    key.sort(key=lambda link: sorted((rank[link.source], rank[link.target])))
    in_time = sorted((told.cluster[mention] for mention in told.timeline), key=rank.__getitem__)
    sayings = {told.cluster[mention] for mention in told.ranked if is_saying(document, told.graph.events[mention])}
    groups = [
        *([event] for event in ranked[:_ALWAYS_SHOWN]),
        *(_ends([link]) for link in key),
        *([event] for event in sorted([*in_time, *_ends(links), *ranked], key=sayings.__contains__)),
    ]
    chosen: dict[int, None] = {}
    for group in groups:
        if len(chosen) + sum(event not in chosen for event in group) <= count:
            chosen |= dict.fromkeys(group)
    return chosen


def _nodes(document: Document, told: Told, shown: set[int]) -> dict[int, Node]:
    mentions = defaultdict[int, list[int]](list)
    for mention in dict.fromkeys([*told.ranked, *range(len(told.events))]):
        mentions[told.cluster[mention]].append(mention)
    labels = dict(enumerate(document.known.bias))
    flags = dict(enumerate(document.prediction.flags if document.prediction else []))
    nodes = {}
    for event in sorted(shown):
        sentences = sorted({told.events[mention].sentence for mention in mentions[event]})
        node = Node(told.events[mentions[event][0]], [told.graph.events[own] for own in mentions[event]], sentences, "")
        if any(labels.get(sentence) for sentence in sentences):
            node.bias = "biased"
        elif any(flags.get(sentence) and labels.get(sentence) is None for sentence in sentences):
            node.bias = "suggested"
        nodes[event] = node
    return nodes


def _worth_drawing(links: list[Link], steps: set[tuple[int, int]], opened: set[int], mentions: int) -> list[Link]:
    """Time would join nearly every pair, so an order is left out where the links before it already give it."""
    order, drawn, linked = Order(mentions), [], set[frozenset[int]]()

    def urgency(link: Link) -> tuple[bool, bool, bool]:
        return link.state != "decided", link.family == "temporal", (link.source, link.target) not in steps

    for link in sorted(links, key=urgency):
        ends = frozenset((link.source, link.target))
        if link.family == "temporal" and link.state != "decided":
            says_nothing_new = ends in linked or order.precedes(link.source, link.target)
            if says_nothing_new or (link.type == "overlap" and opened.isdisjoint(ends)):
                continue
        if link.type != "overlap":
            order.add(link.source, link.target)
        linked.add(ends)
        drawn.append(link)
    return drawn


def _nest(nodes: dict[int, Node], links: list[Link]) -> None:
    """A part of two wholes lies in the first, which is the surer. A cycle that someone made is cut."""
    for link in (link for link in links if link.type == "contains" and nodes[link.target].whole is None):
        outer: int | None = link.source
        while outer is not None and outer != link.target:
            outer = nodes[outer].whole
        if outer is None:
            nodes[link.target].whole = link.source


def _count_left_out(nodes: dict[int, Node], links: list[Link]) -> None:
    for inside, outside in {pair for link in links for pair in (tuple(_ends([link])), (link.target, link.source))}:
        if inside in nodes and outside not in nodes:
            nodes[inside].neighbours_left_out += 1
