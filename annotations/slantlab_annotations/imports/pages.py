from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from slantlab_annotations.formats.read import SUFFIXES
from slantlab_annotations.http import refusal_shown
from slantlab_annotations.imports.importing import create_demo, import_uploads
from slantlab_annotations.projects.access import MANAGE, access_project, require_superuser


def import_files(request: HttpRequest, slug: str) -> HttpResponse:
    access, report = access_project(request, slug, MANAGE), None
    if request.method == "POST":
        with refusal_shown(request):
            report = import_uploads(access.project, request.FILES.getlist("file"))
            messages.success(request, str(report))
            if not report.skipped:
                return redirect("project", slug)
    accepted = ",".join(f".{suffix.rpartition('.')[2]}" for suffix in SUFFIXES)
    return render(request, "imports/import.html", {"access": access, "report": report, "accepted": accepted})


@require_POST
def demo(request: HttpRequest) -> HttpResponse:
    require_superuser(request)
    return redirect("project", create_demo().slug)
