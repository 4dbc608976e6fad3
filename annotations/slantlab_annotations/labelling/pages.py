import msgspec
from django import forms
from django.contrib import messages
from django.contrib.postgres.forms import SimpleArrayField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from slantlab_annotations.http import refusal_shown
from slantlab_annotations.labelling.leanings import configure
from slantlab_annotations.labelling.queue import next_assignment
from slantlab_annotations.labelling.work import own_assignment, work_of
from slantlab_annotations.projects.access import ANNOTATE, MANAGE, access_project
from slantlab_ml.relations import FAMILIES, inverse


class SettingsForm(forms.Form):
    leaning_labels = SimpleArrayField(
        forms.CharField(), help_text="With commas between, such as: mainstream, hyperpartisan"
    )
    show_outlet = forms.BooleanField(required=False, label="Show annotators the outlet")


def settings(request: HttpRequest, slug: str) -> HttpResponse:
    access = access_project(request, slug, MANAGE)
    form = SettingsForm(request.POST or None, initial=vars(access.project))
    if form.is_valid():
        with refusal_shown(request):
            configure(access.project, **form.cleaned_data)
            messages.success(request, "The settings are saved.")
            return redirect("project", slug)
    return render(request, "labelling/settings.html", {"access": access, "form": form})


@never_cache
def annotate(request: HttpRequest, slug: str) -> HttpResponse:
    access = access_project(request, slug, ANNOTATE)
    if assignment := next_assignment(access.project, access.user):
        return redirect("workbench", slug, assignment.pk)
    return render(request, "labelling/finished.html", {"access": access})


@never_cache
def workbench(request: HttpRequest, slug: str, key: int) -> HttpResponse:
    access = access_project(request, slug, ANNOTATE)
    assignment = own_assignment(access, key)
    types = {kind: {"family": family, "inverse": inverse(kind)} for family in FAMILIES for kind in FAMILIES[family]}
    data = {"work": msgspec.to_builtins(work_of(assignment)), "types": types}
    return render(request, "labelling/workbench.html", {"access": access, "assignment": assignment, "data": data})
