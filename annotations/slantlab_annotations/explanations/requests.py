"""Asking for an explanation, and a worker's making it."""

import hashlib
from datetime import timedelta
from typing import Annotated, Literal

import msgspec
from django.db import transaction
from django.db.models.functions import Now
from msgspec import Meta

from slantlab_annotations.articles.models import Article
from slantlab_annotations.explanations.models import StoredExplanation
from slantlab_annotations.http import Id, Input
from slantlab_annotations.jobs.models import Job, Kind, Status
from slantlab_annotations.jobs.queue import open_job, publish_on_commit
from slantlab_annotations.labelling.saving import Decisions
from slantlab_annotations.projects.access import Access
from slantlab_annotations.versions.models import ModelVersion
from slantlab_annotations.versions.store import load_bundle
from slantlab_ml.checks import check_labels
from slantlab_ml.document import Labels
from slantlab_ml.errors import SlantlabError
from slantlab_ml.explain.explanation import BIAS, DEFAULT_LEVEL, FEWEST_SAMPLES, MOST_SAMPLES, SAMPLES, SCORES, Level
from slantlab_ml.manifest import NO_PAPERS_HEADS
from slantlab_ml.progress import Progress

_FAILURE_STANDS = timedelta(seconds=20)  # after which asking again tries again


class Question(Input, kw_only=True):
    level: Level | Literal["bias", "scores"] = DEFAULT_LEVEL  # the last two are of sentences, the others of the leaning
    sentence: Id | None = None  # for "bias"; the first is 0
    corrections: Decisions | None = None  # for those two, events and relations that replace the model's
    samples: Annotated[int, Meta(ge=FEWEST_SAMPLES, le=MOST_SAMPLES)] = SAMPLES
    seed: Id = 0
    html: bool = False  # also draw it


def look_up(article: Article, version: ModelVersion, question: Question) -> StoredExplanation:
    """The stored row, or a new one that is not saved yet."""
    if not version.english:
        raise SlantlabError(NO_PAPERS_HEADS)
    if (question.level == BIAS) != (question.sentence is not None):
        raise SlantlabError('A sentence goes with the level "bias", and only with that.')
    if question.sentence is not None and question.sentence not in article.document().content_sentences:
        raise SlantlabError("The article has no such sentence, or it is page furniture.")
    graph = None
    if question.level in (BIAS, SCORES) and (given := question.corrections):
        graph = Decisions(events=given.events, rejected_events=given.rejected_events, relations=given.relations)
        check_labels(graph.labels(), article.document())
    plain = msgspec.to_builtins(msgspec.structs.replace(question, corrections=graph, html=False))
    read = [plain, article.title, article.source, article.sentence_offsets, article.not_content]
    found = {
        "article": article,
        "version": version,
        "digest": hashlib.sha256(msgspec.json.encode(read)).hexdigest()[:32],
    }
    return StoredExplanation.objects.filter(**found).first() or StoredExplanation(**found, question=plain)


@transaction.atomic
def ask(access: Access, row: StoredExplanation) -> Job:
    """Asking again while it is being made only says how far it is."""
    fields = {"article": row.article, "version": row.version, "digest": row.digest}
    key = row.pk or StoredExplanation.objects.get_or_create(**fields, defaults={"question": row.question})[0].pk
    failed = access.project.jobs.filter(kind=Kind.EXPLANATION, key=key, status=Status.FAILED)
    if job := failed.filter(finished_at__gt=Now() - _FAILURE_STANDS).first():
        return job
    job, new = open_job(access.project, Kind.EXPLANATION, access.user, key)
    if new:
        publish_on_commit(job)
    return job


def explain(job: Job, progress: Progress) -> str:
    # torch, which the web process must not load
    from slantlab_ml.bundle import with_papers_heads
    from slantlab_ml.explain.bias import explain_bias, rescore
    from slantlab_ml.explain.leaning import explain_leaning

    row = StoredExplanation.objects.filter(pk=job.key, answer=None).first()
    if not row:
        return "There was nothing left to explain."
    progress("Loading the model", 0, 1)
    bundle, document, question = (
        with_papers_heads(load_bundle(row.version.folder)),
        row.article.document(),
        msgspec.convert(row.question, Question),
    )
    corrections = question.corrections.labels() if question.corrections else Labels()
    if question.sentence is not None:
        made = explain_bias(bundle, document, question.sentence, corrections, progress)
    elif question.level == SCORES:
        made = rescore(bundle, document, corrections)
    else:
        made = explain_leaning(bundle, document, question.level, question.samples, question.seed, progress)
    made.model = str(row.version)
    StoredExplanation.objects.filter(pk=row.pk).update(answer=msgspec.json.encode(made))
    return "Explained."
