"""The dashboard's figures. They take a pass over every annotation, so a worker keeps them up to date."""

import datetime
from collections import Counter, defaultdict
from itertools import accumulate
from statistics import median

from django.db.models import Max, Min, Q
from django.utils import timezone
from msgspec import Struct

from slantlab_annotations.accounts.models import User
from slantlab_annotations.articles.columns import in_use
from slantlab_annotations.datasets.documents import each_document
from slantlab_annotations.jobs.models import ACTIVE, Job, Kind
from slantlab_annotations.jobs.queue import request_job
from slantlab_annotations.labelling.exposure import EVERY_ARTICLE, held_by, may_correct_blind, may_label_blind, reveal
from slantlab_annotations.labelling.models import Selection
from slantlab_annotations.projects.access import READ_DATA, Access, allow
from slantlab_annotations.projects.models import Project
from slantlab_annotations.projects.summaries import recall, remember
from slantlab_annotations.suggestions.sources import OWN_MODEL
from slantlab_ml.codebook.fields import content_answers, decided_answers, untouched_in
from slantlab_ml.codebook.kinds import NONE_OF_THESE
from slantlab_ml.codebook.variables import Codebook, Variable
from slantlab_ml.document import HELD_OUT, Annotation, Document, Suggested
from slantlab_ml.progress import Progress
from slantlab_ml.study.compared import Compared
from slantlab_ml.study.figure import Agreement, Comparison, Figure, PairAgreement
from slantlab_ml.suggesters.answers import as_named_now, by_variable, from_prediction, joined

FEWEST_CHECKS = 3  # gold articles
_SURELY_BIASED, _SURELY_NOT, _MOST_DOUBTED = 0.65, 0.05, 50


class Person(Struct):
    name: str
    articles: int
    hours: float
    median_seconds: float | None
    accepted: float | None  # the share of shown suggestions that their labels follow
    untouched: float | None
    gold_articles: int
    gold_accuracy: float | None


class Doubted(Struct):
    article: int
    sentence: int
    text: str
    biased: bool
    score: float


class Confusions(Struct):
    """For each two options, how often one person chose the first where another chose the second."""

    variable: str
    options: list[str]
    counts: list[list[int]]


class Report(Struct):
    made_at: datetime.datetime
    submitted: list[tuple[datetime.date, int]]  # members' annotations so far
    pace: list[tuple[datetime.date, float]]  # median minutes an article
    agreement: list[Agreement]
    pairs: list[PairAgreement]
    anchoring: dict[str, list[Figure]]
    people: list[Person]
    doubted: list[Doubted]  # labels that the model strongly doubts
    confusions: list[Confusions]
    comparisons: list[Comparison] = []  # of each machine with people's blind answers


class ReportState(Struct):
    report: Report | None
    up_to_date: bool  # if not, a newer one is on its way


@allow(READ_DATA)
def get_report(access: Access) -> ReportState:
    """Progress, agreement, anchoring and each person's work. Readers see pseudonyms."""
    project = access.project
    report, stamp = recall(project, "report", Report)
    if not (fresh := stamp == _stamp(project)) and not project.jobs.filter(ACTIVE, kind=Kind.REPORT).exists():
        request_job(project, Kind.REPORT)
    if report:
        report.doubted = _without_blind_work(access, report.doubted)
    if report and access.reviews:
        names = {project.pseudonym(key): name for key, name in User.objects.values_list("pk", "username")}
        for person in report.people:
            person.name = names.get(person.name, person.name)
        for pair in report.pairs:
            pair.annotators = [names.get(name, name) for name in pair.annotators]
    return ReportState(report, fresh)


def write_report(job: Job, progress: Progress) -> str:
    from slantlab_ml.study import agreement, machines  # SciPy, which the web process does without

    project, stamp = job.project, _stamp(job.project)
    codebook = project.codebook
    variables = codebook.coded
    checks = defaultdict[int, list[Annotation]](list)
    for row in project.annotations.filter(current=True, counts=False):
        checks[row.article_id] += [made for made in [row.unpacked(codebook)] if made.selected_by == Selection.GOLD]
    articles, doubted, marks = list[Compared](), list[Doubted](), defaultdict[str, list[list[bool]]](list)
    judged = []
    learnt = dict(project.predictions.filter(article__outcome__isnull=False).values_list("pk", "learnt"))
    for article, document in each_document(
        in_use(project).filter(Q(outcome__people__gt=0) | Q(outcome__labelled=True)), codebook
    ):
        progress("Reading the annotations", len(articles), 0)
        articles.append(Compared.of(document))
        judged.append(
            machines.Judged.of(document, _answers_of_machines(document, learnt.get(article.pk), codebook), codebook)
        )
        doubted = sorted([*doubted, *_doubted(article.pk, document, codebook)], key=lambda d: -abs(d.score - d.biased))[
            :_MOST_DOUBTED
        ]
        for made in checks[article.pk]:
            marks[made.annotator].append(_right_answers(made.independent, document, codebook))
    progress("Measuring agreement", 0, 1)
    members = set(project.annotations.exclude(user=None).values_list("author", flat=True).distinct())
    work = defaultdict(list, {name: list[Annotation]() for name in marks})
    for made in (made for article in articles for made in article.people if made.annotator in members):
        work[made.annotator] += [] if made.only_checks_edges else [made]
    report = Report(
        timezone.now(),
        *_by_day(project),
        agreement.agreements(articles, variables),
        agreement.pair_agreements(articles, variables),
        agreement.anchoring(articles, variables),
        [
            _person(name, own, marks[name], codebook)
            for name, own in sorted(work.items(), key=lambda item: -len(item[1]))
        ],
        doubted,
        [table for variable in variables if (table := _confusions(variable, articles))],
        machines.comparisons(list(filter(None, judged)), [OWN_MODEL, *_testable_sources(project)], codebook),
    )
    remember(project, "report", stamp, report)
    return f"Reported on {len(articles):,} articles."


def _answers_of_machines(document: Document, learnt: list[str] | None, codebook: Codebook) -> dict[str, Suggested]:
    """The project's model is not judged on what it was trained on. `learnt` is none if it has not read the article."""
    if not document.prediction or learnt is None:
        return document.suggestions or {}
    seen = {variable.name for name in learnt if (variable := codebook.find(name))}
    parts = by_variable(as_named_now(from_prediction(document.prediction), codebook))
    return (document.suggestions or {}) | {OWN_MODEL: joined(parts[name] for name in parts.keys() - seen)}


def _testable_sources(project: Project) -> list[str]:
    return list(project.sources.filter(saw_labels=False).order_by("id").values_list("name", flat=True))


def _without_blind_work(access: Access, doubted: list[Doubted]) -> list[Doubted]:
    """Each row has a score and a label, and nobody opens the Agreement page to be shown those."""
    if not doubted:
        return []
    articles = access.project.articles.filter(pk__in={row.article for row in doubted}).exclude(pk__in=held_by(access))
    keys = set(articles.filter(~may_label_blind(access), ~may_correct_blind(access)).values_list("pk", flat=True))
    if keys:
        reveal(access, articles.filter(pk__in=keys), scores=EVERY_ARTICLE)
    return [row for row in doubted if row.article in keys]


def _stamp(project: Project) -> str:
    analysed = project.jobs.filter(kind=Kind.ANALYSIS).aggregate(last=Max("finished_at"))["last"]
    annotated = project.annotations.aggregate(last=Max("id"))["last"]
    sources = list(project.sources.order_by("id").values_list("pk", "revision", "saw_labels"))
    return f"{project.revision} {annotated} {analysed} {project.guidelines_version} {sources}"


def _by_day(project: Project) -> tuple[list[tuple[datetime.date, int]], list[tuple[datetime.date, float]]]:
    own = project.annotations.filter(counts=True, content__adjudicated=False).exclude(user=None)
    submitted = own.exclude(content__contains={"selected_by": Selection.EDGE_CHECK.value})
    first = project.annotations.filter(
        pk__in=submitted.values("article", "author").annotate(first=Min("id")).values("first")
    )
    counts, times = Counter[datetime.date](), defaultdict[datetime.date, list[float]](list)
    for day, seconds in first.order_by("id").values_list("created_at__date", "content__seconds"):
        counts[day] += 1
        times[day] += [seconds / 60] if seconds else []
    pace = [(day, round(median(minutes), 2)) for day, minutes in times.items() if minutes]
    return list(zip(counts, accumulate(counts.values()), strict=True)), pace


def _confusions(variable: Variable, articles: list[Compared]) -> Confusions | None:
    counts = Counter[tuple[str, str]]()
    for article in articles:
        counts.update(article.confusions(variable))
    chosen = {option for pair in counts for option in pair}
    options = [option for option in (*variable.rules.options, NONE_OF_THESE) if option in chosen]
    table = [[counts[min(first, second), max(first, second)] for second in options] for first in options]
    return Confusions(variable.name, options, table) if options else None


def _right_answers(made: Annotation, gold: Document, codebook: Codebook) -> list[bool]:
    """Marks are right if they have the settled options, on whichever words."""
    marks = []
    for variable in codebook.coded:
        own, options_in = decided_answers(variable, made), variable.rules.options_in
        for place, settled in content_answers(variable, gold).items():
            if place in own:
                marks.append(set(options_in(own[place])) == set(options_in(settled)))
    return marks


def _person(name: str, work: list[Annotation], checks: list[list[bool]], codebook: Codebook) -> Person:
    from slantlab_ml.study.agreement import follows_suggestions  # see `write_report`

    def share(values: list[bool]) -> float | None:
        return round(sum(values) / len(values), 4) if values else None

    times = [made.seconds for made in work if made.seconds]
    shown = [
        (follows, place in untouched_in(variable, made))
        for made in work
        if made.suggestions_shown
        for variable in codebook.coded
        for place, follows in follows_suggestions(variable, made, frozenset()).items()
    ]
    return Person(
        name,
        len(work),
        round(sum(times) / 3600, 2),
        median(times) if times else None,
        share([accepted for accepted, _ in shown]),
        share([untouched for _, untouched in shown]),
        len(checks),
        share([mark for marks in checks for mark in marks]) if len(checks) >= FEWEST_CHECKS else None,
    )


def _doubted(key: int, document: Document, codebook: Codebook) -> list[Doubted]:
    """Not of the held-out or the sample: mending only where the model objects would flatter it there."""
    if (
        not codebook.asks("bias")
        or not document.prediction
        or document.part in HELD_OUT
        or document.inclusion_probability
    ):
        return []
    pairs = enumerate(zip(document.known.bias, document.prediction.bias, strict=False))
    content = set(document.content_sentences)
    return [
        Doubted(key, index, document.quote(document.sentences[index]), label, score)
        for index, (label, score) in pairs
        if label is not None and index in content and (score < _SURELY_NOT if label else score > _SURELY_BIASED)
    ]
