"""Takes an import back: its articles, its labels and its machines' answers."""

from collections.abc import Iterable

import msgspec
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from msgspec import Struct
from msgspec.structs import replace

from slantlab_annotations.accounts.models import User
from slantlab_annotations.articles.models import Article, Stage, spans_of
from slantlab_annotations.http import ConflictError
from slantlab_annotations.imports.importing import Report
from slantlab_annotations.imports.models import Import
from slantlab_annotations.indexing.jobs import request_grouping
from slantlab_annotations.jobs import runner
from slantlab_annotations.jobs.locks import Lock, hold
from slantlab_annotations.jobs.models import Job, Kind
from slantlab_annotations.jobs.queue import open_job
from slantlab_annotations.labelling.changes import changing, keep_codebook
from slantlab_annotations.labelling.leanings import restore_labels
from slantlab_annotations.labelling.models import Annotation, Assignment, CheckAnswer, Comment
from slantlab_annotations.labelling.revisions import revise
from slantlab_annotations.projects.models import Project
from slantlab_annotations.suggestions.models import SourceKind, Suggestion
from slantlab_ml.progress import Progress
from slantlab_ml.study.resegmenting import carried_over

_AT_ONCE = 500


class Effects(Struct):
    articles: int  # that it brought, and that are still here
    worked_on: int  # of those: someone has been given them, or they have labels or comments from elsewhere
    annotations: int
    suggestions: int  # the articles that a machine answered for in it
    obstacle: str | None  # why it cannot be taken back

    @property
    def is_empty(self) -> bool:
        return not (self.articles or self.annotations or self.suggestions)


def effects_of(record: Import) -> Effects:
    return Effects(
        articles=_articles(record).count(),
        worked_on=_articles(record).filter(_has_work(record)).count(),
        annotations=_annotations(record).filter(current=True).count(),
        suggestions=_suggestions(record).values("article").distinct().count(),
        obstacle=_obstacle(record),
    )


@transaction.atomic
def open_undoing(record: Import, user: User | None, *, with_work: bool) -> Job:
    if obstacle := _obstacle(record):
        raise ConflictError(obstacle)
    job, is_new = open_job(record.project, Kind.UNDOING, user, record.pk, with_work=with_work)
    if not is_new:
        raise ConflictError("It is being taken back already.")
    return job


def undo(job: Job, progress: Progress) -> str:
    """A few articles at a time, so that annotators go on. If it is stopped, another try takes the rest."""
    project = job.project
    record = project.imports.get(pk=job.key)
    touched = {
        *_articles(record).values_list("pk", flat=True),
        *_annotations(record).values_list("article", flat=True),
        *_suggestions(record).values_list("article", flat=True),
    }
    keys, articles, annotations = sorted(touched), 0, 0
    for start in range(0, len(keys), _AT_ONCE):
        progress("Taking the import back", start, len(keys))
        with transaction.atomic():
            _lock(project)
            if obstacle := _obstacle(record):
                raise ConflictError(obstacle)
            with changing(project, batch := keys[start : start + _AT_ONCE]):
                doomed = _articles(record).filter(pk__in=batch)
                doomed = doomed if job.options["with_work"] else doomed.exclude(_has_work(record))
                doomed_keys = list(doomed.values_list("pk", flat=True))
                annotations += _remove_labels(record, batch)
                _suggestions(record).filter(article__in=batch).delete()
                Article.objects.filter(pk__in=doomed_keys).only("pk").delete()
                articles += len(doomed_keys)
            without_labels = Article.objects.filter(pk__in=batch, stage=Stage.CAME_LABELLED)
            without_labels.exclude(outcome__labelled=True).update(stage=Stage.FRESH)
            project.sources.update(revision=F("revision") + 1)
            request_grouping(project)
            runner.hold_turn(job)
    return _finish(record, articles, annotations)


def _lock(project: Project) -> None:
    """In the order that an import takes them."""
    hold(Lock.ARTICLES, project.pk)
    keep_codebook(project)
    project.lock()


@transaction.atomic
def _finish(record: Import, articles: int, annotations: int) -> str:
    project = record.project
    _lock(project)
    parts = [f"Articles removed: {articles:,}. Annotations removed: {annotations:,}."]
    if kept := _articles(record).count():
        parts.append(f"Articles kept, since people have worked on them: {kept:,}.")
    if record.leaning_labels_before and restore_labels(project, record.leaning_labels_before):
        parts.append(f"The leaning labels are {', '.join(record.leaning_labels_before)} again.")
        record.leaning_labels_before = None
    elif record.leaning_labels_before:
        parts.append("The leaning labels stay, since other articles are labelled with them.")
    machines = project.sources.filter(name__in=msgspec.convert(record.report, Report).suggestions)
    machines.filter(kind__in=(SourceKind.FILE, SourceKind.ANNOTATOR), suggestions=None).delete()
    project.candidates.all().delete()
    request_grouping(project)
    record.undone, record.checked = " ".join(parts), True
    record.save(update_fields=["undone", "checked", "leaning_labels_before"])
    return record.undone


def _remove_labels(record: Import, keys: list[int]) -> int:
    """What an annotator had said in an earlier file holds again."""
    rows = _annotations(record).filter(article__in=keys)
    removed = {
        (key, author): counts
        for key, author, counts in rows.filter(current=True).values_list("article", "author", "counts")
    }
    rows.delete()
    earlier = Annotation.objects.filter(article__in={key for key, _ in removed}, user=None, current=False)
    latest = {(row.article_id, row.author): row for row in earlier.select_related("article").order_by("revision")}
    _restore(record.project, ((row, removed[pair]) for pair, row in latest.items() if pair in removed))
    return len(removed)


def _restore(project: Project, rows: Iterable[tuple[Annotation, bool]]) -> None:
    for row, counts in rows:
        Annotation.objects.filter(pk=row.pk).update(current=True, counts=counts)
        if row.sentence_offsets not in (None, row.article.sentence_offsets):  # its sentences were changed since
            now = row.article.document()
            then = replace(now, sentences=spans_of(row.sentence_offsets or []), not_content=[])
            moved = carried_over(
                row.unpacked(project.codebook), then, now.sentences, project.codebook, asked_again=False
            )
            revise([(row.article, moved)], None, project.codebook, counts=counts, carried_over=True)


def _obstacle(record: Import) -> str | None:
    if record.report is None:
        return "Nothing of it has been imported."
    report = msgspec.convert(record.report, Report)
    if not record.is_traced and (report.annotations or report.suggestions):
        return "It was made by an earlier release, which did not record which labels came with it."
    revised = _annotations(record).filter(article=OuterRef("article"), author=OuterRef("author"), pk__lt=OuterRef("pk"))
    later = record.project.annotations.filter(Exists(revised), batch__isnull=False).exclude(batch=record.pk)
    if key := later.order_by("-pk").values_list("batch", flat=True).first():
        return (
            f"A later import ({record.project.imports.get(pk=key)}) changed some of its labels. Take that back first."
        )
    return None


def _has_work(record: Import) -> Q:
    of_it = {"article": OuterRef("pk")}
    return Q(
        Exists(Assignment.objects.filter(**of_it))
        | Exists(Annotation.objects.filter(**of_it).exclude(batch=record.pk))
        | Exists(Comment.objects.filter(**of_it))
        | Exists(CheckAnswer.objects.filter(edge_check__article=OuterRef("pk")))
    )


def _articles(record: Import) -> QuerySet[Article]:
    return record.project.articles.filter(batch=record.pk)


def _annotations(record: Import) -> QuerySet[Annotation]:
    return Annotation.objects.filter(batch=record.pk)


def _suggestions(record: Import) -> QuerySet[Suggestion]:
    return Suggestion.objects.filter(source__project=record.project_id, batch=record.pk)
