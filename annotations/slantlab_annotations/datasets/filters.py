"""The filters of the article browser, of the API's lists and of exports."""

import datetime
import math
from typing import Annotated, Literal, get_args

from django.db.models import BooleanField, Exists, F, Func, OuterRef, Q, QuerySet, Value
from msgspec import Meta

from slantlab_annotations.articles.columns import check_column
from slantlab_annotations.articles.models import Article
from slantlab_annotations.articles.search import between, having, with_value
from slantlab_annotations.http import Input
from slantlab_annotations.labelling.models import Assignment, State, VariableOutcome
from slantlab_annotations.projects.models import Project
from slantlab_ml.codebook.kinds import SEPARATOR
from slantlab_ml.codebook.variables import BIAS, BIASED, NOT_BIASED

Text = Annotated[str, Meta(max_length=500)]
Share = Annotated[float, Meta(ge=0, le=1)]
Status = Literal["unlabelled", "in-progress", "labelled", "blind", "disputed", "adjudicated", "gold", "withdrawn"]

_FEW = 500
STATUSES = get_args(Status)
_ITS_OUTCOMES = VariableOutcome.objects.filter(article=OuterRef("pk"))
_STATUSES: dict[str, Q] = {
    "unlabelled": Q(outcome=None) | Q(outcome__only_checked=True),
    "in-progress": Q(Exists(Assignment.objects.filter(article=OuterRef("pk"), state=State.OPEN))),
    "labelled": Q(outcome__only_checked=False),
    "blind": Q(Exists(_ITS_OUTCOMES.filter(blind=True))),
    "disputed": Q(outcome__disputes__gt=0, outcome__adjudicated=False),
    "adjudicated": Q(outcome__adjudicated=True),
    "gold": Q(outcome__gold=True),
}


class Filters(Input, kw_only=True, omit_defaults=True):
    q: Text = ""  # words in the title or the text
    source: Text = ""
    since: datetime.date | None = None
    until: datetime.date | None = None
    status: Status | None = None
    label: Text = ""  # "biased", "not biased", a leaning, or "variable:option"
    confused: Text = ""  # "variable:option; option", where two people chose one each
    min_score: Share | None = None  # the model's mean over the sentences
    max_score: Share | None = None
    part: Literal["train", "dev", "test", "aside"] | None = None
    column: Text = ""  # with `value`
    value: Text = ""

    @property
    def tells_of_labels(self) -> bool:
        return (
            bool(self.label or self.confused or self.status) or self.min_score is not None or self.max_score is not None
        )

    def __str__(self) -> str:
        chosen = {name: getattr(self, name) for name in Filters.__struct_fields__}
        return ", ".join(f"{name} = {value}" for name, value in chosen.items() if value not in ("", None))

    def of(self, project: Project) -> QuerySet[Article]:
        check_column(project, self.column)
        lookups = {
            "source": self.source or None,
            "part": self.part,
            "withdrawn": self.status == "withdrawn",
        }
        articles = project.articles.filter(
            _STATUSES.get(self.status or "", Q()),
            _labelled(project, self.label) if self.label else Q(),
            _confused(project, self.confused) if self.confused else Q(),
            **{name: value for name, value in lookups.items() if value is not None},
        )
        if self.min_score is not None or self.max_score is not None:
            articles = articles.filter(_scoring(project, self.min_score, self.max_score))
        if self.since or self.until:
            articles = articles.filter(between(self.since, self.until))
        if self.column:
            articles = articles.filter(with_value(project, self.column, self.value))
        return articles.filter(having(project, self.q)) if self.q else articles


def _labelled(project: Project, label: str) -> Q:
    codebook, outcomes = project.codebook, _ITS_OUTCOMES.filter(project=project)
    if label == NOT_BIASED:
        return Q(Exists(outcomes.filter(variable=BIAS, judged__gt=0).exclude(counts__has_key=BIASED)))
    variable, option = codebook.bias if label == BIASED else codebook.leaning, label
    if label not in codebook.leaning_labels and (named := codebook.option_named(label)):
        variable, option = named
    # `has_key` would take an option such as "2" for a place in a list.
    has_option = Func(F("counts"), Value(option), function="jsonb_exists", output_field=BooleanField())
    return Q(Exists(outcomes.filter(has_option, variable=variable.name)))


def _confused(project: Project, confusion: str) -> Q:
    name, _, options = confusion.partition(":")
    pair = SEPARATOR.join(sorted(option.strip() for option in options.split(";")))
    variable = project.codebook[name].name
    return Q(Exists(_ITS_OUTCOMES.filter(project=project, variable=variable, confusions__contains=[pair])))


def _scoring(project: Project, lowest: float | None, highest: float | None) -> Q:
    """The planner overrates how many articles have an extreme score, and would read them all to find a few."""
    bounds = (lowest or 0, math.inf if highest is None else highest)
    keys = project.predictions.filter(rate__range=bounds).order_by("rate").values_list("pk", flat=True)[:_FEW]
    return Q(pk__in=list(keys)) if len(keys) < _FEW else Q(prediction__rate__range=bounds)
