"""Where everything on a map goes. Graphviz places what is linked, and is told only numbers."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from slantlab_annotations.maps.content import Link, StoryMap

Point = tuple[float, float]
_INCH = 72  # pixels, to Graphviz
_GAP = 14
_ROW_WIDTH = 700  # at which unconnected groups go on in another row
_IN_A_ROW = 3
_MOST_CURVED = 150  # links; routing more around the boxes takes seconds


@dataclass
class Box:
    x: float
    y: float
    width: float
    height: float


@dataclass
class Layout:
    nodes: dict[int, Box]
    wholes: list[Box]
    curves: dict[int, list[Point]]  # by the link's place: a Bézier curve's points, and last the tip of its arrow
    width: float
    height: float

    def take(self, other: "Layout", x: float, y: float) -> None:
        for box in (*other.nodes.values(), *other.wholes):
            box.x, box.y = round(box.x + x, 1), round(box.y + y, 1)
        self.nodes |= other.nodes
        self.wholes += other.wholes
        for place, points in other.curves.items():
            self.curves[place] = [(round(own_x + x, 1), round(own_y + y, 1)) for own_x, own_y in points]
        self.width, self.height = max(self.width, x + other.width), max(self.height, y + other.height)


def laid_out(story: StoryMap, sizes: Mapping[int, Point]) -> Layout:
    """Nothing says how unconnected groups lie in time, so they stand side by side, the largest first."""
    groups = [_group_layout(story, group, sizes) for group in sorted(_groups(story), key=len, reverse=True)]
    area = sum(group.width * group.height for group in groups)
    row_width = max(_ROW_WIDTH, math.sqrt(area), *(group.width for group in groups))
    whole = Layout({}, [], {}, 0, 0)
    taken: list[Box] = []
    for group in groups:
        taken.append(place := _highest_free_place(group, taken, row_width))
        whole.take(group, place.x, place.y)
    return whole


def _highest_free_place(group: Layout, taken: list[Box], row_width: float) -> Box:
    width, height = group.width + _GAP, group.height + _GAP
    lefts = {0.0, *(box.x + box.width for box in taken if box.x + box.width + group.width <= row_width)}

    def top_at(left: float) -> float:
        return max(
            (box.y + box.height for box in taken if box.x < left + width and left < box.x + box.width), default=0
        )

    top, left = min((top_at(left), left) for left in lefts)
    return Box(left, top, width, height)


def _groups(story: StoryMap) -> list[list[int]]:
    group_of = {node: [node] for node in story.nodes}
    for first, second in (*pairwise(story.timeline), *((link.source, link.target) for link in story.links)):
        ours, theirs = group_of[first], group_of[second]
        if ours is not theirs:
            ours += theirs
            group_of |= dict.fromkeys(theirs, ours)
    return [sorted(group) for node, group in group_of.items() if group[0] == node]


def _group_layout(story: StoryMap, group: list[int], sizes: Mapping[int, Point]) -> Layout:
    if len(group) == 1:
        return Layout({group[0]: Box(0, 0, *sizes[group[0]])}, [], {}, *sizes[group[0]])

    import pygraphviz  # most pages do without it

    members = set(group)
    links = {place: link for place, link in enumerate(story.links) if link.source in members}
    graph = pygraphviz.AGraph(directed=True, strict=False, nodesep=_GAP / _INCH, ranksep=0.36, nslimit=4, mclimit=0.5)
    graph.graph_attr["splines"] = "spline" if len(links) <= _MOST_CURVED else "line"
    graph.node_attr.update(shape="box", fixedsize=True, label="")
    graph.edge_attr.update(arrowsize=0.8)
    parts = defaultdict[int | None, list[int]](list)
    for node in group:
        parts[story.nodes[node].whole].append(node)
    wholes = []
    waiting = [(node, graph) for node in reversed(parts[None])]
    while waiting:
        node, within = waiting.pop()
        if parts[node]:
            wholes.append(within := within.add_subgraph(name=f"cluster{node}", margin=7))
        within.add_node(node, width=sizes[node][0] / _INCH, height=sizes[node][1] / _INCH)
        waiting += [(part, within) for part in reversed(parts[node])]
    for (place, link), length in zip(links.items(), _lengths(list(links.values())), strict=True):
        style = {"minlen": length, "weight": _weight(link), "constraint": link.type != "overlap"}
        graph.add_edge(link.source, link.target, key=place, **style)
    for earlier, later in pairwise(story.timeline):
        if earlier in members and not graph.has_edge(earlier, later) and not graph.has_edge(later, earlier):
            graph.add_edge(earlier, later, style="invis", weight=0)
    graph.layout("dot")

    _, _, width, height = _numbers(graph.graph_attr["bb"])

    def box_of(node: int) -> Box:
        (x, y), (own_width, own_height) = _numbers(graph.get_node(node).attr["pos"]), sizes[node]
        return Box(x - own_width / 2, height - y - own_height / 2, own_width, own_height)

    def frame_of(cluster: Any) -> Box:
        left, bottom, right, top = _numbers(cluster.graph_attr["bb"])
        return Box(left, height - top, round(right - left, 1), round(top - bottom, 1))

    def curve_of(place: int, link: Link) -> list[Point]:
        tip, *points = graph.get_edge(link.source, link.target, place).attr["pos"].removeprefix("e,").split()
        return [(x, height - y) for x, y in map(_numbers, [*points, tip])]

    curves = {place: curve_of(place, link) for place, link in links.items()}
    return Layout({node: box_of(node) for node in group}, list(map(frame_of, wholes)), curves, width, height)


def _lengths(links: list[Link]) -> list[int]:
    """In rows. An event with many loose ends gets them a few to a row, or the map would be very wide."""
    goes_on, loose_ends, lengths = {link.source for link in links}, Counter[int](), []
    for link in links:
        is_loose = link.target not in goes_on
        lengths.append(1 + is_loose * (loose_ends[link.source] // _IN_A_ROW))
        loose_ends[link.source] += is_loose
    return lengths


def _weight(link: Link) -> int:
    """A heavier link is kept shorter and straighter."""
    return 1 if link.family == "temporal" else 3


def _numbers(text: str) -> list[float]:
    return [float(number) for number in text.split(",")]
