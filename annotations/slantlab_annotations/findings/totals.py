"""The articles that a project has, and people's answers to one variable."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q

from slantlab_annotations.articles.columns import in_use, value_of
from slantlab_annotations.labelling.models import Selection
from slantlab_annotations.projects.models import Project
from slantlab_annotations.projects.summaries import remembered
from slantlab_ml.codebook.variables import Variable

ALL = "\tall"  # the group of every article
MOST_GROUPS = 60
_BY_CHANCE = (Selection.RANDOM, Selection.HELD_OUT, Selection.SAMPLE, Selection.ROUND)


@dataclass(frozen=True)
class Totals:
    """Of one group, over the corpus."""

    articles: int
    part_not_drawn: int  # articles whose part came in a file, or is still to be drawn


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


def totals_by(project: Project, column: str) -> dict[str, Totals]:
    """The whole corpus under `ALL`, and the largest groups."""

    def add_up() -> dict[str, Totals]:
        groups = in_use(project).annotate(value=value_of(column)).values_list("value")
        counted = groups.annotate(articles=Count("id"), undrawn=Count("id", filter=Q(part_given=True) | Q(part="")))
        rows = list(counted.order_by("-articles", "value"))
        everything = Totals(sum(row[1] for row in rows), sum(row[2] for row in rows))
        return {ALL: everything} | {name: Totals(*counts) for name, *counts in (rows[:MOST_GROUPS] if column else [])}

    return remembered(project, f"articles by {column}", dict[str, Totals], add_up)


def labelled_articles(project: Project, column: str, variable: Variable, own_voice: bool) -> list[LabelledArticle]:
    outcomes: Any = project.variable_outcomes.filter(variable=variable.name, article__withdrawn=False)
    own = ("article__group", "article__lot", "article__part", "article__part_given")
    rows = (
        outcomes.exclude(size=None)
        .values("article", "blind", "imported", "size", *own)
        .annotate(
            value=value_of(column, "article__"),
            stratum=value_of(project.settings.stratify_by, "article__"),
            sampled=Exists(project.tickets.filter(selected_by=Selection.SAMPLE, article=OuterRef("article"))),
            by_chance=Exists(project.tickets.filter(selected_by__in=_BY_CHANCE, article=OuterRef("article"))),
            by_option=F("own_voice_votes" if own_voice else "votes"),
        )
    )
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
        )
        for row in rows
    ]
