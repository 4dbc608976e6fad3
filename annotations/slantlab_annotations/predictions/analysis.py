"""Keeps a project's predictions up to date with its articles and its serving version."""

import logging
import time
import traceback

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from slantlab_annotations.articles.models import Article
from slantlab_annotations.jobs.models import Job, Kind
from slantlab_annotations.jobs.queue import open_job, publish_on_commit
from slantlab_annotations.predictions.models import AnalysisFailure, Prediction
from slantlab_annotations.projects.models import Project
from slantlab_annotations.versions.models import ModelVersion
from slantlab_annotations.versions.store import load_bundle, serving_version
from slantlab_ml.progress import Progress

logger = logging.getLogger(__name__)

# After a turn, other projects get theirs and a promotion is noticed.
SECONDS_A_TURN = 15
ARTICLES_A_TURN = 1000


@transaction.atomic
def request_analysis(project: Project) -> Job:
    version = serving_version(project)
    job, new = open_job(project, Kind.ANALYSIS)
    if new:
        version.failures.all().delete()  # the cause may have been the machine's rather than the article's
        publish_on_commit(job)
    else:
        Job.objects.filter(pk=job.pk).update(again=True)
    return job


def analyse(job: Job, progress: Progress) -> str | None:
    version = serving_version(job.project)
    progress("Loading the model", job.done, job.total)
    bundle = load_bundle(version.folder)
    total, waiting = job.project.articles.count(), _unanalysed(version)
    analysed = max(0, total - waiting.count())
    deadline = time.monotonic() + SECONDS_A_TURN
    for done, key in enumerate(waiting.order_by("id").values_list("id", flat=True)[:ARTICLES_A_TURN], analysed):
        progress("Analysing articles", done, total)
        article = Article.objects.get(pk=key)
        try:
            made = bundle.analyze(article.document())
        except Exception:
            logger.exception("Could not analyse article %s", key)
            AnalysisFailure.objects.create(article=article, version=version, traceback=traceback.format_exc())
        else:
            Prediction.objects.bulk_create([Prediction.of(article, version, made)], ignore_conflicts=True)
        if time.monotonic() > deadline:
            break
    if waiting.exists():
        return None
    progress("Analysing articles", total, total)
    failed = version.failures.count()
    return f"Analysed {total - failed:,} of {total:,} articles with the model ({version})."


def _unanalysed(version: ModelVersion) -> QuerySet[Article]:
    return version.project.articles.filter(
        ~Exists(version.predictions.filter(article=OuterRef("pk"))),
        ~Exists(version.failures.filter(article=OuterRef("pk"))),
    )
