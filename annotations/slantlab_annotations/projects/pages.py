from django.conf import settings
from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from slantlab_annotations.accounts.models import User
from slantlab_annotations.http import ConflictError, Id, Input, Paging
from slantlab_annotations.projects import api
from slantlab_annotations.projects.access import ENTER, MANAGE, Access, allow, visible_projects
from slantlab_annotations.projects.models import Role
from slantlab_annotations.projects.people import accept, find_invitation
from slantlab_annotations.projects.setup import as_html


class JoinForm(UserCreationForm[User]):
    class Meta:
        model = User
        fields = ["username"]


class WhichVersion(Input):
    version: Id | None = None


@login_not_required
@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Opening the link uses nothing up, since chat programs open links to preview them."""
    invitation, form = find_invitation(secret), JoinForm(request.POST or None)
    known = request.user if isinstance(request.user, User) else None
    # Someone who is in the project already is only trying the link, which must still work for its addressee.
    is_inside = invitation and known and visible_projects(known).filter(pk=invitation.project_id).exists()
    if invitation and not is_inside and request.method == "POST" and (known or form.is_valid()):
        try:
            accept(invitation, user := known or form.save(commit=False))
        except ConflictError:
            invitation = None
        else:
            auth.login(request, user, settings.AUTHENTICATION_BACKENDS[-1])
            return redirect("project", invitation.project.slug)
    context = {"invitation": invitation, "form": form, "is_inside": is_inside}
    return render(request, "projects/join.html", context, status=200 if invitation else 404)


@allow(MANAGE)
def people(access: Access) -> HttpResponse:
    members = access.project.memberships.select_related("user").order_by("-active", "user__username")
    return access.page(
        "projects/people.html", members=members, invitations=access.project.invitations.all(), roles=Role.values
    )


@allow(ENTER)
def guidelines(access: Access, query: WhichVersion) -> HttpResponse:
    versions = access.project.guidelines.order_by("-version")
    shown = get_object_or_404(versions, version=query.version) if query.version else versions[0]
    return access.page(
        "projects/guidelines.html", shown=shown, html=as_html(shown.text), versions=versions.defer("text")
    )


@allow(MANAGE)
def audit(access: Access, query: Paging) -> HttpResponse:
    return access.page("projects/audit.html", page=api.audit_log(access, query))
