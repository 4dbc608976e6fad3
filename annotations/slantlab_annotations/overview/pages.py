from itertools import groupby

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from msgspec import inspect

from slantlab_annotations.accounts import api as accounts
from slantlab_annotations.accounts.authentication import actor, for_site_admins
from slantlab_annotations.accounts.models import User
from slantlab_annotations.articles.columns import article_count, columns_of, sizes_by
from slantlab_annotations.datasets import api as datasets
from slantlab_annotations.datasets.documents import documents_of
from slantlab_annotations.datasets.filters import STATUSES
from slantlab_annotations.http import Paging
from slantlab_annotations.jobs.models import ACTIVE, BEHIND_THE_SCENES, Kind
from slantlab_annotations.jobs.workers import unserved_queues
from slantlab_annotations.labelling import api as labelling
from slantlab_annotations.labelling.comments import visible_threads
from slantlab_annotations.labelling.models import FINISHED
from slantlab_annotations.labelling.visibility import open_article
from slantlab_annotations.overview import status
from slantlab_annotations.overview.reading import sentences_of
from slantlab_annotations.predictions.outline import outline
from slantlab_annotations.projects.access import ENTER, MANAGE, READ_DATA, Access, allow, visible_projects
from slantlab_annotations.projects.settings import Settings
from slantlab_annotations.review.adjudication import waiting


def home(request: HttpRequest) -> HttpResponse:
    user = actor(request)
    roles = dict(user.memberships.values_list("project", "role"))
    projects = [
        {
            "project": project,
            "role": "admin" if user.is_superuser else roles[project.pk],
            "articles": article_count(project),
            "labelled": status.labelled_count(project),
            "own": project.assignments.filter(user=user, state__in=FINISHED).count(),
        }
        for project in visible_projects(user).order_by("name")
    ]
    return render(request, "overview/home.html", {"projects": projects})


@for_site_admins
def site(request: HttpRequest, query: Paging) -> HttpResponse:
    context = {"status": status.site_status(request), "accounts": User.objects.order_by("username")}
    return render(request, "overview/site.html", context | {"page": accounts.site_audit_log(request, query)})


@allow(ENTER)
def project(access: Access) -> HttpResponse:
    jobs, threads = (
        access.project.jobs.exclude(kind__in=BEHIND_THE_SCENES),
        visible_threads(access).filter(closed=False),
    )
    return access.page(
        "overview/project.html",
        status=status.project_status(access),
        jobs=jobs.order_by("-id")[:6] if access.reads_data else [],
        analysing=jobs.filter(ACTIVE, kind__in=[Kind.ANALYSIS, Kind.GROUPING]).exists(),
        working=access.reads_data and (jobs.filter(ACTIVE).exists() or unserved_queues()),
        own_work=labelling.list_assignments(access, labelling.WhichWork(limit=5)).results if access.annotates else [],
        disputed=waiting(access).count() if access.reviews else 0,
        threads=(threads if access.reviews else threads.exclude(replies=None)).count(),
    )


@allow(MANAGE)
def settings(access: Access) -> HttpResponse:
    info, rows = inspect.type_info(Settings), []
    for field in info.fields if isinstance(info, inspect.StructType) else ():
        assert isinstance(field.type, inspect.Metadata)
        about, value = (
            {**(field.type.extra or {}), **(field.type.extra_json_schema or {})},
            getattr(access.project.settings, field.name),
        )
        rows.append(
            about
            | {"name": field.name, "value": value, "type": field.type.type, "kind": type(field.type.type).__name__}
        )
    return access.page(
        "overview/settings.html",
        sections=[(name, list(own)) for name, own in groupby(rows, lambda row: row["section"])],
    )


@allow(READ_DATA)
def articles(access: Access, query: datasets.Browsing) -> HttpResponse:
    return access.page(
        "overview/articles.html",
        page=datasets.list_articles(access, query),
        query=query,
        total=article_count(access.project),
        outlets=sorted(filter(None, sizes_by(access.project, "source"))),
        statuses=STATUSES,
        columns=columns_of(access.project),
        orders={
            "id": "as imported",
            "-date": "newest",
            "date": "oldest",
            "-score": "highest score",
            "score": "lowest score",
        },
        labels=["biased", "not biased", *access.project.settings.leaning_labels],
        indexing=query.q and access.project.jobs.filter(ACTIVE, kind__in=[Kind.GROUPING, Kind.SEARCH]).exists(),
    )


@allow(READ_DATA)
def article(access: Access, key: int) -> HttpResponse:
    row = open_article(access, key)
    [document] = documents_of([row])
    prediction = document.prediction
    return access.page(
        "overview/article.html",
        article=row,
        document=document,
        outcome=getattr(row, "outcome", None),
        sentences=sentences_of(document),
        leaning=list((prediction.leaning or {}).items()) if prediction else [],
        tree=outline(prediction.tree, [{"text": document.quote(edu)} for edu in prediction.edus]) if prediction else [],
        related=access.project.articles.filter(group=row.group or 0)
        .exclude(pk=key)
        .only("project", "title", "source")[:10],
        columns=[
            (name, value) for name, value in row.meta.items() if isinstance(value, str | int) and "\n" not in str(value)
        ],
    )
