from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from slantlab_annotations.http import refusal_shown
from slantlab_annotations.projects.access import MANAGE, access_project
from slantlab_annotations.training import runs


@require_POST
def retrain(request: HttpRequest, slug: str) -> HttpResponse:
    access = access_project(request, slug, MANAGE)
    with refusal_shown(request):
        runs.request_training(access.project, "full" if request.POST.get("mode") == "full" else "quick", access.user)
    return redirect("project", slug)


@require_POST
def promote(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    version = get_object_or_404(access_project(request, slug, MANAGE).project.versions, number=number)
    runs.promote(version)
    messages.success(request, f"New predictions now come from {version}.")
    return redirect("project", slug)
