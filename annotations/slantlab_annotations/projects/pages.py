from django import forms
from django.contrib import messages
from django.contrib.auth.forms import UsernameField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from slantlab_annotations.accounts.authentication import actor
from slantlab_annotations.accounts.models import User
from slantlab_annotations.http import refusal_shown
from slantlab_annotations.projects.access import MANAGE, access_project, require_superuser, visible_projects
from slantlab_annotations.projects.models import Role
from slantlab_annotations.projects.setup import LONGEST_NAME, create_project, set_role


class ProjectForm(forms.Form):
    name = forms.CharField(label="Project name", max_length=LONGEST_NAME)


class MemberForm(forms.Form):
    username = UsernameField(max_length=150, validators=[User.username_validator])
    role = forms.ChoiceField(choices=Role.choices, initial=Role.ANNOTATOR)


def home(request: HttpRequest) -> HttpResponse:
    form = ProjectForm(request.POST or None)
    if form.is_valid():
        require_superuser(request)
        with refusal_shown(request):
            return redirect("import", create_project(form.cleaned_data["name"]).slug)
    projects = visible_projects(actor(request)).order_by("name")
    return render(request, "projects/home.html", {"projects": projects, "form": form})


@never_cache
def people(request: HttpRequest, slug: str) -> HttpResponse:
    access = access_project(request, slug, MANAGE)
    form, added, password = MemberForm(request.POST or None), None, None
    if form.is_valid():
        form, (added, password) = MemberForm(), set_role(access.project, **form.cleaned_data)
    members = access.project.memberships.select_related("user").order_by("user__username")
    context = {"access": access, "form": form, "members": members, "added": added, "password": password}
    return render(request, "projects/people.html", context)


@require_POST
def remove_member(request: HttpRequest, slug: str, member: int) -> HttpResponse:
    access = access_project(request, slug, MANAGE)
    membership = get_object_or_404(access.project.memberships.exclude(user=access.user), pk=member)
    membership.delete()
    messages.success(request, f"{membership.user} has left the project. Their labels stay.")
    return redirect("people", slug)
