"""Analyses articles with the serving version, each once however many workers share them."""

import logging
import time
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING

from django.db import DatabaseError, transaction
from django.db.models import Exists, OuterRef, QuerySet
from msgspec.structs import replace

from slantlab_annotations.accounts.models import User
from slantlab_annotations.articles.columns import article_count, in_use
from slantlab_annotations.articles.models import Article
from slantlab_annotations.jobs.locks import Lock, held
from slantlab_annotations.jobs.models import QUEUES, Job, Kind
from slantlab_annotations.jobs.queue import request_job
from slantlab_annotations.jobs.workers import live_workers
from slantlab_annotations.predictions.models import Attempt, Prediction
from slantlab_annotations.predictions.packing import pack
from slantlab_annotations.projects.models import Project
from slantlab_annotations.projects.summaries import recall, remember
from slantlab_annotations.versions.models import ModelVersion
from slantlab_annotations.versions.store import load_serving, serving_version
from slantlab_ml import document
from slantlab_ml.codebook.fields import Probabilities, probabilities_of
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.progress import Progress
from slantlab_ml.quotations import quoted_sentences

if TYPE_CHECKING:
    from slantlab_ml.generic.bundle import BaseBundle

logger = logging.getLogger(__name__)

ANALYSED_UNASKED = 1000  # a project of up to this many articles is analysed whole
SECONDS_A_TURN = 10  # after which other projects get theirs, and a promotion is noticed
ARTICLES_A_TURN = 1000
MOST_TRIES = 2
_USUAL_SECONDS = 0.3  # an article, until this project has been timed


@transaction.atomic
def analyse_everything(project: Project, user: User | None = None) -> Job:
    """A job for each worker that could take one. They share the articles out as they go."""
    serving_version(project).attempts.exclude(failure="").delete()  # the cause may have been the machine's
    first, *_ = (request_job(project, Kind.ANALYSIS, user, lane) for lane in range(_lanes()))
    return first


def seconds_for(project: Project, articles: int) -> int:
    return round(articles * (recall(project, "seconds an article", float)[0] or _USUAL_SECONDS) / _lanes())


def analyse(job: Job, progress: Progress) -> str | None:
    version, bundle = load_serving(job.project)
    total, waiting = article_count(job.project), unanalysed(version, in_use(job.project))
    analysed, started, made = min(total, version.predictions.count()), time.monotonic(), 0
    progress("Analysing articles", analysed, total)
    keys = list(waiting.order_by("id").values_list("id", flat=True)[:ARTICLES_A_TURN])
    for key in keys:
        made += analyse_article(key, version, bundle)
        progress("Analysing articles", min(analysed + made, total), total)
        if time.monotonic() - started > SECONDS_A_TURN:
            remember(job.project, "seconds an article", "", (time.monotonic() - started) / max(made, 1))
            return None
    if keys and waiting.exists():
        time.sleep(0 if made else 1)  # another worker has the last ones
        return None
    failed = version.attempts.exclude(failure="").count()
    return f"Analysed {total - failed:,} of {total:,} articles with the model ({version})."


def unanalysed(version: ModelVersion, articles: QuerySet[Article]) -> QuerySet[Article]:
    """Less those that it has failed on. Articles wait until their page furniture is known."""
    return articles.exclude(group=None).filter(
        ~Exists(version.predictions.filter(article=OuterRef("pk"))),
        ~Exists(version.attempts.filter(article=OuterRef("pk")).exclude(failure="")),
    )


def analyse_article(key: int, version: ModelVersion, bundle: "BaseBundle") -> bool:
    """False if it is done already, in another worker's hands, or fails."""
    with held(Lock.ANALYSIS, key, wait=False) as ours:
        article = unanalysed(version, Article.objects.filter(pk=key)).first() if ours else None
        return bool(
            article
            and attempted(article, version, lambda: store(article, version, bundle.analyze(article.document()), bundle))
        )


def attempted(article: Article, version: ModelVersion, work: Callable[[], object]) -> bool:
    """An article that raises an error, or that workers keep dying on, is recorded and holds up nothing."""
    attempt, _ = Attempt.objects.get_or_create(article=article, version=version)
    attempt.tries += 1
    attempt.failure = f"A worker died on this article {MOST_TRIES} times." if attempt.tries > MOST_TRIES else ""
    attempt.save()
    if attempt.failure:
        return False
    try:
        work()
    except (OSError, DatabaseError):
        Attempt.objects.filter(pk=attempt.pk).delete()
        raise  # the machine's fault, and the job's to wait out
    except Exception:
        logger.exception("Could not analyse article %s", article.pk)
        Attempt.objects.filter(pk=attempt.pk).update(failure=traceback.format_exc())
        return False
    attempt.delete()
    return True


@transaction.atomic
def store(
    article: Article, version: ModelVersion, made: document.Prediction, bundle: "BaseBundle | None" = None
) -> None:
    """Nothing is stored if the article's sentences have changed meanwhile."""
    unchanged = Article.objects.filter(
        pk=article.pk, sentence_offsets=article.sentence_offsets, not_content=article.not_content
    )
    if not unchanged.select_for_update(no_key=True).values("pk"):
        return
    read = article.document()
    variables = Codebook(variables=[card.variable for card in version.own_cards]).everything
    probabilities = {variable.name: probabilities_of(variable, made) for variable in variables}
    Prediction(
        article=article,
        project_id=article.project_id,
        version=version,
        packed=pack(replace(made, model=str(version))),
        flagged=sum(made.flags) if made.bias else None,
        rate=sum(made.bias) / article.size if made.bias else None,
        totals=_totals(version, probabilities, read),
        silent=[name for name, own in probabilities.items() if not own],
        learnt=bundle.trained_on(read) if bundle else [],
    ).save()


def _totals(version: ModelVersion, probabilities: dict[str, Probabilities], read: document.Document) -> list[float]:
    quoted = quoted_sentences(read)
    return [
        sum(
            own.get(output.option, 0.0)
            for place, own in probabilities[output.variable].items()
            if not (output.own_voice and place is not None and quoted[place])
        )
        for output in version.outputs
    ]


def _lanes() -> int:
    return max(1, live_workers().filter(queues__contains=[QUEUES[Kind.ANALYSIS]]).count())
