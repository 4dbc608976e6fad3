"""From a researcher's question to figures that can be printed, and the words that are true of them."""

from statistics import median
from typing import Annotated, Literal

from msgspec import Meta, Struct

from slantlab_annotations.articles.columns import check_column
from slantlab_annotations.findings.groups import Group, add_estimates, groups_of, labels_lacking
from slantlab_annotations.findings.methods import methods_of
from slantlab_annotations.findings.quantities import (
    ALL,
    BIAS,
    LEANING,
    OWN_VOICE,
    Quantity,
    Totals,
    labelled_articles,
    totals_by,
)
from slantlab_annotations.findings.sample import Sample, sample_of
from slantlab_annotations.http import Input
from slantlab_annotations.projects.models import Project
from slantlab_annotations.versions.models import ModelVersion
from slantlab_ml.errors import SlantlabError
from slantlab_ml.study.figure import Figure

EVERYTHING = "All articles"


class Question(Input, kw_only=True):
    what: Annotated[str, Meta(max_length=60)] = BIAS  # or "own-voice", or "leaning:" and a label
    by: Annotated[str, Meta(max_length=100)] = ""  # source, year, quarter, month, story or a metadata column
    first: str | None = None  # two groups to compare
    second: str | None = None
    scope: Literal["coverage", "corpus"] = "coverage"  # the coverage that the articles stand for, or only these
    margin: Annotated[float, Meta(ge=0.001, le=0.5)] = 0.02  # the half-width wanted, for the plan


class Finding(Figure, omit_defaults=False):
    """`articles` are the labelled ones. A value without an interval is unvalidated, and its note says why."""

    basis: Literal["people", "model"] | None = None  # whose judgment the value is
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
    labelled = labelled_articles(project, question.by, quantity, version)
    sample = sample_of(project, labelled, quantity)
    groups = groups_of(totals_by(project, question.by, quantity, version), labelled, sample)

    corpus_only = question.scope == "corpus"
    by_stratum = sample.measuring and question.by == project.settings.stratify_by
    for group in groups.values():
        is_a_stratum = by_stratum and group.name != ALL
        group.lacking = labels_lacking(group, sample, corpus_only=corpus_only, is_a_stratum=is_a_stratum)
    no_help = _why_the_model_cannot_help(version, quantity, groups[ALL].totals, sample)
    add_estimates(groups, sample, corpus_only=corpus_only, with_model=not no_help)

    figures = {name: _finding(group, quantity, question.margin) for name, group in groups.items()}
    if hours := _hours_an_article(project):
        for figure in figures.values():
            figure.more_hours = None if figure.more_articles is None else round(figure.more_articles * hours, 1)
    helped = any(group.estimate and group.estimate.power for group in groups.values())
    methods = methods_of(project, question.what, groups, sample, str(version) if helped else None, no_help, corpus_only)
    difference = _difference(question, groups, figures)
    return Findings(known[question.what], list(figures.values()), difference, methods, helped)


def _why_the_model_cannot_help(
    version: ModelVersion | None, quantity: Quantity, corpus: Totals, sample: Sample
) -> str | None:
    failed = version.attempts.exclude(failure="").count() if version else 0
    if not version or not quantity.score or corpus.analysed + failed < corpus.articles:
        return "the model has not scored every article"
    if any(article.learnt for article in sample.drawn):
        return "the model was trained on some of the sampled articles"
    return None


def _finding(group: Group, quantity: Quantity, margin: float) -> Finding:
    """An estimate with its interval, or else people's labels if they cover half the group, or else the model's."""
    totals = group.totals
    figure = Finding(EVERYTHING, group.drawn + group.certain, corpus_articles=totals.articles)
    if group.name != ALL:
        figure.name, figure.group = group.name or "(none)", group.name
    if found := group.estimate:
        from slantlab_ml.study.estimates import labels_for  # SciPy, which the web process otherwise does without

        figure.basis, figure.articles = "people", found.articles
        figure.value, figure.low, figure.high = (round(value, 5) for value in (found.value, *found.interval))
        needed = labels_for(found, margin)
        figure.more_articles = None if needed is None else max(0, needed - found.articles)
        return figure

    figure.note, figure.more_articles = _why_no_interval(group)
    judged = sum(article.size for article in group.labelled)
    if judged and 2 * len(group.labelled) >= totals.articles:
        figure.basis, figure.articles = "people", len(group.blind)
        figure.value = round(sum(article.label for article in group.labelled) / judged, 5)
        not_blind = len(group.labelled) - len(group.blind)
        extent = f"{len(group.labelled):,} of {totals.articles:,} articles"
        extent += f", {not_blind:,} of them not labelled blind" if not_blind else ""
        figure.note = f"People's labels on {extent}. {figure.note}"
    elif totals.analysed and quantity.score:
        figure.basis = "model"
        figure.value = round(totals.score / totals.analysed_size, 5)
        figure.note = f"Unvalidated: the model alone, on {totals.analysed:,} articles. {figure.note}"
    return figure


def _why_no_interval(group: Group) -> tuple[str, int | None]:
    """With the number of labelled articles that would give it one, if any would."""
    if group.is_beyond_the_sample:
        cause = f"The part of {group.out_of_reach:,} articles came in a file, or is not drawn yet"
        return f"{cause}, so the held-out ones are no random sample. The goal “measure” draws one.", None
    if not group.lacking:
        return "Its labelled articles have no content.", None
    if group.is_census or group.drawn + group.certain + group.lacking > group.totals.articles:
        return "It has too few articles to stand for its coverage.", None
    return f"The blind random sample needs {group.lacking:,} more.", group.lacking


def _difference(question: Question, groups: dict[str, Group], figures: dict[str, Finding]) -> Figure | None:
    if question.first is None or question.second is None:
        return None
    if question.first == question.second or not {question.first, question.second} <= set(groups) - {ALL}:
        raise SlantlabError("Compare two different groups of those listed.")
    first, second = figures[question.first], figures[question.second]
    gap = Figure(f"{first.name} less {second.name}", first.articles + second.articles)
    if (one := groups[question.first].estimate) and (other := groups[question.second].estimate):
        from slantlab_ml.study.estimates import difference

        gap.value, gap.low, gap.high = (round(value, 5) for value in difference(one, other))
        return gap
    gap.note = "Both groups need an interval of their own before their difference has one."
    if first.basis == second.basis == "people" and first.value is not None and second.value is not None:
        gap.value = round(first.value - second.value, 5)
    return gap


def _hours_an_article(project: Project) -> float | None:
    """At the team's latest pace on blind work, with the overlap that the project asks for."""
    blind = project.annotations.filter(content__suggestions_shown=False, content__seconds__gt=0).exclude(user=None)
    seconds, settings = list(blind.order_by("-id").values_list("content__seconds", flat=True)[:200]), project.settings
    return median(seconds) / 3600 * (1 + settings.overlap_share * (settings.overlap - 1)) if seconds else None
