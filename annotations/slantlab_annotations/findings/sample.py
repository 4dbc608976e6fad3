"""The labelled articles that may stand for the corpus, each with its chance of being among them."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q, Sum

from slantlab_annotations.articles.columns import article_count, in_use, value_of
from slantlab_annotations.articles.models import Stage
from slantlab_annotations.labelling.drawing import OTHERS, strata_of
from slantlab_annotations.labelling.models import Selection
from slantlab_annotations.projects.models import Project
from slantlab_annotations.projects.summaries import remembered
from slantlab_annotations.versions.models import ModelVersion
from slantlab_ml.document import HELD_OUT

BIAS, OWN_VOICE, LEANING = "bias", "own-voice", "leaning:"
MOST_GROUPS = 60
CERTAIN = "\tcertain"  # the stratum of articles that came labelled


@dataclass(frozen=True)
class Quantity:
    """Where a rate's labels, scores and sizes are."""

    label: str  # on an `Outcome`
    imported: str
    score: str | None  # on a `Prediction`
    learnt: str
    leaning: str = ""

    @classmethod
    def called(cls, what: str, version: ModelVersion | None) -> "Quantity":
        if what == BIAS:
            return cls("blind_rate", "imported_bias", "total", "learnt_bias")
        if what == OWN_VOICE:
            return cls("blind_own_voice_rate", "imported_bias", "own_voice_total", "learnt_bias")
        leaning, known = what.removeprefix(LEANING), version.leaning_labels if version else []
        score = f"leaning__{known.index(leaning)}" if leaning in known else None
        return cls("blind_leaning", "imported_leaning", score, "learnt_leaning", leaning)


@dataclass(frozen=True)
class Totals:
    """Of one group, over the corpus."""

    articles: int
    size: int
    analysed: int
    analysed_size: int
    score: float


@dataclass
class Labelled:
    group: str
    stratum: str
    cluster: int
    size: int
    label: float
    score: float
    learnt: bool
    lot: float


@dataclass
class Sample:
    drawn_as: Selection
    articles: list[Labelled] = field(default_factory=list)
    probabilities: dict[str, float] = field(default_factory=dict)  # by stratum; 0 where nothing is labelled
    missing: int = 0  # articles whose turn has come, and that have no label

    @property
    def drawn(self) -> list[Labelled]:
        return [article for article in self.articles if article.stratum != CERTAIN]


def totals_by(project: Project, column: str, quantity: Quantity, version: ModelVersion | None) -> dict[str, Totals]:
    """The largest groups, and under `OTHERS` the whole corpus."""
    served, size = Q(prediction__version=version.pk if version else 0), Count("id") if quantity.leaning else Sum("size")

    def add_up() -> dict[str, Totals]:
        sums: dict[str, Any] = {
            "articles": Count("id"),
            "all_size": size,
            "analysed": Count("id", filter=served),
            "analysed_size": type(size)("size", filter=served),
            "score": Sum(f"prediction__{quantity.score or 'total'}", filter=served),
        }
        rows = (
            in_use(project)
            .annotate(value=value_of(column))
            .values_list("value")
            .annotate(**sums)
            .order_by(F("articles").desc(), "value")
        )
        groups = [(value, [figure or 0 for figure in figures]) for value, *figures in rows]
        everything = [sum(figures[place] for _, figures in groups) for place in range(len(sums))]
        return {
            name: Totals(*figures) for name, figures in [(OTHERS, everything), *groups[: MOST_GROUPS * bool(column)]]
        }

    stamp = version and (version.pk, version.predictions.count())
    return remembered(
        project, f"totals of {quantity.label} {quantity.score} by {column}", dict[str, Totals], add_up, stamp
    )


def sample_of(project: Project, column: str, quantity: Quantity, version: ModelVersion | None) -> Sample:
    """The measuring sample if one was drawn, or else the held-out articles, which are random too."""
    tickets = project.tickets.filter(selected_by=Selection.SAMPLE)
    measuring = tickets.exists() or project.settings.goal == "measure"
    strata = strata_of(project) if measuring else {"": article_count(project)}
    stratify_by, sample = (
        project.settings.stratify_by * measuring,
        Sample(Selection.SAMPLE if measuring else Selection.HELD_OUT),
    )
    eligible = Q() if measuring else Q(part__in=HELD_OUT)
    rows: Any = in_use(project).filter(outcome__project=project, **{f"outcome__{quantity.label}__isnull": False})
    rows = rows.values("id", "group", "size", "lot").annotate(
        value=value_of(column),
        stratum=value_of(stratify_by),
        drawn=Exists(tickets.filter(article=OuterRef("pk"))) if measuring else eligible,
        label=F(f"outcome__{quantity.label}"),
        imported=F(f"outcome__{quantity.imported}"),
        score=F(f"prediction__{quantity.score or 'total'}"),
        scored_by=F("prediction__version"),
        learnt=F(f"prediction__{quantity.learnt}"),
    )
    census, certain = len(rows) == article_count(project), Counter[str]()
    for row in rows:
        stratum, size = row["stratum"] if row["stratum"] in strata else OTHERS, 1 if quantity.leaning else row["size"]
        if census or row["imported"]:
            certain[stratum], stratum = certain[stratum] + 1, CERTAIN
        elif not row["drawn"]:
            continue
        label = row["label"].get(quantity.leaning, 0) if quantity.leaning else row["label"] * size
        score = (version and row["scored_by"] == version.pk and row["score"]) or 0
        cluster = row["id"] if measuring or stratum == CERTAIN else row["group"]  # stories are held out whole
        cluster = -cluster if stratum == CERTAIN else cluster
        sample.articles.append(
            Labelled(row["value"], stratum, cluster, size, label, score, bool(row["learnt"]), row["lot"])
        )
    counts, frame = Counter(article.stratum for article in sample.drawn), {s: n - certain[s] for s, n in strata.items()}
    sample.probabilities = {CERTAIN: 1.0} | {s: min(1, counts[s] / size) for s, size in frame.items() if size > 0}
    if counts:
        reached = {article.stratum: article.lot for article in sorted(sample.drawn, key=lambda article: article.lot)}
        due = Q.create(
            [
                (Q(value=s) if s != OTHERS else ~Q(value__in=list(strata))) & Q(lot__lte=lot)
                for s, lot in reached.items()
            ],
            Q.OR,
        )
        waiting = (
            in_use(project)
            .filter(eligible, stage__in=Stage.values, lot__lte=max(reached.values()))
            .alias(value=value_of(stratify_by))
        )
        sample.missing = max(
            0, waiting.filter(due).exclude(**{f"outcome__{quantity.imported}": True}).count() - counts.total()
        )
    return sample
