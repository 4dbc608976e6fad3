"""Who labels what next."""

import random
from datetime import timedelta

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from slantlab_annotations.accounts.models import User
from slantlab_annotations.articles.models import Article
from slantlab_annotations.labelling.models import Annotation, Assignment, Selection, State
from slantlab_annotations.predictions.models import Prediction
from slantlab_annotations.projects.models import Project

LEASE = timedelta(hours=2)


@transaction.atomic
def next_assignment(project: Project, user: User) -> Assignment | None:
    """The person's unfinished article, or else the one that the model is least sure about."""
    project.lock()  # two people who ask at once must not get the same article
    expires_at = timezone.now() + LEASE
    free = _free_articles(project, user)
    for unfinished in user.assignments.filter(article__project=project, state=State.OPEN):
        if free.filter(pk=unfinished.article_id).exists():  # its lease may have run out and gone to another
            unfinished.expires_at = expires_at
            unfinished.save(update_fields=["expires_at"])
            return unfinished
    free = free.filter(~Exists(user.assignments.filter(article=OuterRef("pk"))))
    came_labelled = Exists(Annotation.objects.filter(article=OuterRef("pk"), assignment=None))
    for pool in (free.filter(~came_labelled), free):
        if prediction := _most_uncertain(project, pool):
            article, selected_by = prediction.article_id, Selection.UNCERTAINTY
        elif count := pool.count():
            article, selected_by = (
                pool.values_list("id", flat=True)[random.randrange(count)],
                Selection.RANDOM,
            )
        else:
            continue
        return user.assignments.create(
            article_id=article,
            selected_by=selected_by,
            prediction=prediction,
            blind=prediction is None,
            expires_at=expires_at,
        )
    return None


def skip(assignment: Assignment) -> None:
    Assignment.objects.filter(pk=assignment.pk, state=State.OPEN).update(state=State.SKIPPED)


def _free_articles(project: Project, user: User) -> QuerySet[Article]:
    """Those that fewer people than the project wants, this one aside, have labelled or now hold."""
    taken = Q(state=State.SUBMITTED) | Q(state=State.OPEN, expires_at__gt=timezone.now())
    others = Assignment.objects.filter(taken, article=OuterRef("pk")).exclude(user=user)
    full = others.values("article").annotate(people=Count("id")).filter(people__gte=project.overlap)
    return project.articles.filter(~Exists(full))


def _most_uncertain(project: Project, pool: QuerySet[Article]) -> Prediction | None:
    # Just after a promotion the new version has said little, and the earlier ones stand in.
    for version in project.versions.order_by("-serving", "-number"):
        if prediction := version.predictions.filter(article__in=pool).order_by("-uncertainty").first():
            return prediction
    return None
