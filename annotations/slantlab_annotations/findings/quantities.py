"""What a finding measures, and the labels and scores that a project has for it."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q, Sum

from slantlab_annotations.articles.columns import in_use, value_of
from slantlab_annotations.labelling.models import Selection
from slantlab_annotations.projects.models import Project
from slantlab_annotations.projects.summaries import remembered
from slantlab_annotations.versions.models import ModelVersion

BIAS, OWN_VOICE, LEANING = "bias", "own-voice", "leaning:"
ALL = "\tall"  # the group of every article
MOST_GROUPS = 60


@dataclass(frozen=True)
class Quantity:
    """The columns that a rate is read from."""

    votes: str  # on an `Outcome`
    task: str  # "bias" or "leaning", as in the names of the other columns
    score: str | None  # on a `Prediction`, if the serving version knows the label
    leaning: str = ""

    @classmethod
    def called(cls, what: str, version: ModelVersion | None) -> "Quantity":
        if what == BIAS:
            return cls("votes_biased", "bias", "total")
        if what == OWN_VOICE:
            return cls("votes_own_voice", "bias", "own_voice_total")
        leaning = what.removeprefix(LEANING)
        known = version.leaning_labels if version else []
        score = f"leaning__{known.index(leaning)}" if leaning in known else None
        return cls("votes_leaning", "leaning", score, leaning)


@dataclass(frozen=True)
class Totals:
    """Of one group, over the corpus."""

    articles: int
    size: int
    analysed: int
    analysed_size: int
    score: float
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
    blind: bool
    imported: bool
    size: float  # the sentences that people judged, or 1 for a leaning
    label: float  # how much of that is biased, or leans this way
    scored_size: int
    score: float
    learnt: bool  # the serving version was trained on it


def totals_by(project: Project, column: str, quantity: Quantity, version: ModelVersion | None) -> dict[str, Totals]:
    """The whole corpus under `ALL`, and the largest groups."""
    served = Q(prediction__version=version.pk if version else 0)
    size = Count if quantity.leaning else Sum
    sums: dict[str, Any] = {  # in the order of `Totals`
        "articles": Count("id"),
        "all_size": size("size"),
        "analysed": Count("id", filter=served),
        "analysed_size": size("size", filter=served),
        "score": Sum(f"prediction__{quantity.score or 'total'}", filter=served),
        "part_not_drawn": Count("id", filter=Q(part_given=True) | Q(part="")),
    }

    def add_up() -> dict[str, Totals]:
        rows: Any = in_use(project).annotate(value=value_of(column)).values_list("value").annotate(**sums)
        groups = [(value, [n or 0 for n in figures]) for value, *figures in rows.order_by("-articles", "value")]
        everything = [sum(figures[place] for _, figures in groups) for place in range(len(sums))]
        listed = groups[:MOST_GROUPS] if column else []
        return {name: Totals(*figures) for name, figures in [(ALL, everything), *listed]}

    stamp = version and (version.pk, version.predictions.count())
    key = f"totals of {quantity.votes} {quantity.score} by {column}"
    return remembered(project, key, dict[str, Totals], add_up, stamp)


def labelled_articles(
    project: Project, column: str, quantity: Quantity, version: ModelVersion | None
) -> list[LabelledArticle]:
    articles: Any = in_use(project).filter(outcome__project=project, **{f"outcome__{quantity.votes}__isnull": False})
    rows = articles.values("id", "group", "size", "lot", "part", "part_given").annotate(
        value=value_of(column),
        stratum=value_of(project.settings.stratify_by),
        sampled=Exists(project.tickets.filter(selected_by=Selection.SAMPLE, article=OuterRef("pk"))),
        blind=F(f"outcome__{quantity.task}_is_blind"),
        imported=F(f"outcome__imported_{quantity.task}"),
        judged=F("outcome__votes_judged"),
        votes=F(f"outcome__{quantity.votes}"),
        score=F(f"prediction__{quantity.score or 'total'}"),
        scored_by=F("prediction__version"),
        learnt=F(f"prediction__learnt_{quantity.task}"),
    )
    return [
        LabelledArticle(
            key=row["id"],
            group=row["value"],
            stratum=row["stratum"],
            story=row["group"],
            random_rank=row["lot"],
            part=row["part"],
            part_given=row["part_given"],
            sampled=row["sampled"],
            blind=row["blind"],
            imported=row["imported"],
            size=1 if quantity.leaning else row["judged"],
            label=row["votes"].get(quantity.leaning, 0) if quantity.leaning else row["votes"],
            scored_size=1 if quantity.leaning else row["size"],
            score=(row["score"] or 0) if version and row["scored_by"] == version.pk else 0,
            learnt=bool(row["learnt"]),
        )
        for row in rows
    ]
