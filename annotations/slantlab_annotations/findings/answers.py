"""From a researcher's question to figures that can be printed, and the words that are true of them."""

from collections.abc import Iterator
from itertools import groupby
from statistics import median
from typing import TYPE_CHECKING, Annotated, Literal

from django.utils.text import get_text_list
from msgspec import Meta, Struct

from slantlab_annotations.articles.columns import check_column, sizes_by
from slantlab_annotations.findings.groups import Group, estimates_of, groups_of, labels_lacking
from slantlab_annotations.findings.methods import methods_of
from slantlab_annotations.findings.predictors import NOT_ALL_SCORED, Predictor, Predictors
from slantlab_annotations.findings.quantities import EVERY_VARIABLE, Quantity, quantities_called
from slantlab_annotations.findings.sample import sample_of
from slantlab_annotations.findings.totals import (
    ALL,
    MOST_GROUPS,
    LabelledArticle,
    labelled_articles,
    totals_by,
)
from slantlab_annotations.http import Input
from slantlab_annotations.labelling.recounting import check_counted
from slantlab_annotations.projects.models import Project
from slantlab_annotations.suggestions.models import Source
from slantlab_annotations.suggestions.sources import OWN_MODEL
from slantlab_annotations.versions.models import ModelVersion
from slantlab_ml.codebook.variables import BIAS
from slantlab_ml.errors import SlantlabError
from slantlab_ml.study.figure import Figure

if TYPE_CHECKING:
    from slantlab_ml.study.estimates import Estimate

MOST_FIGURES = 7000  # enough for the longest variable by the most groups, or the longest codebook without any
EVERYTHING = "All articles"
_FEWEST_FOR_A_LOOK = 5  # articles


class Question(Input, kw_only=True):
    # "bias", "own-voice", "variable:option", "mean:variable", a variable for all of those, or "*" for every variable
    what: Annotated[str, Meta(max_length=130)] = ""  # bias if the project asks for it, and otherwise everything
    own_voice: bool = False  # count no answer on a quoted sentence
    by: Annotated[str, Meta(max_length=100)] = ""  # source, year, quarter, month, story or a metadata column
    first: str | None = None  # two groups to compare
    second: str | None = None
    scope: Literal["coverage", "corpus"] = "coverage"  # the coverage that the articles stand for, or only these
    margin: Annotated[float, Meta(ge=0.001, le=0.5)] = 0.02  # the half-width wanted, for the plan; of a scale's range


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
    what: str = ""
    is_mean: bool = False  # rather than a share
    predictors: list[str] = []  # the models whose scores narrowed an interval
    parts: list["Findings"] = []  # where several were asked for; these then hold the figures


def quantities_in(project: Project, question: Question) -> list[Quantity]:
    what = question.what or (BIAS if project.codebook.asks("bias") else EVERY_VARIABLE)
    return quantities_called(what, question.own_voice, project.codebook)


def answer(project: Project, question: Question) -> Findings:
    parts = answers(project, question)
    if len(parts) == 1:
        return parts[0]
    methods = "\n\n".join(dict.fromkeys(part.methods for part in parts if part.methods))
    variables = {quantity.variable.name for quantity in quantities_in(project, question)}
    title = variables.pop() if len(variables) == 1 else "Every variable"
    predictors = list(dict.fromkeys(name for part in parts for name in part.predictors))
    return Findings(title, [], None, methods, bool(predictors), question.what, predictors=predictors, parts=parts)


def answers(project: Project, question: Question) -> list[Findings]:
    """One for each of the question's quantities."""
    check_column(project, question.by)
    check_counted(project)
    quantities = quantities_in(project, question)
    groups = min(len(sizes_by(project, question.by)), MOST_GROUPS) if question.by and quantities[1:] else 0
    if len(quantities) * (groups + 1) > MOST_FIGURES:
        raise SlantlabError(f"That would be over {MOST_FIGURES:,} figures. Ask for one variable at a time.")
    version, hours = project.versions.filter(serving=True).first(), _hours_an_article(project)
    sources = list(project.sources.order_by("id").defer("prompt", "stored_codebook"))
    found: list[Findings] = []
    for _, alike in groupby(quantities, lambda quantity: (quantity.variable.name, quantity.own_voice)):
        own = list(alike)
        found += _of_one_variable(project, question, own, version, sources)
    for figure in (figure for part in found for figure in part.figures):
        if hours and figure.more_articles is not None:
            figure.more_hours = round(figure.more_articles * hours, 1)
    return found


def _of_one_variable(
    project: Project,
    question: Question,
    quantities: list[Quantity],
    version: ModelVersion | None,
    sources: list[Source],
) -> Iterator[Findings]:
    variable, own_voice = quantities[0].variable, quantities[0].own_voice
    labelled, totals = labelled_articles(project, question.by, variable, own_voice), totals_by(project, question.by)
    sample = sample_of(project, labelled, variable)
    groups = groups_of(totals, labelled, sample)
    corpus_only = question.scope == "corpus"
    by_stratum = sample.measuring and question.by == project.settings.stratify_by
    for group in groups.values():
        group.lacking = labels_lacking(
            group,
            sample,
            corpus_only=corpus_only,
            is_a_stratum=by_stratum and group.name != ALL,
            is_conditional=bool(variable.asked_if),
        )
    every_predictor = Predictors(project, variable, own_voice, question.by, totals, sample).among(version, sources)
    for quantity in quantities:
        predictors = [own for own in every_predictor if not quantity.weights.keys().isdisjoint(own.options)]
        estimates = estimates_of(quantity, groups, sample, predictors, corpus_only)
        figures = [
            _finding(own, estimates.get(name), quantity, predictors, question.margin) for name, own in groups.items()
        ]
        helping = [own for own in predictors if any(own.name in found.powers for found in estimates.values())]
        estimated, models = [groups[name] for name in estimates], [predictor.described for predictor in helping]
        yield Findings(
            title=quantity.title,
            figures=figures,
            difference=_difference(question, quantity, estimates, dict(zip(groups, figures, strict=True))),
            methods=methods_of(
                project, quantity, groups[ALL], estimated, sample, models, _why_none_helps(predictors), corpus_only
            ),
            model_helps=bool(helping),
            what=quantity.what,
            is_mean=bool(quantity.scale),
            predictors=[predictor.name for predictor in helping],
        )


def _why_none_helps(predictors: list[Predictor]) -> str | None:
    """`None` if one could have."""
    hindrances = [predictor.hindrance for predictor in predictors if predictor.hindrance]
    return None if len(hindrances) < len(predictors) else get_text_list(hindrances, "and") or NOT_ALL_SCORED


def _finding(
    group: Group, found: "Estimate | None", quantity: Quantity, predictors: list[Predictor], margin: float
) -> Finding:
    """The best of: an estimate, people's labels on half the group, the model's scores, and a pilot's labels."""
    totals = group.totals
    figure = Finding(EVERYTHING, group.drawn + group.certain, corpus_articles=totals.articles)
    if group.name != ALL:
        figure.name, figure.group = group.name or "(none)", group.name
    if found:
        from slantlab_ml.study.estimates import labels_for  # SciPy, which the web process otherwise does without

        figure.basis, figure.articles = "people", found.articles
        figure.value, figure.low, figure.high = map(quantity.in_its_units, (found.value, *found.interval))
        needed = labels_for(found, margin)
        figure.more_articles = None if needed is None else max(0, needed - found.articles)
        return figure

    figure.note, figure.more_articles = _why_no_interval(group)
    scoring = [own for own in predictors if group.name in own.by_group and own.by_group[group.name].size]
    first_look = [article for article in group.blind if article.by_chance and article.size]
    if any(article.size for article in group.labelled) and 2 * len(group.labelled) >= totals.articles:
        figure.basis, figure.articles = "people", len(group.blind)
        figure.value = _as_labelled(quantity, group.labelled)
        not_blind = len(group.labelled) - len(group.blind)
        extent = f"{len(group.labelled):,} of {totals.articles:,} articles"
        extent += f", {not_blind:,} of them not labelled blind" if not_blind else ""
        figure.note = f"People's labels on {extent}. {figure.note}"
    elif scoring and not quantity.variable.asked_if:  # a model also scores where nobody is asked
        best = max(scoring, key=lambda predictor: predictor.by_group[group.name].articles)
        scores, whose = best.by_group[group.name], "the model" if best.name == OWN_MODEL else best.name
        figure.basis = "model"
        figure.value = quantity.in_its_units(quantity.of(scores.options) / scores.size)
        figure.note = f"Unvalidated: {whose} alone, on {scores.articles:,} articles. {figure.note}"
    elif len(first_look) >= _FEWEST_FOR_A_LOOK:
        figure.basis, figure.articles, figure.value = "people", len(first_look), _as_labelled(quantity, first_look)
        figure.note = f"A first look, at {len(first_look):,} articles that the model did not choose. {figure.note}"
    return figure


def _as_labelled(quantity: Quantity, articles: list[LabelledArticle]) -> float:
    votes = sum(quantity.of(article.votes) for article in articles)
    return quantity.in_its_units(votes / sum(article.size for article in articles))


def _why_no_interval(group: Group) -> tuple[str, int | None]:
    """With the number of labelled articles that would give it one, if any would."""
    if group.is_beyond_the_sample:
        cause = f"The part of {group.out_of_reach:,} articles came in a file, or is not drawn yet"
        return f"{cause}, so the held-out ones are no random sample. The goal “measure” draws one.", None
    if not group.lacking:
        return "Its labelled articles have no content that the question applies to.", None
    if group.is_census or group.drawn + group.certain + group.lacking > group.totals.articles:
        return "It has too few articles to stand for its coverage.", None
    return f"The blind random sample needs {group.lacking:,} more.", group.lacking


def _difference(
    question: Question, quantity: Quantity, estimates: dict[str, "Estimate"], figures: dict[str, Finding]
) -> Figure | None:
    if question.first is None or question.second is None:
        return None
    if question.first == question.second or not {question.first, question.second} <= set(figures) - {ALL}:
        raise SlantlabError("Compare two different groups of those listed.")
    first, second = figures[question.first], figures[question.second]
    gap = Figure(f"{first.name} less {second.name}", first.articles + second.articles)
    if (one := estimates.get(question.first)) and (other := estimates.get(question.second)):
        from slantlab_ml.study.estimates import difference

        gap.value, gap.low, gap.high = (
            quantity.in_its_units(value, is_difference=True) for value in difference(one, other)
        )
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
