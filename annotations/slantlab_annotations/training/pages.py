from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from slantlab_annotations.charts import line_chart
from slantlab_annotations.datasets.pages import download_or_warn
from slantlab_annotations.http import Paging
from slantlab_annotations.jobs.models import ACTIVE, Kind
from slantlab_annotations.projects.access import READ_DATA, Access, allow
from slantlab_annotations.training import api
from slantlab_annotations.training.models import TrainingRun
from slantlab_annotations.versions.store import has_newer_starter


@allow(READ_DATA)
def models(access: Access, query: Paging) -> HttpResponse:
    page = api.list_versions(access, query)
    jobs = access.project.jobs.filter(kind__in=[Kind.TRAINING, Kind.TEST, Kind.COMPARISON])
    scored = [(version.articles, version.scores[0]) for version in page.results if version.job and version.scores]
    points = sorted(
        (articles, bias.value) for articles, bias in scored if bias.value is not None and not bias.of_sameness
    )
    curve = (
        line_chart("Bias F1 on the development set", points, "Labelled articles", percent=True)
        if len(points) > 1
        else ""
    )
    return access.page(
        "training/models.html",
        page=page,
        curve=curve,
        own_variables=[variable.name for variable in access.project.codebook.learnable],
        newer_starter=has_newer_starter(access.project),
        jobs=jobs.order_by("-id")[:3],
        working=jobs.filter(ACTIVE).exists(),
    )


@allow(READ_DATA)
def training_file(access: Access, number: int) -> HttpResponse:
    run = get_object_or_404(TrainingRun, version__project=access.project, version__number=number)
    return download_or_warn(access, run.snapshot, reverse("api-training-set", args=[access.project.slug, number]))
