import msgspec
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from slantlab_annotations.labelling.queue import next_assignment
from slantlab_annotations.labelling.work import own_assignment, work_of
from slantlab_annotations.projects.access import ANNOTATE, access_project
from slantlab_ml.relations import FAMILIES, inverse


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
