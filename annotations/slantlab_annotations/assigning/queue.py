"""Who labels what next."""

from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Now
from django.db.models.lookups import Exact
from django.utils import timezone

from slantlab_annotations.accounts.models import User
from slantlab_annotations.articles.models import Article
from slantlab_annotations.assigning.drawing import chance, draw_ticket
from slantlab_annotations.labelling.exposure import seen_by
from slantlab_annotations.labelling.models import (
    CHECKS,
    FINISHED,
    LEASE,
    Annotation,
    Assignment,
    Selection,
    State,
    Ticket,
)
from slantlab_annotations.predictions.models import Prediction
from slantlab_annotations.predictions.packing import pack, unpack
from slantlab_annotations.projects.models import Project
from slantlab_annotations.suggestions.models import Suggestion
from slantlab_annotations.suggestions.storing import suggestions_on
from slantlab_ml import document
from slantlab_ml.codebook.answers import prediction_as_named_now
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.suggesters.answers import laid_over

_MOST_UNFINISHED = 50  # to look through; a late question can bring back thousands
HOLDS_A_PLACE = Q(state__in=FINISHED) | Q(state=State.OPEN, expires_at__gt=Now())


@transaction.atomic
def next_assignment(project: Project, user: User) -> Assignment | None:
    """Unfinished work, then late questions, then rounds, then articles that wait for another person, then a new one."""
    project.lock()  # two people who ask at once must not take the same place
    own = project.assignments.filter(user=user)
    unfinished = own.filter(Q(state__in=[State.OPEN, State.REOPENED]) | ~Q(owed=[]), article__withdrawn=False)
    for assignment in unfinished.order_by(Exact(F("state"), State.SUBMITTED), "id")[:_MOST_UNFINISHED]:
        # With its lease run out and nothing to lose, its place may have gone to another.
        kept = assignment.draft or not assignment.ticket_id or assignment.expires_at > timezone.now()
        if kept or _with_room(project.tickets.filter(pk=assignment.ticket_id or 0)).exists():
            own.filter(pk=assignment.pk).update(expires_at=Now() + LEASE)
            return assignment
    unseen = ~Exists(Assignment.objects.filter(user=user, article=OuterRef("article")))
    theirs = Q(round=None) | Q(round__in=user.rounds.filter(project=project))
    # Outside a round, a blind place is left to someone who can still fill it.
    can_fill = Q(blind=False) | Q(round__isnull=False) | Q(~seen_by(user, "article"))
    waiting = _with_room(project.tickets.filter(theirs, unseen, can_fill, done=False, article__withdrawn=False))
    ticket = waiting.order_by(F("round").asc(nulls_last=True), "id").first()
    if not (ticket and ticket.round_id) and chance.random() < project.settings.gold_share:
        judged = Exists(Annotation.objects.filter(user=user, article=OuterRef("article")))
        awaited = Exists(
            project.tickets.filter(article=OuterRef("article"), done=False).exclude(selected_by__in=CHECKS)
        )
        gold = project.outcomes.filter(gold=True, adjudicated=True, article__withdrawn=False)
        gold = gold.filter(unseen, ~judged, ~awaited, ~seen_by(user, "article"))
        if article := gold.order_by("?").values_list("pk", flat=True).first():
            return _assign(project, user, article, None)
    while not ticket and (drawn := draw_ticket(project)):
        # A sample can meet an article that is already labelled, or that this person has had.
        ticket = None if drawn.done or own.filter(article=drawn.article_id).exists() else drawn
    return _assign(project, user, ticket.article_id, ticket) if ticket else None


def _with_room(tickets: QuerySet[Ticket]) -> QuerySet[Ticket]:
    holders = (
        Assignment.objects.filter(HOLDS_A_PLACE, ticket=OuterRef("pk")).values("ticket").annotate(people=Count("id"))
    )
    return tickets.filter(wanted__gt=Coalesce(Subquery(holders.values("people")), 0))


def _assign(project: Project, user: User, article: int, ticket: Ticket | None) -> Assignment:
    version, packed = Prediction.objects.filter(pk=article).values_list("version", "packed").first() or (None, None)
    if Suggestion.objects.filter(article=article, source__shown=True).exists():
        packed = _with_the_shown_source(packed, Article.objects.get(pk=article), project.codebook)
    return project.assignments.create(
        article_id=article,
        user=user,
        ticket=ticket,
        selected_by=ticket.selected_by if ticket else Selection.GOLD,
        blind=not ticket or ticket.blind or not (packed and _has_suggestions(packed, project.codebook)),
        version_id=version,
        prediction=packed,
        expires_at=timezone.now() + LEASE,
    )


def _with_the_shown_source(packed: bytes | memoryview | None, article: Article, codebook: Codebook) -> bytes:
    read = article.document()
    shown = prediction_as_named_now(unpack(packed), codebook) if packed else document.Prediction()
    for name, made in suggestions_on({article.pk: read}, codebook, Q(source__shown=True)).get(article.pk, {}).items():
        shown = laid_over(shown, made, name, read)
    return pack(shown)


def _has_suggestions(packed: bytes | memoryview, codebook: Codebook) -> bool:
    """Work is blind for as long as no model has anything to say on what is asked."""
    made = prediction_as_named_now(unpack(packed), codebook)
    built_in = (
        codebook.asks("bias") and made.bias,
        codebook.asks("leaning") and made.leaning,
        codebook.asks("events") and made.events,
    )
    return any(built_in) or bool(made.answers)
