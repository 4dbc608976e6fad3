"""The one way to change articles' labels or sentences, which keeps everything that is derived from them true."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import F, Func, IntegerField, QuerySet
from django.db.models.functions import Coalesce, NullIf

from slantlab_annotations.articles.models import Article, Stage
from slantlab_annotations.jobs.locks import Lock, share
from slantlab_annotations.labelling.late_questions import refresh_owed
from slantlab_annotations.labelling.models import COUNTED, Annotation, Candidate, Outcome, VariableOutcome
from slantlab_annotations.labelling.outcomes import outcomes_of
from slantlab_annotations.predictions.models import Prediction
from slantlab_annotations.projects.models import Project
from slantlab_annotations.suggestions.storing import add_up_again
from slantlab_ml.codebook.variables import Codebook

_DERIVED = [field.name for field in Outcome._meta.fields if field.name not in ("article", "project", "gold")]


@contextmanager
def changing(project: Project, keys: Collection[int], *, sentences: bool = False) -> Iterator[None]:
    """Locks these articles for the block, and then refreshes what is derived from them, all in one transaction.

    Read them only inside the block. With `sentences`, it may change their boundaries, or which are page furniture.
    """
    articles = Article.objects.filter(pk__in=keys)
    with transaction.atomic():
        keep_codebook(project)
        if sentences:
            project.lock()  # first, as the queue takes it, and so that nobody is handed an article halfway
        list(articles.select_for_update(no_key=True).order_by("pk").values_list("pk"))
        yield
        if sentences:
            _refresh_sizes(articles)
            Prediction.objects.filter(pk__in=keys).delete()
            Candidate.objects.filter(pk__in=keys).delete()
            add_up_again(keys, project.codebook)
            project.articles_changed()
        _refresh_outcomes(keys, project.codebook)
        refresh_owed(project, keys)


def keep_codebook(project: Project) -> None:
    """Reads the project's codebook afresh, and keeps it from changing until the transaction ends."""
    share(Lock.CODEBOOK, project.pk)
    project.reload_settings()


def _refresh_sizes(articles: QuerySet[Article]) -> None:
    def length(column: str) -> Func:
        return Func(F(column), function="cardinality", output_field=IntegerField())

    everything = length("sentence_offsets") / 2
    articles.update(size=Coalesce(NullIf(everything - length("not_content"), 0), everything))


def _refresh_outcomes(keys: Collection[int], codebook: Codebook) -> None:
    rows = defaultdict[int, list[Annotation]](list)
    for row in Annotation.objects.filter(COUNTED, article__in=keys):
        rows[row.article_id].append(row)
    found = [outcomes_of(article, rows[article.pk], codebook) for article in Article.objects.filter(pk__in=rows)]
    outcomes = [outcome for outcome, _ in found]
    Outcome.objects.bulk_create(outcomes, update_conflicts=True, unique_fields=["article"], update_fields=_DERIVED)
    if without := [key for key in keys if key not in rows]:  # their only annotator may have been a machine
        Outcome.objects.filter(pk__in=without).delete()
    VariableOutcome.objects.filter(article__in=keys).delete()
    VariableOutcome.objects.bulk_create([own for _, by_variable in found for own in by_variable])
    # Labels can arrive in a later file than their article did.
    came_labelled = [outcome.pk for outcome in outcomes if outcome.labelled and outcome.article.stage == Stage.FRESH]
    Article.objects.filter(pk__in=came_labelled).update(stage=Stage.CAME_LABELLED)
