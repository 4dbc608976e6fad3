"""Keeps a bounded pool of analysed articles just ahead of the annotators, in the order of the project's strategy."""

import time
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from slantlab_annotations.articles.columns import article_count, in_use
from slantlab_annotations.articles.models import Article, Stage
from slantlab_annotations.jobs.locks import Lock, held
from slantlab_annotations.jobs.models import Job, Kind
from slantlab_annotations.jobs.queue import request_job
from slantlab_annotations.labelling.models import Candidate, Selection
from slantlab_annotations.predictions import analysis
from slantlab_annotations.predictions.packing import unpack
from slantlab_annotations.projects.models import Project
from slantlab_annotations.suggestions.storing import suggestions_on
from slantlab_annotations.versions.models import ModelVersion
from slantlab_annotations.versions.store import load_serving, serving_version
from slantlab_ml.codebook.answers import prediction_as_named_now
from slantlab_ml.progress import Progress
from slantlab_ml.suggesters import answers

if TYPE_CHECKING:
    from slantlab_ml.generic.bundle import BaseBundle

SMALLEST, LARGEST = 200, 2000
_NEW_FOR_EACH_TAKEN = 4  # or the pool would soon hold only what was passed over
_RANKED = 200
_SECONDS_A_TURN = 2  # an explanation waits no longer than this


def request_selection(project: Project) -> None:
    request_job(project, Kind.SELECTION)


def catch_up(project: Project) -> None:
    """After new articles, a new version or new settings."""
    serving_version(project)
    request_selection(project)
    if article_count(project) <= analysis.ANALYSED_UNASKED:
        analysis.analyse_everything(project)


def follow_suggestions(project: Project) -> None:
    """After a source has answered, or has gone."""
    if project.settings.strategy == Selection.MACHINES.value:
        project.candidates.all().delete()
        request_selection(project)


def select(job: Job, progress: Progress) -> str | None:
    project = job.project
    version, bundle = load_serving(project)
    deadline, waiting = time.monotonic() + _SECONDS_A_TURN, _waiting(project, version)
    assisted = project.tickets.filter(done=False, blind=False).values("article")
    keys = [*analysis.unanalysed(version, Article.objects.filter(pk__in=assisted)).values_list("pk", flat=True)]
    for done, key in enumerate([*keys, *waiting]):
        progress("Analysing the next articles", done, len(keys) + len(waiting))
        if done < len(keys):
            analysis.analyse_article(key, version, bundle)
        else:
            with held(Lock.ANALYSIS, key):
                article = Article.objects.get(pk=key)
                analysis.attempted(article, version, partial(_add, article, version, bundle, project))
        if time.monotonic() > deadline:
            _rank(project, version)
            return None
    return f"Put {_rank(project, version)} articles in order."


def _eligible(project: Project) -> QuerySet[Article]:
    fresh = in_use(project).filter(stage=Stage.FRESH, part="train")
    return fresh if fresh.exists() else in_use(project).filter(stage=Stage.CAME_LABELLED, part="train")


def _waiting(project: Project, version: ModelVersion) -> list[int]:
    """The articles that the pool lacks. A promotion starts it afresh."""
    if project.settings.goal == "measure":
        return []
    pool = version.candidates.all()
    size = min(SMALLEST + _NEW_FOR_EACH_TAKEN * version.assignments.filter(blind=False).count(), LARGEST)
    failed = version.attempts.filter(article=OuterRef("pk")).exclude(failure="")
    others = _eligible(project).filter(~Exists(pool.filter(pk=OuterRef("pk"))), ~Exists(failed))
    return list(others.order_by("lot").values_list("pk", flat=True)[: max(0, size - pool.count())])


def _add(article: Article, version: ModelVersion, bundle: "BaseBundle", project: Project) -> None:
    from slantlab_ml.select.signals import signals_of_article  # torch, which the web process must not load

    document, codebook = article.document(), project.codebook
    if packed := version.predictions.filter(pk=article.pk).values_list("packed", flat=True).first():
        prediction = unpack(packed)
    else:
        analysis.store(article, version, prediction := bundle.analyze(document), bundle)
    prediction = prediction_as_named_now(prediction, codebook)
    signals = signals_of_article(bundle, document, prediction, codebook)
    disagreement = signals.disagreement
    if project.settings.strategy == Selection.MACHINES.value:
        outside = suggestions_on({article.pk: document}, codebook).get(article.pk, {}).values()
        disagreement = signals.sentences * answers.disagreement(
            [answers.from_prediction(prediction), *outside], document, codebook
        )
    Candidate(
        article=article,
        project_id=article.project_id,
        version=version,
        uncertainty=signals.uncertainty,
        disagreement=disagreement,
        vector=signals.vector.astype("float16").tobytes(),
    ).save()


def _rank(project: Project, version: ModelVersion) -> int:
    import numpy as np

    from slantlab_ml.select.strategies import STRATEGIES, Signals, by_machines, one_of_each

    project.candidates.filter(~Q(version=version) | ~Exists(_eligible(project).filter(pk=OuterRef("pk")))).delete()
    rows = list(
        project.candidates.values_list("pk", "article__group", "uncertainty", "disagreement", "article__size", "vector")
    )
    pool = [Signals(u, d, size, np.frombuffer(vector, "float16").astype("float32")) for *_, u, d, size, vector in rows]
    taken = project.tickets.values_list("article__group", flat=True)
    strategy = (
        by_machines if project.settings.strategy == Selection.MACHINES.value else STRATEGIES[project.settings.strategy]
    )
    order = strategy(pool, np.random.default_rng()) if pool else iter(())
    best = islice(one_of_each(order, [row[1] for row in rows], taken), _RANKED)
    ranked = [Candidate(pk=rows[index][0], rank=rank, reason=reason) for rank, (index, reason) in enumerate(best)]
    with transaction.atomic():
        project.lock()
        project.candidates.exclude(rank=None).update(rank=None)
        return Candidate.objects.bulk_update(ranked, ["rank", "reason"])
