"""Findings laid out for a page or a chart: a row for each group or, without groups, for each option."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from django.utils.safestring import SafeString
from msgspec.structs import replace

from slantlab_annotations.charts import interval_charts
from slantlab_annotations.findings.answers import Finding, Findings
from slantlab_ml.study.figure import Figure


@dataclass(frozen=True)
class Section:
    title: str
    is_mean: bool
    rows: list[tuple[str, Finding]]  # each with its `what`
    difference: Figure | None
    methods: str

    @property
    def chart(self) -> SafeString:
        return chart_of([self])


def sections_of(parts: Sequence[Findings]) -> list[Section]:
    sections = []
    for _, alike in groupby(parts, lambda part: part.what.partition(":")[0] if not part.is_mean else part.what):
        own = list(alike)
        if len(own) > 1 and len(own[0].figures) == 1:
            rows = [(part.what, replace(part.figures[0], name=part.what.partition(":")[2])) for part in own]
            methods = next((part.methods for part in own if part.model_helps), own[0].methods)
            sections.append(Section(own[0].what.partition(":")[0], False, rows, None, methods))
        else:
            sections += map(_by_group, own)
    return sections


def chart_of(sections: Sequence[Section]) -> SafeString:
    def figures(section: Section) -> list[Figure]:
        return list(filter(None, [*(figure for _, figure in section.rows), section.difference]))

    return interval_charts([(section.title, figures(section), not section.is_mean) for section in sections])


def _by_group(part: Findings) -> Section:
    rows = [(part.what, figure) for figure in part.figures]
    return Section(part.title, part.is_mean, rows, part.difference, part.methods)
