"""The only way from a request to a project."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from slantlab_annotations.accounts.authentication import Operation, actor
from slantlab_annotations.accounts.models import User
from slantlab_annotations.formats.records import storable
from slantlab_annotations.projects.models import Project, Role

ENTER = frozenset(Role)
ANNOTATE = frozenset({Role.ADMIN, Role.REVIEWER, Role.ANNOTATOR})
READ_DATA = frozenset({Role.ADMIN, Role.REVIEWER, Role.READER})  # annotators never see each other's answers
REVIEW = frozenset({Role.ADMIN, Role.REVIEWER})
MANAGE = frozenset({Role.ADMIN})

ALLOWED: dict[Callable[..., Any], frozenset[Role]] = {}


@dataclass(frozen=True)
class Access:
    request: HttpRequest
    user: User
    project: Project
    role: str

    @property
    def annotates(self) -> bool:
        return self.role in ANNOTATE

    @property
    def reads_data(self) -> bool:
        return self.role in READ_DATA

    @property
    def reviews(self) -> bool:
        return self.role in REVIEW

    @property
    def manages(self) -> bool:
        return self.role in MANAGE

    def page(self, template: str, **context: object) -> HttpResponse:
        return render(self.request, template, {"access": self, "slug": self.project.slug, **context})


def allow(roles: frozenset[Role]) -> Callable[[Operation], Operation]:
    """Says who may call an operation on a project. Routing refuses to serve one that does not say."""

    def register(operation: Operation) -> Operation:
        ALLOWED[operation] = roles
        return operation

    return register


def visible_projects(user: User) -> QuerySet[Project]:
    everything = Project.objects.all()
    return everything if user.is_superuser else everything.filter(memberships__user=user, memberships__active=True)


def access_project(request: HttpRequest, slug: str, roles: frozenset[Role]) -> Access:
    """A project that one is not in answers like one that does not exist."""
    user, slug = actor(request), storable(slug)
    if user.is_superuser:
        project, role = Project.objects.filter(slug=slug).first(), Role.ADMIN.value
    else:
        member = user.memberships.filter(project__slug=slug, active=True).select_related("project").first()
        project, role = (member.project, member.role) if member else (None, "")
    if not project:
        raise Http404("There is no such project, or you are not in it.")
    if role not in roles:
        raise PermissionDenied(f"Your role in this project, {role}, does not allow this.")
    return Access(request, user, project, role)
