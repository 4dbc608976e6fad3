"""The geometry of the charts in `templates/charts`."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from slantlab_ml.study.figure import Figure

_HEADING, _UNDER_THE_AXIS = 34, 26  # pixels
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def render_svg(template: str, context: dict[str, Any]) -> SafeString:
    """A control character in someone's text would keep the file from opening."""
    return SafeString(_NOT_IN_XML.sub(" ", render_to_string(template, context)))


@dataclass(frozen=True)
class Axis:
    """Round ticks that enclose some values, laid between two pixels."""

    low: float
    high: float
    step: float
    start: float
    end: float

    @classmethod
    def around(cls, values: Sequence[float], start: float, end: float, least_step: float = 1e-3) -> "Axis":
        rough = max((max(values) - min(values)) / 5, least_step)
        step = next(s for factor in (1, 2, 5, 10) if (s := factor * 10 ** math.floor(math.log10(rough))) >= rough)
        low = math.floor(min(values) / step) * step
        return cls(low, max(math.ceil(max(values) / step) * step, low + step), step, start, end)

    def at(self, value: float) -> float:
        return round(self.start + (self.end - self.start) * (value - self.low) / (self.high - self.low), 1)

    def ticks(self, percent: bool = False) -> list[tuple[float, str]]:
        values = [self.low + n * self.step for n in range(round((self.high - self.low) / self.step) + 1)]
        return [(self.at(v), f"{round(100 * v, 4):g}%" if percent else f"{round(v, 6):,g}") for v in values]


def interval_chart(title: str, figures: Sequence[Figure], *, percent: bool = True) -> SafeString:
    """A dot and a whisker for each figure. One without an interval is hollow."""
    return interval_charts([(title, figures, percent)])


def interval_charts(charts: Sequence[tuple[str, Sequence[Figure], bool]]) -> SafeString:
    """Each has a title, figures, and whether those are shares. Several stand under each other, with their titles."""
    panels: list[dict[str, Any]] = []
    top = 0
    for title, figures, percent in charts:
        if any(figure.value is not None for figure in figures):
            top += _HEADING if len(charts) > 1 else 0
            panels.append(_panel(title, figures, percent) | {"top": top})
            top += panels[-1]["bottom"] + _UNDER_THE_AXIS
    context = {"title": ", ".join(panel["title"] for panel in panels), "panels": panels, "height": top}
    return render_svg("charts/intervals.svg", context) if panels else SafeString()


def _panel(title: str, figures: Sequence[Figure], percent: bool) -> dict[str, Any]:
    shown = [(figure, figure.value) for figure in figures if figure.value is not None]
    axis = Axis.around([0, *(x for f, value in shown for x in (f.low or 0, value, f.high or 0))], 210, 610)
    rows = [
        {
            "name": figure.name,
            "y": 18 + 28 * row,
            "x": axis.at(value),
            "whisker": None
            if figure.low is None or figure.high is None
            else (axis.at(figure.low), axis.at(figure.high)),
            "label": f"{value:.1%}" if percent else f"{value:.2f}",
        }
        for row, (figure, value) in enumerate(shown)
    ]
    context = {"title": title, "rows": rows, "ticks": axis.ticks(percent), "bottom": 8 + 28 * len(rows)}
    return context | {"unvalidated": any(f.low is None for f, _ in shown)}


def line_chart(title: str, points: Sequence[tuple[float, float]], across: str, *, percent: bool = False) -> SafeString:
    if not points:
        return SafeString()
    x = Axis.around([0, *(point[0] for point in points)], 56, 420, 1)
    y = Axis.around([0, *(point[1] for point in points)], 150, 12, 1 if all(v == int(v) for _, v in points) else 1e-3)
    dots = [(x.at(first), y.at(second)) for first, second in points]
    context = {"title": title, "across": across, "dots": dots, "columns": x.ticks(), "lines": y.ticks(percent)}
    return render_svg("charts/line.svg", context)
