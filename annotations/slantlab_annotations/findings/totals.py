"""The answers and scores that a project has for one variable."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q, Sum

from slantlab_annotations.articles.columns import in_use, value_of
from slantlab_annotations.labelling.models import Selection
from slantlab_annotations.projects.models import Project
from slantlab_annotations.projects.summaries import remembered
from slantlab_annotations.versions.models import ModelVersion
from slantlab_ml.codebook.variables import Codebook, Variable

ALL = "\tall"  # the group of every article
MOST_GROUPS = 60
_BY_CHANCE = (Selection.RANDOM, Selection.HELD_OUT, Selection.SAMPLE, Selection.ROUND)


@dataclass(frozen=True)
class Source:
    """Where a variable's votes and scores are read from."""

    variable: Variable
    own_voice: bool
    version: ModelVersion | None
    outputs: dict[int, str]  # places in a prediction's totals, each with the option that it counts towards now
    trained_as: str  # the variable's name in that version

    @classmethod
    def of(cls, variable: Variable, own_voice: bool, version: ModelVersion | None, codebook: Codebook) -> "Source":
        outputs, trained_as = {}, ""
        for place, output in enumerate(version.outputs if version else []):
            option = variable.option_called(output.option)
            if option and codebook.find(output.variable) is variable and output.own_voice == own_voice:
                outputs[place], trained_as = option, output.variable
        return cls(variable, own_voice, version, outputs, trained_as)

    def by_option(self, totals: Sequence[float | None]) -> dict[str, float]:
        """From a number for each of `outputs`."""
        scores = defaultdict[str, float](float)
        for option, total in zip(self.outputs.values(), totals, strict=True):
            scores[option] += total or 0
        return dict(scores)


@dataclass(frozen=True)
class Totals:
    """Of one group, over the corpus."""

    articles: int
    size: int
    analysed: int
    analysed_size: int
    part_not_drawn: int  # articles whose part came in a file, or is still to be drawn
    scores: dict[str, float]


@dataclass(slots=True)
class LabelledArticle:
    key: int
    group: str
    stratum: str  # its value in the column that a measuring sample is stratified by
    story: int | None
    random_rank: float
    part: str
    part_given: bool
    sampled: bool  # it was drawn for the measuring sample
    by_chance: bool  # or in any other way that the model had no say in
    blind: bool
    imported: bool
    size: float  # the sentences that people answered for; for an article variable, 1 at most
    votes: dict[str, float]  # how much of that has each option
    scored_size: int
    scores: dict[str, float]
    learnt: bool  # the serving version was trained on it


def totals_by(project: Project, column: str, source: Source) -> dict[str, Totals]:
    """The whole corpus under `ALL`, and the largest groups."""
    version = source.version
    served = Q(prediction__version=version.pk if version else 0)
    size = Sum if source.variable.by_sentence else Count
    counts: dict[str, Any] = {  # in the order of `Totals`
        "articles": Count("id"),
        "all_size": size("size"),
        "analysed": Count("id", filter=served),
        "analysed_size": size("size", filter=served),
        "part_not_drawn": Count("id", filter=Q(part_given=True) | Q(part="")),
    }
    sums = counts | {f"score_{place}": Sum(f"prediction__totals__{place}", filter=served) for place in source.outputs}

    def totals(figures: list[Any]) -> Totals:
        return Totals(*figures[: len(counts)], scores=source.by_option(figures[len(counts) :]))  # type: ignore[misc]

    def add_up() -> dict[str, Totals]:
        rows: Any = in_use(project).annotate(value=value_of(column)).values_list("value").annotate(**sums)
        groups = [(value, [n or 0 for n in figures]) for value, *figures in rows.order_by("-articles", "value")]
        everything = [sum(figures[place] for _, figures in groups) for place in range(len(sums))]
        listed = groups[:MOST_GROUPS] if column else []
        return {name: totals(figures) for name, figures in [(ALL, everything), *listed]}

    stamp = version and (version.pk, version.predictions.count(), source.outputs)
    key = f"totals of {source.variable.name} {source.own_voice} by {column}"
    return remembered(project, key, dict[str, Totals], add_up, stamp)


def labelled_articles(project: Project, column: str, source: Source) -> list[LabelledArticle]:
    outcomes: Any = project.variable_outcomes.filter(variable=source.variable.name, article__withdrawn=False)
    own = ("article__group", "article__size", "article__lot", "article__part", "article__part_given")
    rows = (
        outcomes.exclude(size=None)
        .values("article", "blind", "imported", "size", *own)
        .annotate(
            value=value_of(column, "article__"),
            stratum=value_of(project.settings.stratify_by, "article__"),
            sampled=Exists(project.tickets.filter(selected_by=Selection.SAMPLE, article=OuterRef("article"))),
            by_chance=Exists(project.tickets.filter(selected_by__in=_BY_CHANCE, article=OuterRef("article"))),
            by_option=F("own_voice_votes" if source.own_voice else "votes"),
            totals=F("article__prediction__totals"),
            scored_by=F("article__prediction__version"),
            learnt=F("article__prediction__learnt"),
        )
    )

    def scores(row: dict[str, Any]) -> dict[str, float]:
        is_current = source.version and row["scored_by"] == source.version.pk
        return source.by_option([row["totals"][place] for place in source.outputs]) if is_current else {}

    return [
        LabelledArticle(
            key=row["article"],
            group=row["value"],
            stratum=row["stratum"],
            story=row["article__group"],
            random_rank=row["article__lot"],
            part=row["article__part"],
            part_given=row["article__part_given"],
            sampled=row["sampled"],
            by_chance=row["by_chance"],
            blind=row["blind"],
            imported=row["imported"],
            size=row["size"],
            votes=row["by_option"],
            scored_size=row["article__size"] if source.variable.by_sentence else 1,
            scores=scores(row),
            learnt=source.trained_as in (row["learnt"] or ()),
        )
        for row in rows
    ]
