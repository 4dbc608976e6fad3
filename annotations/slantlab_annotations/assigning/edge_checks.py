"""Who checks which edge next."""

from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Now
from django.utils import timezone

from slantlab_annotations.accounts.models import User
from slantlab_annotations.articles.columns import in_use
from slantlab_annotations.articles.models import Article
from slantlab_annotations.jobs.models import ACTIVE, Kind
from slantlab_annotations.jobs.queue import request_job
from slantlab_annotations.labelling.checked_edges import ANSWERED, annotation_by, key_of
from slantlab_annotations.labelling.exposure import seen_by
from slantlab_annotations.labelling.models import (
    CHECKS,
    LEASE,
    Assignment,
    CheckAnswer,
    EdgeCheck,
)
from slantlab_annotations.projects.models import Project
from slantlab_ml.events.corrections import edges_by_span

_IN_STOCK = 10  # with fewer for someone, more are chosen
_MOST_PASSED_OVER = 200


@transaction.atomic
def next_check(project: Project, user: User) -> CheckAnswer | None:
    """An open one, then a round's, then the project's."""
    project.lock()  # two people who ask at once must not take the same place
    own = user.check_answers.filter(edge_check__project=project, edge_check__article__withdrawn=False)
    own.filter(Q(expires_at__lt=Now()) | Q(edge_check__done=True), answer="").delete()
    if held := own.filter(answer="").first():
        return held
    waiting = list(waiting_for(project, user).order_by(F("round").asc(nulls_last=True), "id")[:_MOST_PASSED_OVER])
    if len(waiting) < _IN_STOCK and not is_choosing(project) and unchecked(project).exists():
        request_job(project, Kind.EDGE_CHECKS)
    for check in waiting:
        made = annotation_by(project, user, check.article_id)
        is_known = made and (key_of(check) in edges_by_span(made) or set(key_of(check)[:2]) & set(made.rejected_events))
        # Whoever has decided it in the workbench is not asked again.
        given = check.answers.create(user=user, answer="unsure" if is_known else "", expires_at=timezone.now() + LEASE)
        if not is_known:
            return given
    return None


def waiting_for(project: Project, user: User) -> QuerySet[EdgeCheck]:
    holders = CheckAnswer.objects.filter(ANSWERED | Q(answer="", expires_at__gt=Now()), edge_check=OuterRef("pk"))
    taken = Coalesce(Subquery(holders.values("edge_check").annotate(people=Count("id")).values("people")), 0)
    had_it = Exists(user.check_answers.filter(edge_check=OuterRef("pk")))
    theirs = Q(round=None) | Q(round__in=user.rounds.filter(project=project))
    assignments = Assignment.objects.filter(user=user, article=OuterRef("article"))
    # Only a blind answer scores the extractor, and practice or a gold check stands in place of their annotation.
    is_blind = Q(weight=None) | Q(~seen_by(user, "article")) & Q(~Exists(assignments.filter(blind=False)))
    counts = ~Exists(assignments.filter(selected_by__in=CHECKS))
    return project.edge_checks.filter(
        theirs, ~had_it, is_blind, counts, done=False, article__withdrawn=False, wanted__gt=taken
    )


def is_choosing(project: Project) -> bool:
    return project.jobs.filter(ACTIVE, kind=Kind.EDGE_CHECKS).exists()


def has_round_of_checks(project: Project, user: User) -> bool:
    held = user.check_answers.filter(answer="", edge_check__project=project, edge_check__done=False)
    return held.exclude(edge_check__round=None).exists() or waiting_for(project, user).exclude(round=None).exists()


def unchecked(project: Project) -> QuerySet[Article]:
    return in_use(project).filter(part__in=["train", "dev", "test"], checked=None)
