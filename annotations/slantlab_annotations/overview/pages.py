from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from slantlab_annotations.datasets.documents import full_document, with_everything
from slantlab_annotations.labelling.models import State
from slantlab_annotations.labelling.work import title_for_annotator
from slantlab_annotations.overview.outline import outline_of
from slantlab_annotations.overview.reading import sentences_of
from slantlab_annotations.overview.status import status_of
from slantlab_annotations.projects.access import ENTER, READ_DATA, access_project


def project(request: HttpRequest, slug: str) -> HttpResponse:
    access = access_project(request, slug, ENTER)
    own_work = access.user.assignments.filter(article__project=access.project, state=State.SUBMITTED)
    latest = own_work.select_related("article__project").order_by("-id")[:5]
    context = {
        "access": access,
        "status": status_of(access.project),
        "jobs": access.project.jobs.order_by("-id")[:5],
        "versions": access.project.versions.select_related("training_run__snapshot").order_by("-number"),
        "own_work": [(done.pk, title_for_annotator(done.article, str(done.article))) for done in latest],
    }
    return render(request, "overview/project.html", context)


def articles(request: HttpRequest, slug: str) -> HttpResponse:
    access = access_project(request, slug, READ_DATA)
    page = Paginator(with_everything(access.project.articles.order_by("id")), 50).get_page(request.GET.get("page"))
    return render(request, "overview/articles.html", {"access": access, "page": page})


def article(request: HttpRequest, slug: str, key: int) -> HttpResponse:
    access = access_project(request, slug, READ_DATA)
    row = get_object_or_404(with_everything(access.project.articles.all()), pk=key)
    document = full_document(row)
    context = {"access": access, "article": row, "document": document, "sentences": sentences_of(document)}
    return render(request, "overview/article.html", context | {"outline": outline_of(document)})
