from datetime import datetime
from typing import Annotated, Literal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from msgspec import Meta, Struct

from slantlab_annotations.accounts.api import Audited
from slantlab_annotations.accounts.authentication import actor, for_site_admins
from slantlab_annotations.accounts.credentials import Link, link_to, reset_link
from slantlab_annotations.accounts.models import AuditEntry
from slantlab_annotations.http import Input, Name, Page, Paging, described, paged
from slantlab_annotations.projects import people, setup
from slantlab_annotations.projects.access import ENTER, MANAGE, Access, allow, visible_projects
from slantlab_ml.codebook.variables import Codebook

RoleName = Literal["admin", "reviewer", "annotator", "reader"]


class ProjectName(Struct):
    slug: str
    name: str


class NewProject(Input):
    name: Name


class Member(Struct):
    id: int
    username: str
    role: str
    active: bool


class MemberChange(Input):
    role: RoleName | None = None
    active: bool | None = None


class NewInvitation(Input):
    role: RoleName = "annotator"
    note: Annotated[str, Meta(max_length=100)] = ""


class OpenInvitation(Struct):
    id: int
    role: str
    note: str
    expires_at: datetime


class GuidelinesText(Input):
    text: Annotated[str, Meta(min_length=1, max_length=100_000)]


class GuidelinesVersion(Struct):
    version: int
    text: str
    created_at: datetime
    codebook: Codebook


def list_projects(request: HttpRequest, query: Paging) -> Page[ProjectName]:
    """The projects that you are in."""
    return paged(request, visible_projects(actor(request)), query, lambda row: described(ProjectName, row))


@for_site_admins
def create_project(request: HttpRequest, body: NewProject) -> ProjectName:
    """Create a project."""
    return described(ProjectName, setup.create_project(body.name))


@allow(MANAGE)
def list_members(access: Access, query: Paging) -> Page[Member]:
    """The project's members."""
    return paged(
        access.request, access.project.memberships.select_related("user"), query, lambda m: described(Member, m)
    )


@allow(MANAGE)
def change_member(access: Access, key: int, body: MemberChange) -> Member:
    """Change someone else's role, or deactivate them, which keeps their work."""
    member = get_object_or_404(access.project.memberships.exclude(user=access.user), pk=key)
    member.role, member.active = body.role or member.role, member.active if body.active is None else body.active
    member.save()
    return described(Member, member)


@allow(MANAGE)
def reset_member(access: Access, key: int) -> Link:
    """A link with which the member chooses a new password."""
    user = get_object_or_404(access.project.memberships, pk=key).user
    people.check_may_reset(access.user, user)
    return reset_link(access.request, user)


@allow(MANAGE)
def list_invitations(access: Access, query: Paging) -> Page[OpenInvitation]:
    """The invitations that nobody has used."""
    return paged(access.request, access.project.invitations.all(), query, lambda row: described(OpenInvitation, row))


@allow(MANAGE)
def invite(access: Access, body: NewInvitation) -> Link:
    """A link that lets one person in, within a week."""
    return link_to(access.request, "join", people.invite(access.project, body.role, body.note))


@allow(MANAGE)
def revoke_invitation(access: Access, key: int) -> None:
    """Take an invitation back."""
    get_object_or_404(access.project.invitations, pk=key).delete()


@allow(ENTER)
def list_guidelines(access: Access, query: Paging) -> Page[GuidelinesVersion]:
    """Every version of the guidelines, newest first."""
    return paged(
        access.request, access.project.guidelines.all(), query, lambda g: described(GuidelinesVersion, g), "-id"
    )


@allow(MANAGE)
def revise_guidelines(access: Access, body: GuidelinesText) -> GuidelinesVersion:
    """Make the next version of the guidelines, in Markdown."""
    return described(GuidelinesVersion, setup.revise_guidelines(access.project, body.text))


@allow(MANAGE)
def audit_log(access: Access, query: Paging) -> Page[Audited]:
    """What the project's admins and reviewers did, newest first."""
    entries = AuditEntry.objects.filter(project=access.project.slug, created_at__gte=access.project.created_at)
    return paged(access.request, entries, query, lambda row: described(Audited, row), "-id")
