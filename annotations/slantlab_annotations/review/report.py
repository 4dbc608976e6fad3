"""The dashboard's figures. They take a pass over every annotation, so a worker keeps them up to date."""

import datetime
from collections import Counter, defaultdict
from itertools import accumulate
from statistics import median

from django.db.models import Max, Q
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
from slantlab_ml.document import HELD_OUT, Annotation, Document
from slantlab_ml.progress import Progress
from slantlab_ml.study.blind import compared_annotations
from slantlab_ml.study.figure import Agreement, Figure, PairAgreement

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


class Report(Struct):
    made_at: datetime.datetime
    submitted: list[tuple[datetime.date, int]]  # members' annotations so far
    pace: list[tuple[datetime.date, float]]  # median minutes an article
    agreement: list[Agreement]
    pairs: list[PairAgreement]
    anchoring: dict[str, list[Figure]]
    people: list[Person]
    doubted: list[Doubted]  # labels that the model strongly doubts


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
    from slantlab_ml.study import agreement  # SciPy, which the web process does without

    project, stamp = job.project, _stamp(job.project)
    checks = defaultdict[int, list[Annotation]](list)
    for row in project.annotations.filter(current=True, counts=False):
        checks[row.article_id] += [made for made in [row.unpacked()] if made.selected_by == Selection.GOLD]
    articles, doubted, marks = list[list[Annotation]](), list[Doubted](), defaultdict[str, list[list[bool]]](list)
    for article, document in each_document(in_use(project).filter(Q(outcome__people__gt=0) | Q(outcome__judged__gt=0))):
        progress("Reading the annotations", len(articles), 0)
        articles.append(compared_annotations(document))
        doubted = sorted([*doubted, *_doubted(article.pk, document)], key=lambda d: -abs(d.score - d.biased))[
            :_MOST_DOUBTED
        ]
        for made in checks[article.pk]:
            pairs = zip(made.independent.bias, document.known.bias, strict=True)
            marks[made.annotator].append([own == gold for own, gold in pairs if own is not None and gold is not None])
    progress("Measuring agreement", 0, 1)
    members = set(project.annotations.exclude(user=None).values_list("author", flat=True).distinct())
    work = defaultdict(list, {name: list[Annotation]() for name in marks})
    for made in (made for people in articles for made in people if made.annotator in members):
        work[made.annotator].append(made)
    report = Report(
        timezone.now(),
        *_by_day(project),
        agreement.agreements(articles),
        agreement.pair_agreements(articles),
        agreement.anchoring(articles),
        [_person(name, own, marks[name]) for name, own in sorted(work.items(), key=lambda item: -len(item[1]))],
        doubted,
    )
    remember(project, "report", stamp, report)
    return f"Reported on {len(articles):,} articles."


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
    return f"{project.revision} {project.annotations.aggregate(last=Max('id'))['last']} {analysed}"


def _by_day(project: Project) -> tuple[list[tuple[datetime.date, int]], list[tuple[datetime.date, float]]]:
    first = project.annotations.filter(revision=1, counts=True, content__adjudicated=False).exclude(user=None)
    counts, times = Counter[datetime.date](), defaultdict[datetime.date, list[float]](list)
    for day, seconds in first.order_by("id").values_list("created_at__date", "content__seconds"):
        counts[day] += 1
        times[day] += [seconds / 60] if seconds else []
    pace = [(day, round(median(minutes), 2)) for day, minutes in times.items() if minutes]
    return list(zip(counts, accumulate(counts.values()), strict=True)), pace


def _person(name: str, work: list[Annotation], checks: list[list[bool]]) -> Person:
    def share(values: list[bool]) -> float | None:
        return round(sum(values) / len(values), 4) if values else None

    times = [made.seconds for made in work if made.seconds]
    shown = [
        (label == suggested, index in untouched)
        for made in work
        if made.suggestions_shown
        for untouched in [set(made.untouched)]
        for index, (label, suggested) in enumerate(zip(made.bias, made.suggested, strict=False))
        if label is not None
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


def _doubted(key: int, document: Document) -> list[Doubted]:
    """Not of the held-out or the sample: mending only where the model objects would flatter it there."""
    if not document.prediction or document.part in HELD_OUT or document.inclusion_probability:
        return []
    pairs = enumerate(zip(document.known.bias, document.prediction.bias, strict=False))
    content = set(document.content_sentences)
    return [
        Doubted(key, index, document.quote(document.sentences[index]), label, score)
        for index, (label, score) in pairs
        if label is not None and index in content and (score < _SURELY_NOT if label else score > _SURELY_BIASED)
    ]
