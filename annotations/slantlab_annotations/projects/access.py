"""The only way from a request to a project."""

from dataclasses import dataclass

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from rest_framework.request import Request

from slantlab_annotations.accounts.authentication import actor
from slantlab_annotations.accounts.models import User
from slantlab_annotations.formats.records import storable
from slantlab_annotations.projects.models import Membership, Project, Role

ENTER = frozenset(Role)
ANNOTATE = frozenset({Role.ADMIN, Role.REVIEWER, Role.ANNOTATOR})
READ_DATA = frozenset({Role.ADMIN, Role.REVIEWER, Role.READER})  # annotators never see each other's answers
MANAGE = frozenset({Role.ADMIN})


@dataclass(frozen=True)
class Access:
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
    def manages(self) -> bool:
        return self.role in MANAGE


def visible_projects(user: User) -> QuerySet[Project]:
    return Project.objects.all() if user.is_superuser else Project.objects.filter(memberships__user=user)


def access_project(request: HttpRequest | Request, slug: str, roles: frozenset[Role]) -> Access:
    """A project that one is not in answers like one that does not exist."""
    user = actor(request)
    if not (project := visible_projects(user).filter(slug=storable(slug)).first()):
        raise Http404("There is no such project, or you are not in it.")
    role = Role.ADMIN if user.is_superuser else Membership.objects.get(project=project, user=user).role
    if role not in roles:
        raise PermissionDenied(f"Your role in this project, {role}, does not allow this.")
    return Access(user, project, role)


def require_superuser(request: HttpRequest | Request) -> None:
    if not actor(request).is_superuser:
        raise PermissionDenied("Only an admin of the whole site can create projects.")
