"""A map as SVG, which looks the same on a page and as a file."""

import math
from collections.abc import Iterable
from typing import Any

from slantlab_annotations.charts import render_svg
from slantlab_annotations.maps.content import Link, Node, StoryMap
from slantlab_annotations.maps.labels import Line, Piece, lines_of, width_of
from slantlab_annotations.maps.layout import Box, Point, laid_out
from slantlab_annotations.maps.story import WORDING
from slantlab_ml.document import Span
from slantlab_ml.study.masking import for_display

_LINE_HEIGHT, _PADDING, _FOOT = 15, 7, 13
_MOST_NUMBERS = 4
_MARGIN = 8
_LEGEND_WIDTH, _LEGEND_HEIGHT = 560, 52
_COLOURS = {"causal": "#a4490a", "subevent": "#6a3d9a", "temporal": "#5d646d"}


def drawn(story: StoryMap, title: str, *, with_legend: bool = False) -> str:
    lines = {key: lines_of(node.phrase) for key, node in story.nodes.items()}
    layout = laid_out(story, {key: _size(lines[key], node) for key, node in story.nodes.items()})
    context = {
        "title": title,
        "width": math.ceil(max(layout.width, _LEGEND_WIDTH * with_legend)) + 2 * _MARGIN,
        "height": math.ceil(layout.height) + 2 * _MARGIN + _LEGEND_HEIGHT * with_legend,
        "legend_at": math.ceil(layout.height) + 3 * _MARGIN if with_legend else None,
        "wholes": layout.wholes,
        "links": [_link(link, layout.curves[place], story) for place, link in enumerate(story.links)],
        "nodes": [_node(node, lines[key], layout.nodes[key]) for key, node in story.nodes.items()],
    }
    return render_svg("maps/map.svg", context).strip()  # which also makes it a plain string


def _foot(node: Node) -> str:
    numbers = ", ".join(str(sentence + 1) for sentence in node.sentences[:_MOST_NUMBERS])
    return f"sentence{'s' * (len(node.sentences) > 1)} {numbers}{' …' * (len(node.sentences) > _MOST_NUMBERS)}"


def _size(lines: list[Line], node: Node) -> Point:
    foot = 0.82 * width_of([Piece(f"{_foot(node)}  +00")])
    width = max(foot, *map(width_of, lines))
    return math.ceil(width) + 2 * _PADDING, len(lines) * _LINE_HEIGHT + _FOOT + _PADDING


def _keys(spans: Iterable[Span]) -> str:
    return " ".join(f"{span.start}-{span.end}" for span in spans)


def _words(node: Node) -> str:
    return for_display(f"{node.phrase.before}{node.phrase.word}{node.phrase.after}")


def _node(node: Node, lines: list[Line], box: Box) -> dict[str, Any]:
    return {
        "box": box,
        "bias": node.bias,
        "mentions": _keys(node.mentions),
        "words": _words(node),
        "lines": [((row + 1) * _LINE_HEIGHT + 1, line) for row, line in enumerate(lines)],
        "foot": _foot(node),
        "more": node.neighbours_left_out,
    }


def _link(link: Link, points: list[Point], story: StoryMap) -> dict[str, Any]:
    start, *controls, tip = points
    (x, y), across, down = controls[-1], tip[0] - controls[-1][0], tip[1] - controls[-1][1]
    corners = [tip, (x - down / 2, y + across / 2), (x + down / 2, y - across / 2)]
    source, target = story.nodes[link.source], story.nodes[link.target]
    return {
        "path": f"M{_points([start])} C{_points(controls)}",
        "tip": "" if link.type == "overlap" else _points(corners),
        "type": link.type,
        "family": link.family,
        "state": link.state,
        "colour": _COLOURS[link.family],
        "source": _keys(source.mentions[:1]),
        "edges": ",".join(f"{_keys((first, second))} {family}" for first, second, family in link.edges),
        "words": f"“{_words(source)}” {WORDING[link.type]} “{_words(target)}”",
    }


def _points(points: Iterable[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
