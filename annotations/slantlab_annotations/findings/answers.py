"""From a researcher's question to figures that can be printed, and the words that are true of them."""

import math
from statistics import median
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta, Struct

from slantlab_annotations.articles.columns import check_column
from slantlab_annotations.findings.methods import methods_of
from slantlab_annotations.findings.sample import (
    BIAS,
    CERTAIN,
    LEANING,
    OWN_VOICE,
    Quantity,
    Sample,
    Totals,
    sample_of,
    totals_by,
)
from slantlab_annotations.http import Input
from slantlab_annotations.labelling.drawing import OTHERS
from slantlab_annotations.labelling.models import Selection
from slantlab_annotations.projects.models import Project
from slantlab_ml.errors import SlantlabError
from slantlab_ml.study.figure import Figure

if TYPE_CHECKING:
    from slantlab_ml.study.estimates import Estimate

FEWEST_LABELS = 20  # articles in a group
MOST_MISSING = 0.2
EVERYTHING = "All articles"


class Question(Input, kw_only=True):
    what: Annotated[str, Meta(max_length=60)] = BIAS  # or "own-voice", or "leaning:" and a label
    by: Annotated[str, Meta(max_length=100)] = ""  # source, year, quarter, month, story or a metadata column
    first: str | None = None  # two groups to compare
    second: str | None = None
    scope: Literal["coverage", "corpus"] = "coverage"  # the coverage that the articles stand for, or only these
    margin: Annotated[float, Meta(ge=0.001, le=0.5)] = 0.02  # the half-width wanted, for the plan


class Finding(Figure, omit_defaults=False):
    """`articles` are the labelled ones. A value without an interval is the model's alone, and unvalidated."""

    group: str | None = None
    corpus_articles: int = 0
    more_articles: int | None = None  # to label in this group, for an interval at all or for the margin asked
    more_hours: float | None = None


class Findings(Struct):
    title: str
    figures: list[Finding]
    difference: Figure | None
    methods: str
    model_helps: bool


def titles(project: Project) -> dict[str, str]:
    leanings = {LEANING + label: f"Articles that lean {label}" for label in project.settings.leaning_labels}
    return {BIAS: "Biased sentences", OWN_VOICE: "Biased sentences, without quotations"} | leanings


def answer(project: Project, question: Question) -> Findings:
    check_column(project, question.by)
    if question.what not in (known := titles(project)):
        raise SlantlabError(f"`what` must be one of: {', '.join(known)}.")
    version = project.versions.filter(serving=True).first()
    quantity = Quantity.called(question.what, version)
    totals, sample = (
        totals_by(project, question.by, quantity, version),
        sample_of(project, question.by, quantity, version),
    )
    failed = version.attempts.exclude(failure="").count() if version else 0
    no_help = None
    if not version or not quantity.score or totals[OTHERS].analysed + failed < totals[OTHERS].articles:
        no_help = "the model has not scored every article"
    elif any(article.learnt for article in sample.drawn):
        no_help = "the model was trained on some of the sampled articles"
    names = [OTHERS, *sorted(set(totals) - {OTHERS})]
    lacking = {name: _labels_lacking(name, totals[name], sample, question, project) for name in names}
    estimates = _estimates(sample, {name: totals[name] for name in names if not lacking[name]}, question, not no_help)
    hours = _hours_an_article(project)
    figures = [
        _finding(name, totals[name], sample, quantity, estimates.get(name), lacking[name], question) for name in names
    ]
    for figure in figures:
        figure.more_hours = (
            None if figure.more_articles is None or not hours else round(figure.more_articles * hours, 1)
        )
    helped = any(found.power for found in estimates.values())
    methods = (
        methods_of(project, question.what, sample, str(version) if helped else None, no_help, question.scope)
        if estimates
        else ""
    )
    return Findings(known[question.what], figures, _difference(question, totals, estimates), methods, helped)


def _labels_lacking(name: str, totals: Totals, sample: Sample, question: Question, project: Project) -> int:
    """How many more labelled articles the group needs before it can have an interval."""
    inside = [article for article in sample.articles if name in (OTHERS, article.group)]
    if len(inside) >= totals.articles:
        return 0 if inside and question.scope == "corpus" else max(0, FEWEST_LABELS - len(inside))
    own_stratum = sample.drawn_as == Selection.SAMPLE and question.by == project.settings.stratify_by and name != OTHERS
    empty_strata = 0 if own_stratum else sum(not chance for chance in sample.probabilities.values())
    behind = sample.missing - math.floor(MOST_MISSING * (sample.missing + len(sample.drawn)))
    return max(0, FEWEST_LABELS - sum(article.stratum != CERTAIN for article in inside), empty_strata, behind)


def _estimates(
    sample: Sample, totals: dict[str, Totals], question: Question, with_model: bool
) -> dict[str, "Estimate"]:
    if not totals:
        return {}
    import numpy as np  # with SciPy, which the web process otherwise does without

    from slantlab_ml.study.estimates import Design, Group, estimate

    def column(name: str) -> np.ndarray:
        return np.array([getattr(article, name) for article in sample.articles])

    chances = np.array([sample.probabilities[article.stratum] for article in sample.articles])
    stratum, cluster = (np.unique(column(name), return_inverse=True)[1] for name in ("stratum", "cluster"))
    design, groups = Design(chances, stratum, cluster, question.scope == "corpus"), column("group")
    labels, scores, sizes = (column(name).astype(float) for name in ("label", "score", "size"))
    return {
        name: estimate(
            design,
            labels,
            scores,
            sizes,
            Group((groups == name) | (name == OTHERS), own.size, own.score if with_model else None),
        )
        for name, own in totals.items()
    }


def _finding(
    name: str,
    totals: Totals,
    sample: Sample,
    quantity: Quantity,
    found: "Estimate | None",
    lacking: int,
    question: Question,
) -> Finding:
    labelled = sum(name in (OTHERS, article.group) for article in sample.articles)
    figure = Finding(EVERYTHING if name == OTHERS else name or "(none)", labelled, corpus_articles=totals.articles)
    figure.group = None if name == OTHERS else name
    if found:
        from slantlab_ml.study.estimates import labels_for

        figure.value, figure.low, figure.high = (round(value, 5) for value in (found.value, *found.interval))
        needed = labels_for(found, question.margin)
        figure.more_articles = None if needed is None else max(0, needed - found.labelled)
        return figure
    figure.note, figure.more_articles = f"The blind random sample needs {lacking:,} more.", lacking
    if labelled + lacking > totals.articles:
        figure.note, figure.more_articles = "It has too few articles to stand for its coverage.", None
    if totals.analysed and quantity.score:
        figure.value = round(totals.score / totals.analysed_size, 5)
        figure.note = f"Unvalidated: the model alone, on {totals.analysed:,} articles. {figure.note}"
    return figure


def _difference(question: Question, totals: dict[str, Totals], estimates: dict[str, "Estimate"]) -> Figure | None:
    if question.first is None or question.second is None:
        return None
    if question.first == question.second or not {question.first, question.second} <= set(totals):
        raise SlantlabError("Compare two different groups of those listed.")
    name = f"{question.first} less {question.second}"
    if not {question.first, question.second} <= set(estimates):
        return Figure(name, 0, note="Both groups need an interval of their own first.")
    from slantlab_ml.study.estimates import difference

    first, second = estimates[question.first], estimates[question.second]
    value, low, high = (round(value, 5) for value in difference(first, second))
    return Figure(name, first.labelled + second.labelled, value, low, high)


def _hours_an_article(project: Project) -> float | None:
    """At the team's latest pace on blind work, with the overlap that the project asks for."""
    blind = project.annotations.filter(content__suggestions_shown=False, content__seconds__gt=0).exclude(user=None)
    seconds, settings = list(blind.order_by("-id").values_list("content__seconds", flat=True)[:200]), project.settings
    return median(seconds) / 3600 * (1 + settings.overlap_share * (settings.overlap - 1)) if seconds else None
