"""Named batches of articles for chosen people."""

from datetime import datetime
from typing import Annotated, Literal

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.shortcuts import get_object_or_404
from msgspec import Meta, Struct

from slantlab_annotations.accounts.models import User
from slantlab_annotations.articles.columns import in_use
from slantlab_annotations.articles.models import Stage
from slantlab_annotations.assigning.drawing import issue_ticket
from slantlab_annotations.assigning.pool import request_selection
from slantlab_annotations.http import ConflictError, Input, Name, Page, Paging, paged
from slantlab_annotations.jobs.models import Kind
from slantlab_annotations.jobs.queue import request_job
from slantlab_annotations.labelling.models import (
    CHECKS,
    FINISHED,
    Assignment,
    Exposure,
    Round,
    Selection,
    State,
    Ticket,
)
from slantlab_annotations.projects.access import ANNOTATE, MANAGE, Access, allow
from slantlab_annotations.projects.models import Project
from slantlab_ml.errors import SlantlabError


class NewRound(Input):
    name: Name
    members: list[str] = []  # usernames
    kind: Literal["pilot", "batch", "practice", "edges"] = "pilot"
    articles: Annotated[int, Meta(ge=1, le=1000)] = 10  # or edge checks
    blind: bool = True  # otherwise each article is blind by the project's share


class RoundState(Struct):
    id: int
    name: str
    kind: str
    members: list[str]
    articles: int
    done: int  # labelled by as many people as were wanted
    closed: bool
    created_at: datetime


def annotators_of(project: Project) -> QuerySet[User]:
    members = project.memberships.filter(active=True, role__in=ANNOTATE).values("user")
    return User.objects.filter(Q(pk__in=members) | Q(is_superuser=True), is_active=True).order_by("username")


@allow(MANAGE)
def list_rounds(access: Access, query: Paging) -> Page[RoundState]:
    """The project's rounds, newest first."""
    return paged(access.request, _counted(access.project), query, _state, "-id")


@allow(MANAGE)
@transaction.atomic
def create_round(access: Access, body: NewRound) -> RoundState:
    """Give some people a batch, which comes before their other work. Its articles are drawn at random."""
    project, members = access.project, list(annotators_of(access.project).filter(username__in=body.members))
    project.lock()
    if not members or len(members) < len(set(body.members)):
        raise SlantlabError("Choose one or more of the people who can annotate in this project.")
    if project.rounds.filter(name=body.name).exists():
        raise ConflictError(f"There is already a round called {body.name!r}.")
    if body.kind == "edges":
        return _round_of_edge_checks(project, body, members)
    if practice := body.kind == "practice":
        settled = Q(outcome__adjudicated=True) | Q(outcome__imported=True)
        had = Assignment.objects.filter(article=OuterRef("pk"), user__in=members)
        suitable, kind = (
            in_use(project).filter(settled, ~Exists(had)),
            "adjudicated or imported labels and are new to them",
        )
    else:
        suitable, kind = (
            in_use(project).filter(part="train").exclude(stage=Stage.DRAWN),
            "no annotator yet and are not held out",
        )
    seen = Exists(Exposure.objects.filter(article=OuterRef("pk"), user__in=members))  # these come last
    articles = list(suitable.order_by(seen, "stage", "lot").values_list("pk", flat=True)[: body.articles])
    if len(articles) < body.articles:
        raise SlantlabError(f"Only {len(articles):,} articles have {kind}.")
    made = project.rounds.create(name=body.name, kind=body.kind, size=len(articles))
    made.members.set(members)
    for article in articles:
        selected_by, blind = Selection.PRACTICE if practice else Selection.ROUND, body.blind or practice or None
        ticket = issue_ticket(project, article, selected_by, blind=blind, round=made)
        ticket.wanted = min(ticket.wanted, len(members)) if body.kind == "batch" else len(members)
        ticket.save(update_fields=["wanted"])
    request_selection(project)
    return _state(_counted(project).get(pk=made.pk))


def _round_of_edge_checks(project: Project, body: NewRound, members: list[User]) -> RoundState:
    if not project.codebook.asks("events"):
        raise SlantlabError("This project does not review the event graph. Switch that on in the codebook first.")
    made = project.rounds.create(name=body.name, kind=body.kind, size=body.articles)
    made.members.set(members)
    request_job(project, Kind.EDGE_CHECKS, key=made.pk)
    return _state(_counted(project).get(pk=made.pk))


@allow(MANAGE)
@transaction.atomic
def close_round(access: Access, key: int) -> None:
    """End a round early. Its work stays, and the articles that nobody took up go back to the queue."""
    access.project.lock()
    tickets = get_object_or_404(access.project.rounds, pk=key).tickets
    access.project.rounds.filter(pk=key).update(closed=True)
    access.project.edge_checks.filter(round=key, done=False).update(round=None)
    begun = Assignment.objects.filter(ticket=OuterRef("pk")).exclude(state=State.SKIPPED)
    unbegun = tickets.filter(~Exists(begun))
    articles = access.project.articles.filter(pk__in=list(unbegun.values_list("article", flat=True)))
    unbegun.delete()
    tickets.update(done=True)
    articles.filter(tickets=None).update(stage=Stage.FRESH)
    articles.filter(tickets=None, outcome__labelled=True).update(stage=Stage.CAME_LABELLED)


def still_due(project: Project) -> QuerySet[Ticket]:
    """The tickets that someone has yet to label: a member of their round or, outside one, anyone who labels here."""
    dealt_with = Assignment.objects.filter(
        user=OuterRef("pk"), article=OuterRef(OuterRef("article")), state__in=[*FINISHED, State.SKIPPED]
    )
    people = annotators_of(project).filter(~Exists(dealt_with))
    in_round = people.filter(rounds=OuterRef("round"))
    at_work = people.filter(Exists(project.assignments.filter(user=OuterRef("pk"))))
    due = Q(Exists(in_round)) | Q(Exists(at_work), round=None)
    return project.tickets.filter(due, done=False).exclude(selected_by__in=CHECKS)


def _counted(project: Project) -> QuerySet[Round]:
    finished = Assignment.objects.filter(ticket=OuterRef("pk"), state__in=FINISHED).values("ticket")
    labelled = Ticket.objects.filter(wanted__lte=Subquery(finished.annotate(people=Count("id")).values("people")))
    done = labelled.filter(round=OuterRef("pk")).values("round").annotate(articles=Count("id")).values("articles")
    checks = project.edge_checks.filter(round=OuterRef("pk"), done=True).values("round").annotate(count=Count("id"))
    return project.rounds.annotate(done=Coalesce(Subquery(done), Subquery(checks.values("count")), 0)).prefetch_related(
        "members"
    )


def _state(row: Round) -> RoundState:
    names = sorted(member.username for member in row.members.all())
    return RoundState(row.pk, row.name, row.kind, names, row.size, vars(row)["done"], row.closed, row.created_at)
