"""Every model's scores for one variable, added up for each group and for each labelled article."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, F, FloatField, Func, QuerySet, Sum, Value
from django.db.models.functions import Cast

from slantlab_annotations.articles.columns import value_of
from slantlab_annotations.findings.sample import Sample
from slantlab_annotations.findings.totals import ALL, Totals
from slantlab_annotations.projects.models import Project
from slantlab_annotations.projects.summaries import remembered
from slantlab_annotations.suggestions.models import Source
from slantlab_annotations.suggestions.sources import OWN_MODEL
from slantlab_annotations.suggestions.storing import names_in
from slantlab_annotations.versions.models import ModelVersion
from slantlab_ml.codebook.variables import Variable

NOT_ALL_SCORED = "the model has not scored every article"
# Which articles an outside source has left out may depend on the sample, so it may leave out only a few.
_LEAST_ANSWERED = 0.95


@dataclass
class Scores:
    articles: int = 0
    size: int = 0  # the sentences that were scored; for an article variable, the articles
    options: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Predictor:
    name: str
    described: str  # for the methods paragraph
    options: Collection[str]  # that it has scores for
    by_group: dict[str, Scores]
    by_article: dict[int, Scores]  # of the sample
    hindrance: str | None  # why it cannot sharpen any estimate
    least_answered: float = 0.0  # of a group's articles, for it to sharpen that one's

    def can_sharpen(self, group: str, totals: Totals) -> bool:
        scores = self.by_group.get(group, Scores())
        return not self.hindrance and scores.size > 0 and scores.articles >= self.least_answered * totals.articles


@dataclass(frozen=True)
class Predictors:
    """Finds those of one variable."""

    project: Project
    variable: Variable
    own_voice: bool
    column: str
    groups: dict[str, Totals]
    sample: Sample

    def among(self, version: ModelVersion | None, sources: Sequence[Source]) -> list[Predictor]:
        own = self._own(version) if version else None
        return list(filter(None, [own, *map(self._outside, sources)]))

    def _own(self, version: ModelVersion) -> Predictor | None:
        outputs, trained_as = {}, ""  # places in a prediction's totals, each with the option that it counts towards now
        for place, output in enumerate(version.outputs):
            option = self.variable.option_called(output.option)
            if (
                option
                and self.project.codebook.find(output.variable) is self.variable
                and output.own_voice == self.own_voice
            ):
                outputs[place], trained_as = option, output.variable
        if not outputs:
            return None
        rows = version.predictions.filter(article__withdrawn=False).exclude(silent__contains=[trained_as])
        size = F("article__size") if self.variable.by_sentence else Value(1)
        scores = [(option, F(f"totals__{place}")) for place, option in outputs.items()]
        analysed = version.predictions.count()
        by_group = self._by_group("the model", rows, size, scores, (version.pk, analysed, outputs))
        hindrance = None
        if by_group[ALL].articles < self.groups[ALL].articles and not self._has_read_everything(version):
            hindrance = NOT_ALL_SCORED
        elif version.predictions.filter(
            pk__in=[own.key for own in self.sample.drawn], learnt__contains=[trained_as]
        ).exists():
            hindrance = "the model was trained on some of the sampled articles"
        return Predictor(
            name=OWN_MODEL,
            described=f"a classifier (Slantlab, {version}) that was not trained on the sample",
            options=set(outputs.values()),
            by_group=by_group,
            by_article={} if hindrance else self._by_article(rows, size, scores),
            hindrance=hindrance,
        )

    def _has_read_everything(self, version: ModelVersion) -> bool:
        """It may have failed on some, or have nothing to say of them."""
        failed = version.attempts.exclude(failure="").count()
        return version.predictions.filter(article__withdrawn=False).count() + failed >= self.groups[ALL].articles

    def _outside(self, source: Source) -> Predictor | None:
        names = names_in(source, self.variable, self.project.codebook)
        stored = {option: self.variable.option_called(option) for name in names for option in source.answered[name]}
        if not stored or None in stored.values():  # such as other leanings than the project has now
            return None
        rows = source.suggestions.filter(variable__in=names, article__withdrawn=False, size__gt=0)
        totals = F("own_voice_totals" if self.own_voice else "totals")
        scores = [
            (now, Cast(Func(totals, Value(then), function="jsonb_extract_path_text"), FloatField()))
            for then, now in stored.items()
            if now
        ]
        by_group = self._by_group(f"source {source.pk}", rows, F("size"), scores, (source.revision, stored))
        hindrance = None
        if source.saw_labels:
            hindrance = f"{source.name} has seen the project's labels"
        elif by_group[ALL].articles < _LEAST_ANSWERED * self.groups[ALL].articles:
            hindrance = f"{source.name} has not answered for every article"
        return Predictor(
            name=source.name,
            described=source.described,
            options={option for option, _ in scores},
            by_group=by_group,
            by_article={} if hindrance else self._by_article(rows, F("size"), scores),
            hindrance=hindrance,
            least_answered=_LEAST_ANSWERED,
        )

    def _by_group(
        self, whose: str, rows: QuerySet[Any], size: Any, scores: list[tuple[str, Any]], stamp: object
    ) -> dict[str, Scores]:
        def add_up() -> dict[str, Scores]:
            sums = {f"score_{number}": Sum(score) for number, (_, score) in enumerate(scores)}
            groups = rows.annotate(value=value_of(self.column, "article__")).values_list("value")
            found = {ALL: Scores()}
            for name, articles, places, *totals in groups.annotate(articles=Count("pk"), places=Sum(size), **sums):
                for group in (ALL, name) if name in self.groups else (ALL,):
                    _add(found.setdefault(group, Scores()), articles, places or 0, zip(scores, totals, strict=True))
            return found

        key = f"scores of {whose} for {self.variable.name} {self.own_voice} by {self.column}"
        return remembered(self.project, key, dict[str, Scores], add_up, stamp)

    def _by_article(self, rows: QuerySet[Any], size: Any, scores: list[tuple[str, Any]]) -> dict[int, Scores]:
        found = defaultdict[int, Scores](Scores)
        keys = [article.key for article in (*self.sample.drawn, *self.sample.certain)] if self.sample.drawn else []
        for key, places, *totals in rows.filter(article__in=keys).values_list(
            "article", size, *(own for _, own in scores)
        ):
            _add(found[key], 1, places, zip(scores, totals, strict=True))
        return dict(found)


def _add(to: Scores, articles: int, size: int, totals: Iterable[tuple[tuple[str, Any], float | None]]) -> None:
    """Options that were merged add up."""
    to.articles += articles
    to.size += size
    for (option, _), total in totals:
        to.options[option] = to.options.get(option, 0.0) + (total or 0.0)
